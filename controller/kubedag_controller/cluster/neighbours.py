"""Other runs, as a run on a cluster sees them: through its namespace's catalog."""

import asyncio
import hashlib
import json
from collections.abc import Iterable
from contextlib import AbstractContextManager

from kubedag.names import label_value
from kubedag.wire import AssetEvent, PastRun, RunQuery, Sighting, TriggerReply, TriggerRequest
from kubedag_controller.catalog.catalog import Catalog, Catalogs, Order
from kubedag_controller.catalog.history import Entry, RunRecord, date_key, was_deleted
from kubedag_controller.cluster.api import Refused
from kubedag_controller.cluster.dagrun import Request
from kubedag_controller.cluster.dagruns import DagRuns
from kubedag_controller.cluster.dags import Dags
from kubedag_controller.resources.action import Clear
from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.resources.problems import Invalid, parse
from kubedag_controller.runs.neighbours import sighted
from kubedag_controller.runs.run import Run


class ClusterNeighbours:
    def __init__(self, catalogs: Catalogs, dags: Dags, runs: DagRuns) -> None:
        self._catalogs = catalogs
        self._dags = dags
        self._runs = runs

    async def look(self, run: Run, query: RunQuery) -> Sighting:
        catalog, namespace = self._catalog(run), run.header.namespace
        name = self._dags.name_of(namespace, query["dag_id"])
        entries = [await catalog.history.at(name, date_key(date)) for date in query.get("dates", ())]
        entries += [await catalog.history.named(name, run_id) for run_id in query.get("run_ids", ())]
        sighting: Sighting = {
            "states": sighted(query, (each and (_state(each.record), each.outcome) for each in entries))
        }
        if (dag := self._dags.deployed.get((namespace, name))) is None:
            sighting["missing"] = f"there is no DAG {query['dag_id']!r} in namespace {namespace}"
        elif unknown := [task for task in query["tasks"] if task not in dag.ids]:
            sighting["missing"] = f"the DAG {query['dag_id']!r} has no task or group {unknown[0]!r}"
        return sighting

    async def predecessor(self, run: Run) -> Entry | None:
        def counts(record: RunRecord) -> bool:
            is_manual = record["run_type"] == "manual"
            if is_manual and run.spec.catchup and run.header.run_type != "manual":
                return False
            # Deleting a failed run is one way to let the next go on.
            return record["state"] != "failed" or not (was_deleted(record) or (is_manual and "started" not in record))

        own = self._record(run)
        return await self._catalog(run).history.before(own["dag"], own["logical_date"], counts)

    async def previous(self, run: Run, *, successful: bool) -> PastRun | None:
        def counts(record: RunRecord) -> bool:
            return "started" in record and (record["state"] == "success" or not successful)

        own = self._record(run)
        if (entry := await self._catalog(run).history.before(own["dag"], own["logical_date"], counts)) is None:
            return None
        record = entry.record
        past: PastRun = {
            "run_id": record["run_id"],
            "run_type": record["run_type"],
            "state": "running" if record["state"] == "queued" else record["state"],
            "logical_date": record["logical_date"],
            "interval": (record["interval"][0], record["interval"][1]),
            "started": record["started"],
        }
        if "ended" in record:
            past["ended"] = record["ended"]
        return past

    async def events(self, run: Run, asset: str) -> list[AssetEvent]:
        log = self._catalog(run).assets
        return log.get(log.after(0, asset))

    async def trigger(self, run: Run, origin: str, request: TriggerRequest) -> TriggerReply:
        try:
            return await self._trigger(self._catalog(run), origin, request)
        except (Invalid, Refused) as error:
            return {"outcome": "refused", "message": str(error)}

    async def _trigger(self, catalog: Catalog, origin: str, request: TriggerRequest) -> TriggerReply:
        namespace, dag_id, run_id = catalog.namespace, request["dag_id"], request["run_id"]
        name = self._dags.name_of(namespace, dag_id)
        found = await catalog.history.named(name, run_id)
        if found and found.record.get("origin") == origin:
            return {"outcome": "started"}
        if (namespace, name) not in self._dags.deployed:
            raise Invalid(f"there is no DAG {dag_id!r} in namespace {namespace}")
        if request.get("unless_paused") and catalog.dags.get(name, {}).get("paused"):
            raise Invalid(f"the DAG {dag_id!r} is paused")
        if found and not found.record.get("gone") and not request.get("reset"):
            return {"outcome": "exists", "message": f"the DAG {dag_id!r} already has the run {run_id!r}"}
        if found and not (found.record.get("gone") or found.record.get("doomed")):
            await self._runs.change(namespace, clear := Request(origin, Clear(run=found.record["name"]), None))
            await clear.answer
            return {"outcome": "started"}
        # As text, the conf arrives exactly as it was given.
        spec = {"dag": name, "runId": run_id, "conf": json.dumps(request["conf"])}
        spec |= {"logicalDate": date_key(request["logical_date"])} if "logical_date" in request else {}
        parse(RunSpec, spec, "the run")
        digest = hashlib.sha256(json.dumps(run_id).encode()).hexdigest()[:12]
        order: Order = {"name": f"{label_value(name)}-{digest}", "spec": spec, "created_by": "task", "origin": origin}
        await self._runs.create(namespace, order)
        await catalog.commit()
        # Another task may have asked for the same id in the meantime.
        if (found := await catalog.history.named(name, run_id)) and found.record.get("origin") != origin:
            return {"outcome": "exists", "message": f"the DAG {dag_id!r} already has the run {run_id!r}"}
        return {"outcome": "started"}

    def listening(self, run: Run, dag_ids: Iterable[str], listener: asyncio.Event) -> AbstractContextManager[None]:
        names = [self._dags.name_of(run.header.namespace, dag_id) for dag_id in dag_ids]
        history = self._catalogs.open[run.header.namespace].history
        return history.listening([*names, self._record(run)["dag"]], listener)

    def _catalog(self, run: Run) -> Catalog:
        catalog = self._catalogs.open[run.header.namespace]
        catalog.require_intact()
        return catalog

    def _record(self, run: Run) -> RunRecord:
        return self._catalogs.open[run.header.namespace].history.runs[run.header.uid]


def _state(record: RunRecord) -> str:
    return "running" if record["state"] == "queued" else record["state"]
