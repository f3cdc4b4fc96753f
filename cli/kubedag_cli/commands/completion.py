"""Names for the shell to offer. A cluster that is slow or refuses gives none, and no error."""

import contextlib
import importlib
from collections.abc import Awaitable, Callable
from typing import Final

import typer

from kubedag_cli.target import Target

_PATIENCE: Final = 2


def dags(ctx: typer.Context) -> list[str]:
    return _names(ctx, "dags")


def dags_and_runs(ctx: typer.Context) -> list[str]:
    return _names(ctx, "dags", "dagruns")


def tasks(ctx: typer.Context) -> list[str]:
    async def ask() -> list[str]:
        from kubedag_cli.runs.finding import found_run

        async with found_run(ctx.params["run"], _target(ctx), local=bool(ctx.params.get("local"))) as run:
            return [task.id for task in run.status.tasks]

    return _briefly(ctx, ask)


def _names(ctx: typer.Context, *plurals: str) -> list[str]:
    async def ask() -> list[str]:
        if ctx.params.get("local"):
            from kubedag_cli.runs import local_runs

            return local_runs.names()
        from kubedag_cli.cluster.connection import connected
        from kubedag_controller.cluster.api import path

        async with connected(_target(ctx)) as kube:
            lists = [await kube.items(path(plural, kube.namespace), metadata_only=True) for plural in plurals]
        return sorted({each["metadata"]["name"] for items in lists for each in items})

    return _briefly(ctx, ask)


def _target(ctx: typer.Context) -> Target:
    return Target(*(ctx.params.get(name) or ctx.find_root().params.get(name) for name in Target._fields))


def _briefly(ctx: typer.Context, ask: Callable[[], Awaitable[list[str]]]) -> list[str]:
    import asyncio

    with contextlib.suppress(Exception):
        # Before the clock starts: on a busy machine, the import alone would use up the patience.
        with contextlib.suppress(ModuleNotFoundError):
            importlib.import_module(
                "kubedag_cli.runs.local_runs" if ctx.params.get("local") else "kubedag_cli.cluster.runs"
            )
        return asyncio.run(asyncio.wait_for(ask(), _PATIENCE))
    return []
