"""A run's effects on its namespace's catalog. Each can be repeated, as it is after a restart."""

import time
from typing import NamedTuple, Self

from kubedag.wire import EventSource
from kubedag_controller.catalog.assets import named
from kubedag_controller.catalog.catalog import Catalog
from kubedag_controller.catalog.history import FirstFailure, Outcome, RunRecord
from kubedag_controller.resources.status import RunStatus
from kubedag_controller.runs.live import LiveRun
from kubedag_controller.runs.neighbours import outcome_of
from kubedag_controller.runs.run import Run
from kubedag_controller.runs.summary import summarize


class Progress(NamedTuple):
    """A run at one moment."""

    status: RunStatus
    outcome: Outcome
    outbox: int
    ended: float | None

    @classmethod
    def of(cls, live: LiveRun) -> Self:
        return cls(live.status(), outcome_of(live.engine), len(live.engine.outbox), live.engine.ended)

    @classmethod
    def stored(cls, run: Run) -> Self:
        return cls(summarize(run.engine), outcome_of(run.engine), len(run.engine.outbox), run.engine.ended)


def note_progress(catalog: Catalog, run: Run, progress: Progress) -> None:
    """The progress must be durable."""
    header = run.header
    record = _unfinished(catalog.history.runs[header.uid])
    start, end = header.interval or (header.logical_date, header.logical_date)
    for task, index, updates in run.engine.outbox[record.get("delivered", 0) : progress.outbox]:
        source: EventSource = {
            "dag_id": header.dag_id,
            "run_id": header.run_id,
            "logical_date": header.logical_date,
            "interval": (start, end),
            "task": task,
            "index": list(index),
        }
        for update in updates:
            catalog.assets.add({**named(update, run.spec.asset_names), "at": time.time(), "source": source})
    record |= {"state": "running", "started": run.engine.started, "interval": [start, end]}
    if progress.outbox:
        record["delivered"] = progress.outbox
    if any(task.cache for task in run.spec.tasks):
        record["caches"] = True
    if progress.ended is not None:
        record["ended"] = progress.ended
        record["state"] = "success" if progress.status.phase == "Succeeded" else "failed"
    if record["state"] == "failed":
        record["failure"] = failure_of(progress.status)
    catalog.history.put(header.uid, record, progress.outcome)


def failure_of(status: RunStatus) -> FirstFailure:
    for first in status.failures:
        return {"task": first.task or None, "index": first.index, "message": first.message}
    return {"task": None, "index": [], "message": status.message or ""}


def note_queued(catalog: Catalog, uid: str) -> None:
    catalog.history.put(uid, _unfinished(catalog.history.runs[uid]) | {"state": "queued"})


def note_abandoned(catalog: Catalog, uid: str, *, gone: bool) -> None:
    """It could not start or go on, or its DAGRun was deleted."""
    if (record := catalog.history.runs.get(uid)) is None or record.get("doomed"):
        return
    if "ended" not in record:
        record = record | {"state": "failed", "ended": time.time()}
    catalog.history.put(uid, record | {"gone": True} if gone else record)


def note_lost(catalog: Catalog, uid: str) -> None:
    """Its DAGRun went while no controller watched, perhaps with the whole cluster."""
    if (record := catalog.history.runs.get(uid)) and not record.get("gone") and not record.get("doomed"):
        catalog.history.put(uid, record | {"lost": True})
        note_abandoned(catalog, uid, gone=True)


def _unfinished(record: RunRecord) -> RunRecord:
    record = record.copy()
    record.pop("ended", None)
    record.pop("outcome", None)
    record.pop("failure", None)
    return record
