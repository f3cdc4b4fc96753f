"""The runs that `kubedag run` has made on this machine. A DAG is known from its latest run."""

import asyncio
from collections import OrderedDict
from functools import partial
from typing import Final

from kubedag_cli.runs import local_runs
from kubedag_cli.runs.local_runs import StoredRun
from kubedag_cli.ui.local_shelf import LocalShelf
from kubedag_cli.ui.source import Missing
from kubedag_controller.board.calls import answer
from kubedag_controller.local.session import NAMESPACE
from kubedag_controller.resources.dag import DagSpec

_KEPT_RUNS: Final = 8


class LocalSource:
    local = True

    def __init__(self) -> None:
        self._kept: OrderedDict[str, tuple[object, StoredRun]] = OrderedDict()
        # A page asks several things at once, and one replay of the journal serves them all.
        self._loading = asyncio.Lock()
        self._shelf = LocalShelf(partial(self.run, NAMESPACE))

    async def session(self) -> dict[str, object]:
        return {"title": "This machine", "namespace": NAMESPACE}

    async def namespaces(self) -> list[str]:
        return [NAMESPACE]

    async def board(self, namespace: str, call: str, query: dict[str, str]) -> object:
        _check(namespace)
        self._shelf.look()
        return await answer(self._shelf, call, query)

    async def run(self, namespace: str, name: str) -> StoredRun:
        _check(namespace)
        async with self._loading:
            if (version := local_runs.version(name)) is None:
                raise Missing(f"there is no local run named {name!r}")
            if name not in self._kept or self._kept[name][0] != version:
                await (run := StoredRun(name)).refresh()
                self._kept[name] = version, run
            self._kept.move_to_end(name)
            if len(self._kept) > _KEPT_RUNS:
                self._kept.popitem(last=False)
            return self._kept[name][1]

    async def latest(self, namespace: str, dag: str) -> StoredRun:
        if not (names := local_runs.names(dag)):
            raise Missing(f"there is no local run of a DAG named {dag!r}")
        return await self.run(namespace, names[0])

    async def spec(self, namespace: str, dag: str) -> DagSpec:
        return (await self.latest(namespace, dag)).spec

    async def bundle(self, namespace: str, digest: str) -> bytes:
        raise Missing("local runs have no code bundles")


def _check(namespace: str) -> None:
    if namespace != NAMESPACE:
        raise Missing(f"this UI shows local runs. For the namespace {namespace}, start `kubedag ui` without --local")
