"""Other runs, as a local run sees them: the ones in the same folder. It starts none, and depends on no past."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterable, Iterator
from typing import Final

from kubedag.names import resource_name
from kubedag.wire import AssetEvent, PastRun, RunQuery, Sighting, TriggerReply, TriggerRequest
from kubedag_controller.catalog.history import Entry, Outcome, date_key
from kubedag_controller.runs.neighbours import outcome_of, sighted
from kubedag_controller.runs.run import Run, run_folder
from kubedag_controller.store.folder import FolderStore

NAMESPACE: Final = "local"

_POLL_SECONDS: Final = 1


async def stored_runs(store: FolderStore, dag_id: str, name: str | None = None) -> AsyncIterator[Run]:
    """Newest first. Raises Damaged."""
    folders = (store.root / run_folder(NAMESPACE, "")).glob(f"{resource_name(dag_id)}-{'?' * 8}/journal")
    for folder in sorted(folders, key=lambda folder: -folder.stat().st_mtime):
        if name in (None, folder.parent.name):
            run = await Run.load(store, NAMESPACE, folder.parent.name)
            if run and run.header.dag_id == dag_id:
                yield run


class LocalNeighbours:
    def __init__(self, store: FolderStore) -> None:
        self._store = store

    async def look(self, run: Run, query: RunQuery) -> Sighting:
        found: dict[str, tuple[str, Outcome]] = {}
        async for other in stored_runs(self._store, query["dag_id"]):
            if other.header.only_task:  # Its other tasks look skipped, and its success is not the DAG's.
                continue
            engine = other.engine
            state = "running" if engine.ended is None else "success" if engine.success else "failed"
            for key in (date_key(other.header.logical_date), other.header.run_id):
                found.setdefault(key, (state, outcome_of(engine)))
        keys = [*map(date_key, query.get("dates", ())), *query.get("run_ids", ())]
        return {"states": sighted(query, map(found.get, keys))}

    async def predecessor(self, run: Run) -> Entry | None:
        return None

    async def previous(self, run: Run, *, successful: bool) -> PastRun | None:
        return None

    async def events(self, run: Run, asset: str) -> list[AssetEvent]:
        return []

    async def trigger(self, run: Run, origin: str, request: TriggerRequest) -> TriggerReply:
        return {"outcome": "local"}

    @contextlib.contextmanager
    def listening(self, run: Run, dag_ids: Iterable[str], listener: asyncio.Event) -> Iterator[None]:
        timer = asyncio.get_running_loop().call_later(_POLL_SECONDS, listener.set)
        try:
            yield
        finally:
            timer.cancel()
