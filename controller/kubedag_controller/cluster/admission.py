"""From a DAGRun resource to a run: its journal if it has one, or else its DAG as that is when its turn comes."""

import asyncio
import contextlib
import json
import time
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Final

from kubedag.wire import RunType
from kubedag_controller.backoff import pauses, persist
from kubedag_controller.catalog.catalog import Catalog
from kubedag_controller.catalog.history import RunRecord, date_key
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Kube, Refused, Unreachable, path
from kubedag_controller.cluster.guard import reading_user_input
from kubedag_controller.cluster.reporting import Claim, Reporter
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.resources.params import resolve_params
from kubedag_controller.resources.problems import Invalid, parse
from kubedag_controller.resources.resolve import read_dag
from kubedag_controller.runs.dates import alarms, header_dates
from kubedag_controller.runs.run import Header, Run
from kubedag_controller.runs.summary import brief
from kubedag_controller.store import Store, Unavailable
from kubedag_controller.store.journal import Damaged

# Long enough for a DAG that is applied after its run, and short enough that a typo does not start one next month.
DAG_WAIT_SECONDS: Final = 120
# How long kubectl may take to get from one document of a file to the next.
APPLY_SECONDS: Final = 1
REREAD_SECONDS: Final = 120

RUN_TYPES: Final[dict[str | None, RunType]] = {
    "schedule": "scheduled",
    "backfill": "backfill",
    "asset": "asset_triggered",
}


class Rejected(Exception):
    def __init__(self, reason: str, message: object) -> None:
        super().__init__(message)
        self.reason = reason


class Unreadable(Rejected):
    """Its journal may only be of another version of kubedag."""


