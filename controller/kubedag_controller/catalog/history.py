"""Every run that a namespace has had, and how its tasks ended.

A run that can still be looked into is a row of the catalog. Pruning moves that row to two small objects, which are
found by logical date and by run id, so that the catalog does not grow with the years.
"""

import asyncio
import contextlib
import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Final, Literal, NamedTuple, NotRequired, TypedDict

from kubedag.wire import RunType
from kubedag_controller.resources.shapes import check_dates, check_shape, row_of
from kubedag_controller.store import NotFound, Store
from kubedag_controller.store.journal import Damaged
from kubedag_controller.store.tables import Tables

CreatedBy = Literal["schedule", "backfill", "asset", "task", "cli"]
Outcome = dict[str, list[str]]
"""For each task and group, the states that its instances are in."""

_FORMAT: Final = 1
_MAX_LOOKUPS: Final = 100


class FirstFailure(TypedDict):
    task: str | None
    """None if no task is to blame."""
    index: list[int]
    message: str


class RunRecord(TypedDict):
    name: str
    dag: str
    run_id: str
    run_type: RunType
    logical_date: str
    """As `date_key` writes it."""
    created: float
    state: Literal["queued", "running", "success", "failed"]
    prunable: bool
    """kubedag created its DAGRun, so nobody will apply that again."""
    origin: NotRequired[str]
    trial_of: NotRequired[str]
    """If `kubedag run --cluster` made it, the DAG that its private copy stands for."""
    interval: NotRequired[list[str]]
    started: NotRequired[float]
    ended: NotRequired[float]
    outcome: NotRequired[str]
    """Its key among the outcomes, which most runs of a DAG share."""
    failure: NotRequired[FirstFailure]
    delivered: NotRequired[int]
    """How much of its outbox is in the asset log."""
    caches: NotRequired[bool]
    gone: NotRequired[bool]
    """Somebody deleted its DAGRun."""
    lost: NotRequired[bool]
    """It is gone, and no controller saw it go."""
    earlier_uids: NotRequired[list[str]]
    """Those that it had before it was restored, oldest first."""
    doomed: NotRequired[bool]
    """It is being pruned."""


class Entry(NamedTuple):
    record: RunRecord
    outcome: Outcome | None
    """None until it has started, or has been resumed by this controller."""


def date_key(date: datetime | str) -> str:
    """A form that is equal for equal times, and sorts as they do."""
    return (datetime.fromisoformat(date) if isinstance(date, str) else date).astimezone(UTC).isoformat()


def has_ended(record: RunRecord) -> bool:
    return record["state"] in ("success", "failed")


def _check_record(record: RunRecord) -> None:
    check_dates(record["logical_date"], *record.get("interval", ()))
    if has_ended(record) != ("ended" in record) or ("started" in record and len(record.get("interval", ())) != 2):
        raise ValueError(f"the record of {record['name']} contradicts itself")


def was_deleted(record: RunRecord) -> bool:
    return record.get("gone", False) and not record.get("lost")


