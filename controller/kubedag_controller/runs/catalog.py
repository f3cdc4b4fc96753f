"""What outlives runs and DAG resources, in one journal per namespace: which ticks have fired, and how they ended."""

import asyncio
from typing import Any, NotRequired, TypedDict

from kubedag_controller.background import Background
from kubedag_controller.backoff import persist
from kubedag_controller.store import Store, Unavailable, journal


class Tick(TypedDict):
    run: str
    """The DAGRun's name, fixed before it is created, so that a second try cannot make a second run."""
    logical_date: str
    version: str
    """A hash of the spec that the DAG had."""
    created: NotRequired[bool]
    phase: NotRequired[str]


class Catalog:
    def __init__(
        self, store: Store, folder: str, history: journal.History | None, term: journal.Term, background: Background
    ) -> None:
        self._ticks: dict[str, Tick] = history.snapshot["ticks"] if history else {}
        for _, dag, tick in history.records if history else ():
            self._ticks[dag] = tick
        keys = history.keys if history else []
        self._journal = journal.Journal(
            store, folder, term=term, background=background, snapshot=self._snapshot, existing=keys
        )

    def last_tick(self, dag: str) -> Tick | None:
        return self._ticks.get(dag)

    async def record(self, dag: str, tick: Tick) -> None:
        self._ticks[dag] = tick
        self._journal.append(["Tick", dag, tick])
        await self._journal.commit()

    def _snapshot(self) -> dict[str, Any]:
        return {"ticks": dict(self._ticks)}


class Catalogs:
    def __init__(self, store: Store, term: journal.Term, background: Background) -> None:
        self._store = store
        self._term = term
        self._background = background
        self._open: dict[str, Catalog] = {}
        self._opening = asyncio.Lock()

    async def of(self, namespace: str) -> Catalog:
        """Raises Damaged."""
        async with self._opening:
            if namespace not in self._open:
                folder = f"namespaces/{namespace}/catalog/"
                history = await persist(lambda: journal.read(self._store, folder), on=Unavailable)
                self._open[namespace] = Catalog(self._store, folder, history, self._term, self._background)
        return self._open[namespace]
