"""Gives DAG files the settings that their tasks will have, while they are loaded."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Final

from kubedag.setting_names import CONNECTION, VARIABLE
from kubedag_cli.errors import BadInput, Trouble
from kubedag_cli.settings.asking import NOT_YET, Gap, note_gaps
from kubedag_cli.source.options import Depth, Source
from kubedag_cli.source.parsed import Job, Parsed
from kubedag_cli.source.parsing import parse_all
from kubedag_cli.target import Target
from kubedag_controller.local.home import SETTINGS, local_home

_TAKEOVER_SECONDS: Final = 20


def parse_with_settings(jobs: Sequence[Job], depth: Depth, source: Source) -> list[Parsed]:
    """Most files ask for no setting, so a namespace is read only once one does. That file is then loaded again."""
    shell = _settings()
    flags = {name: shell[name] for name in source.env_names if name in shell}
    if source.settings_of is None:
        with _environment(_local(shell) | flags):
            return parse_all(jobs, depth)

    def parse(jobs: Sequence[Job], gaps: Sequence[Gap]) -> list[Parsed]:
        return parse_all(jobs, depth, [gap._replace(overruled=gap.overruled.union(flags)) for gap in gaps])

    # A migration report also names the settings that tasks will miss, so it always needs them.
    results = {} if depth == "migration" else dict(zip(jobs, parse(jobs, [NOT_YET]), strict=True))
    if asking := [job for job in jobs if job not in results or results[job].get("stopped")]:
        import asyncio

        held, gaps = asyncio.run(_survey(source.settings_of))
        if depth == "migration":
            note_gaps(gaps)
        # No Pod sees the user's shell, so the namespace goes over it.
        with _environment(shell | held | flags):
            results.update(zip(asking, parse(asking, gaps), strict=True))
    return list(results.values())


def _local(shell: dict[str, str]) -> dict[str, str | None]:
    if not (local_home() / SETTINGS).exists():
        return dict(shell)
    from kubedag_cli.settings.places import BY_TASK, LocalPlace

    held = LocalPlace().held()
    written = {name: each.text for name, each in held.items() if each.source == BY_TASK}
    return {name: each.text for name, each in held.items()} | shell | written


async def _survey(target: Target) -> tuple[dict[str, str | None], list[Gap]]:
    from kubedag_cli.cluster.connection import connected
    from kubedag_cli.cluster.settings import ClusterPlace

    try:
        async with connected(target) as kube:
            held, gaps = await ClusterPlace(kube).survey(patience=_TAKEOVER_SECONDS)
    except Trouble as error:
        return {}, [Gap(str(error))]
    return {name: each.text for name, each in held.items()}, gaps


@contextlib.contextmanager
def _environment(layered: Mapping[str, str | None]) -> Iterator[None]:
    shell, settings = _settings(), {name: text for name, text in layered.items() if text is not None}
    if broken := [name for name, text in settings.items() if "\0" in text]:
        raise BadInput(f"{broken[0]} holds a NUL character, with which no Pod can start")
    _replace(settings)
    try:
        yield
    finally:
        _replace(shell)


def _settings() -> dict[str, str]:
    return {name: text for name, text in os.environ.items() if name.startswith((CONNECTION, VARIABLE))}


def _replace(settings: Mapping[str, str]) -> None:
    for name in _settings().keys() - settings.keys():
        del os.environ[name]
    os.environ.update(settings)
