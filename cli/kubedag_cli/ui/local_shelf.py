"""The board of local runs. A journal is replayed when a page first shows its run, and again only if it changes."""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import NamedTuple

from kubedag.wire import AssetEvent
from kubedag_cli.errors import BadInput, Trouble
from kubedag_cli.runs import local_runs
from kubedag_cli.runs.local_runs import StoredRun
from kubedag_controller.board.shelf import Card
from kubedag_controller.catalog.history import Entry, RunRecord, date_key
from kubedag_controller.runs.chronicle import failure_of
from kubedag_controller.runs.neighbours import outcome_of


class _Digest(NamedTuple):
    version: object
    entry: Entry
    card: Card


class LocalShelf:
    def __init__(self, load: Callable[[str], Awaitable[StoredRun]]) -> None:
        self._load = load
        self._names: dict[str, list[str]] = {}
        self._digests: dict[str, _Digest] = {}

    def look(self) -> None:
        """Notes which runs there are now."""
        names = defaultdict(list)
        for name in (present := local_runs.names()):
            names[name.rpartition("-")[0]].append(name)
        self._names = names
        self._digests = {name: self._digests[name] for name in present if name in self._digests}

    async def cards(self) -> dict[str, Card]:
        cards = {}
        for dag, names in self._names.items():
            for name in names:
                if digest := await self._digest(name):
                    cards[dag] = digest.card
                    break
        return cards

    async def runs(self, dag: str, offset: int, limit: int) -> tuple[list[Entry], int]:
        names = self._names.get(dag, [])
        return [digest.entry for name in names[offset:][:limit] if (digest := await self._digest(name))], len(names)

    def events(self, asset: str, limit: int) -> list[AssetEvent]:
        """Local runs keep no log of them."""
        return []

    def run_named(self, dag_id: str, run_id: str) -> str | None:
        return None

    async def _digest(self, name: str) -> _Digest | None:
        """One that is damaged, just deleted or not yet written hides no other."""
        version = local_runs.version(name)
        if name not in self._digests or self._digests[name].version != version:
            try:
                found = await self._load(name)
            except (BadInput, Trouble):
                return None
            self._digests[name] = _Digest(version, _entry(found), Card.of(found.identity["dag"], found.spec))
        return self._digests[name]


def _entry(found: StoredRun) -> Entry:
    header, engine, status = found.run.header, found.run.engine, found.status
    record: RunRecord = {
        "name": found.name,
        "dag": header.dag,
        "run_id": header.run_id,
        "run_type": header.run_type,
        "logical_date": date_key(header.logical_date),
        "created": datetime.fromisoformat(header.created).timestamp(),
        "state": "success" if status.phase == "Succeeded" else "failed" if status.ended else "running",
        "prunable": False,
        "started": engine.started,
    }
    if engine.ended is not None:
        record["ended"] = engine.ended
    if record["state"] == "failed":
        record["failure"] = failure_of(status)
    only = engine.graph.only_task
    return Entry(record, {name: states for name, states in outcome_of(engine).items() if only in (None, name)})
