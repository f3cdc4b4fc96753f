"""Gives lost runs their DAGRuns back, from the bucket. Each new DAGRun then takes over its run's journal."""

import asyncio
from collections import defaultdict
from typing import Final

from kubedag.names import label_value
from kubedag_controller.backoff import persist
from kubedag_controller.catalog.catalog import Catalog
from kubedag_controller.catalog.history import RunRecord
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.admission import RUN_TYPES, load_latest
from kubedag_controller.cluster.api import Body
from kubedag_controller.cluster.dagrun import Services
from kubedag_controller.cluster.dagruns import DagRuns
from kubedag_controller.runs.run import Header
from kubedag_controller.store import Unavailable
from kubedag_controller.store.journal import Damaged

_AT_ONCE: Final = 16
_NAMED: Final = 5


async def restore(services: Services, runs: DagRuns, namespace: str) -> str:
    """Says what it did. It can be repeated."""
    catalog = await services.catalogs.of(namespace)
    catalog.require_intact()
    await runs.audit(catalog)
    rows = catalog.history.runs
    # Of two with one name, the newer gets it.
    lost = {row["name"]: uid for uid, row in sorted(rows.items(), key=lambda item: item[1]["created"]) if "lost" in row}
    left: defaultdict[str, list[str]] = defaultdict(list)
    pending = iter([(uid, rows[uid]) for uid in lost.values()])

    async def work() -> None:
        for uid, row in pending:
            if reason := await _bring_back(services, catalog, runs, uid, row):
                left[reason].append(row["name"])

    await asyncio.gather(*(work() for _ in range(_AT_ONCE)))
    count = len(lost) - sum(map(len, left.values()))
    notes = (f"{len(names)} not, since {reason}: {', '.join(names[:_NAMED])}" for reason, names in left.items())
    return "; ".join([f"{count} {'run is' if count == 1 else 'runs are'} restored", *notes])


async def _bring_back(services: Services, catalog: Catalog, runs: DagRuns, uid: str, row: RunRecord) -> str | None:
    """Gives the reason why not."""
    uids = [*row.get("earlier_uids", ()), uid]
    try:
        run = await persist(lambda: load_latest(services.conductor.store, catalog.namespace, uids), on=Unavailable)
    except Damaged:
        return "the journal is damaged"
    if run is None:
        return "nothing had started"
    services.restoring[uid] = run
    try:
        await runs.post(catalog.namespace, _metadata(uid, row, run.header), _spec(row, run.header))
    finally:
        services.restoring.pop(uid, None)
    return "the name is taken" if uid in catalog.history.runs else None


def _metadata(uid: str, row: RunRecord, header: Header) -> Body:
    marks = {labels.DAG: label_value(header.dag)}
    if row["prunable"]:
        marks[labels.CREATED_BY] = next((by for by, kind in RUN_TYPES.items() if by and kind == row["run_type"]), "cli")
    return {"name": row["name"], "labels": marks, "annotations": {labels.RESTORES: uid}}


def _spec(row: RunRecord, header: Header) -> Body:
    return {"dag": row["dag"], "logicalDate": row["logical_date"], "runId": row["run_id"], "conf": header.conf}