class Admission:
    """Each step may raise Rejected."""

    def __init__(self, kube: Kube, store: Store, body: Body, reporter: Reporter) -> None:
        self._kube = kube
        self._store = store
        self._body = body
        self._metadata = metadata = body["metadata"]
        self._reporter = reporter
        self._created = datetime.fromisoformat(metadata["creationTimestamp"])
        with _checking("InvalidSpec"):
            self.request = request = parse(RunSpec, body["spec"])
            created_by = metadata.get("labels", {}).get(labels.CREATED_BY)
            self.record = RunRecord(
                name=metadata["name"],
                dag=request.dag,
                run_id=request.run_id or metadata["name"],
                run_type=RUN_TYPES.get(created_by, "manual"),
                logical_date=date_key(request.logical_date or self._created),
                created=time.time(),
                state="queued",
                prunable=created_by is not None,
            )
        if origin := metadata.get("annotations", {}).get(labels.ORIGIN):
            self.record["origin"] = origin
        if trial_of := labels.trial_of(body):
            self.record["trial_of"] = trial_of
        self.restores: str | None = metadata.get("annotations", {}).get(labels.RESTORES)
        self._earlier_uids: list[str] = []
        self._handed_over: Run | None = None

    async def take_over(self, catalog: Catalog, restoring: Mapping[str, Run]) -> None:
        """Its row becomes this DAGRun's first, so that neither the pruner nor a second DAGRun can have it."""
        history, uid = catalog.history, self._metadata["uid"]
        if uid not in history.runs and self.restores:
            row = history.runs.get(self.restores)
            if not row or not row.get("lost") or row.get("doomed") or row["name"] != self._metadata["name"]:
                raise Rejected("NotRestorable", f"its annotation {labels.RESTORES} names no lost run of this name")
            history.move(self.restores, uid)
            # Nothing writes to the journal of a lost run, so what was read of it is current.
            self._handed_over = restoring.get(self.restores)
        self._earlier_uids = history.runs[uid].get("earlier_uids", [])
        await catalog.commit()

    async def load(self) -> Run | None:
        uid = self._metadata["uid"]

        async def load() -> Run | None:
            try:
                return await load_latest(self._store, self._metadata["namespace"], [*self._earlier_uids, uid])
            except Unavailable as error:
                if not self._reporter.status:
                    await self.pending("StoreUnavailable", f"waiting for the {error}")
                raise

        run, self._handed_over = self._handed_over, None
        try:
            run = run or await persist(load, on=Unavailable)
        except Damaged as error:
            raise Unreadable("JournalUnreadable", error) from None
        if run and run.header.uid != uid:
            run.restore_as(uid)
        if run is None and (self.restores or (self._body.get("status") or {}).get("startedAt")):
            raise Rejected("JournalMissing", "the run had started, but its journal is no longer in the bucket")
        return run

    async def await_readable(self, error: Unreadable) -> Run:
        """The rest of the status stays, since it is all that can be shown of the run."""
        message = f"waiting for a journal that this version of kubedag can read: {error}"
        status = {"phase": "Pending"} | self._reporter.status | {"message": brief(message)}
        if await self._reporter.write(status, Claim("Accepted", False, error.reason, message)):
            await self._reporter.event(error.reason, message, warning=True)
        delays = pauses(REREAD_SECONDS)
        while True:
            await asyncio.sleep(next(delays))
            with contextlib.suppress(Unreadable):
                if run := await self.load():
                    return run
                raise Rejected("JournalMissing", "the run's journal is no longer in the bucket")

    async def dag(self) -> tuple[Body, DagSpec]:
        """Its metadata, and its resolved spec."""
        dag = await self._wait_for_dag()
        if _was_applied(self._body) and not _changed_lately(dag):
            # A new version of the DAG may come next in the same file.
            await asyncio.sleep(APPLY_SECONDS)
            dag = await self._wait_for_dag()
        with _checking("InvalidDAG"):
            return dag["metadata"], read_dag(dag)

    def first_alarm(self, dag: Body, spec: DagSpec, catalog: Catalog) -> float | None:
        """When it would first be late. What `begin` would reject is rejected now, and not after a wait for its turn."""
        with _checking("InvalidParams"):
            header = self._header(dag, spec, catalog)
            resolve_params(spec, header.conf)
            return min((alarm.at for alarm in alarms(spec, header)), default=None)

    def begin(self, dag: Body, spec: DagSpec, catalog: Catalog) -> Run:
        with _checking("InvalidParams"):
            return Run.begin(self._header(dag, spec, catalog), spec, time.time())

    def _header(self, dag: Body, spec: DagSpec, catalog: Catalog) -> Header:
        if catalog.damage and any(task.outlets for task in spec.tasks):
            raise Rejected("CatalogDamaged", catalog.damage)
        numbers = json.loads(self._metadata.get("annotations", {}).get(labels.ASSET_EVENTS, "[]"))
        return Header(
            namespace=self._metadata["namespace"],
            name=self._metadata["name"],
            uid=self._metadata["uid"],
            dag=dag.get("labels", {}).get(labels.DAG, self.request.dag),
            dag_id=spec.dag_id or self.request.dag,
            run_id=self.record["run_id"],
            run_type=self.record["run_type"],
            conf=self.request.conf,
            is_trial=labels.is_private_copy(dag),
            events=catalog.assets.get(numbers),
            **header_dates(spec, self.request, self._created),
        )

    async def pending(self, reason: str, message: str) -> None:
        status = {"phase": "Pending", "message": brief(message), "logicalDate": self.record["logical_date"]}
        await self._reporter.write(status, Claim("Accepted", False, reason, message))

    async def _wait_for_dag(self) -> Body:
        """Read afresh: a watch may not have delivered the version that was applied together with the run."""
        namespace, name = self._metadata["namespace"], self.request.dag
        deadline, delays = time.monotonic() + DAG_WAIT_SECONDS, pauses(2)
        while True:
            try:
                return await persist(lambda: self._kube.call("GET", path("dags", namespace, name)), on=Unreachable)
            except Refused as error:
                message = f"there is no DAG {name!r} in namespace {namespace}" if error.status == 404 else str(error)
            if time.monotonic() > deadline:
                raise Rejected("DAGNotFound", message)
            await self.pending("DAGNotFound", message)
            await asyncio.sleep(next(delays))


async def load_latest(store: Store, namespace: str, uids: list[str]) -> Run | None:
    """A restored run's journal is under its previous UID until the first write."""
    for uid in reversed(uids):
        if run := await Run.load(store, namespace, uid):
            return run
    return None


@contextlib.contextmanager
def _checking(reason: str) -> Iterator[None]:
    try:
        with reading_user_input():
            yield
    except Invalid as error:
        raise Rejected(reason, error) from None


def _was_applied(body: Body) -> bool:
    writers = body["metadata"].get("managedFields", ())
    return any(each.get("operation") == "Apply" or "apply" in each.get("manager", "") for each in writers)


def _changed_lately(dag: Body) -> bool:
    writes = (each for each in dag["metadata"].get("managedFields", ()) if "time" in each and "subresource" not in each)
    return any(time.time() - datetime.fromisoformat(each["time"]).timestamp() < 2 * APPLY_SECONDS for each in writes)