class History:
    def __init__(self, tables: Tables, store: Store, folder: str) -> None:
        self.runs = tables.table("runs", RunRecord)
        """By UID. Change them through `put`."""
        self._outcomes = tables.table("outcomes", Outcome)
        self._pruned = tables.table("pruned", str)
        """For each DAG, the latest logical date among its pruned runs."""
        self._store = store
        self._folder = folder
        self._by_dag: defaultdict[str, dict[str, RunRecord]] = defaultdict(dict)
        self._sharers = Counter(record.get("outcome") for record in self.runs.values())
        self._so_far: dict[str, Outcome] = {}
        self._listeners: defaultdict[str, set[asyncio.Event]] = defaultdict(set)
        for uid, record in self.runs.items():
            _check_record(record)
            if "outcome" in record and record["outcome"] not in self._outcomes:
                raise ValueError(f"the outcome of {record['name']} is missing")
            self._by_dag[record["dag"]][uid] = record

    @property
    def dags(self) -> list[str]:
        return list(self._by_dag)

    def of(self, dag: str) -> dict[str, RunRecord]:
        return self._by_dag.get(dag, {})

    def put(self, uid: str, record: RunRecord, outcome: Outcome | None = None) -> None:
        """The outcome of a run that is under way is not stored, since its own journal has it."""
        before = self.runs.get(uid)
        if outcome is not None and has_ended(record):
            key = hashlib.sha256(json.dumps(outcome, sort_keys=True).encode()).hexdigest()[:20]
            self._outcomes[key] = outcome
            record = record | {"outcome": key}
        elif outcome is not None:
            self._so_far[uid] = outcome
        if has_ended(record):
            self._so_far.pop(uid, None)
        self.runs[uid] = self._by_dag[record["dag"]][uid] = record
        self._sharers[record.get("outcome")] += 1
        if before:
            self._release(before)
        self.announce(record["dag"])

    def move(self, lost: str, uid: str) -> None:
        """A new DAGRun stands for a lost one."""
        record, outcome = self.entry(lost)
        moved = record | {"earlier_uids": [*record.get("earlier_uids", ()), lost]}
        del moved["gone"], moved["lost"]
        self.put(uid, moved, outcome)
        self._remove(lost)

    def announce(self, dag: str) -> None:
        for listener in self._listeners.get(dag, ()):
            listener.set()

    @contextlib.contextmanager
    def listening(self, dags: Iterable[str], listener: asyncio.Event) -> Iterator[None]:
        """During the block, a change to any run of these DAGs sets the event."""
        dags = set(dags)
        for dag in dags:
            self._listeners[dag].add(listener)
        try:
            yield
        finally:
            for dag in dags:
                self._listeners[dag].remove(listener)
                if not self._listeners[dag]:
                    del self._listeners[dag]

    async def at(self, dag: str, date: str) -> Entry | None:
        """The run of this logical date that was created last."""
        found = self._latest(dag, lambda record: record["logical_date"] == date)
        return found or (await self._read(self._by_date(dag, date)) if date <= self._pruned.get(dag, "") else None)

    async def named(self, dag: str, run_id: str) -> Entry | None:
        found = self._latest(dag, lambda record: record["run_id"] == run_id)
        return found or (await self._read(self._by_id(dag, run_id)) if dag in self._pruned else None)

    async def before(self, dag: str, date: str, counts: Callable[[RunRecord], bool]) -> Entry | None:
        """Of the runs that count, the one with the latest logical date before this."""
        found = self._latest(dag, lambda record: record["logical_date"] < date and counts(record))
        floor = found.record["logical_date"] if found else ""
        if floor < self._pruned.get(dag, ""):
            lowest, highest = self._by_date(dag, floor) if floor else "", self._by_date(dag, date)
            keys = [key for key in await self._store.keys(f"{self._folder}{dag}/dates/") if lowest < key < highest]
            for key in reversed(keys[-_MAX_LOOKUPS:]):
                if (entry := await self._read(key)) and counts(entry.record):
                    return entry
        return found

    async def archive(self, uid: str) -> None:
        record, outcome = self.entry(uid)
        data = json.dumps({"format": _FORMAT, "record": record, "outcome": outcome}).encode()
        await self._store.put(self._by_date(record["dag"], record["logical_date"]), data)
        await self._store.put(self._by_id(record["dag"], record["run_id"]), data)

    def forget(self, uid: str) -> None:
        """After `archive`."""
        record = self.runs[uid]
        self._pruned[record["dag"]] = max(self._pruned.get(record["dag"], ""), record["logical_date"])
        self._remove(uid)

    def _remove(self, uid: str) -> None:
        record = self.runs.pop(uid)
        dag = record["dag"]
        self._release(record)
        del self._by_dag[dag][uid]
        if not self._by_dag[dag]:
            del self._by_dag[dag]

    def _release(self, record: RunRecord) -> None:
        key = record.get("outcome")
        self._sharers[key] -= 1
        if key and not self._sharers[key]:
            del self._sharers[key], self._outcomes[key]

    def _latest(self, dag: str, fits: Callable[[RunRecord], bool]) -> Entry | None:
        found = ((r["logical_date"], r["created"], uid) for uid, r in self.of(dag).items() if fits(r))
        return self.entry(best[-1]) if (best := max(found, default=None)) else None

    def entry(self, uid: str) -> Entry:
        record = self.runs[uid]
        return Entry(
            record, self._outcomes.get(record.get("outcome", "")) if has_ended(record) else self._so_far.get(uid)
        )

    def _by_date(self, dag: str, date: str) -> str:
        return f"{self._folder}{dag}/dates/{datetime.fromisoformat(date):%Y%m%dT%H%M%S.%f}.json"

    def _by_id(self, dag: str, run_id: str) -> str:
        return f"{self._folder}{dag}/ids/{hashlib.sha256(run_id.encode(errors='replace')).hexdigest()[:32]}.json"

    async def _read(self, key: str) -> Entry | None:
        try:
            document = json.loads(await self._store.get(key))
            if document["format"] != _FORMAT:
                raise Damaged(f"{key} has format {document['format']}, which only a newer kubedag can read")
            entry = Entry(document["record"], document["outcome"])
            check_shape(row_of(Entry), entry, "entry")
            _check_record(entry.record)
            return entry
        except NotFound:
            return None
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise Damaged(f"{key} is damaged: {error}") from None
