"""Reconciles DAGRun resources: starts or resumes each, and keeps its status up to date until it ends."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Iterator
from datetime import datetime
from typing import Final

from kubedag_controller.background import Background
from kubedag_controller.backoff import pauses, persist
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Kube, Refused, Unreachable, path
from kubedag_controller.cluster.config import Config
from kubedag_controller.cluster.dags import Dags
from kubedag_controller.cluster.guard import reading_user_input
from kubedag_controller.cluster.pods import PodLauncher
from kubedag_controller.cluster.reporting import Claim, Reporter
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.resources.problems import Invalid, parse
from kubedag_controller.resources.resolve import resolve
from kubedag_controller.resources.status import RunStatus
from kubedag_controller.runs.conductor import Conductor, Survivor
from kubedag_controller.runs.run import Header, Run
from kubedag_controller.runs.summary import brief
from kubedag_controller.store import Unavailable
from kubedag_controller.store.journal import Damaged

logger = logging.getLogger(__name__)

# Long enough for a DAG that is applied after its run, and short enough that a typo does not start one next month.
DAG_WAIT_SECONDS: Final = 120
STATUS_PAUSE: Final = 1
# How long kubectl may take to get from one document of a file to the next.
APPLY_SECONDS: Final = 1


class _Rejected(Exception):
    def __init__(self, reason: str, message: object) -> None:
        super().__init__(message)
        self.reason = reason


class DagRuns:
    def __init__(
        self, kube: Kube, config: Config, conductor: Conductor, pods: PodLauncher, dags: Dags, background: Background
    ) -> None:
        self._kube = kube
        self._config = config
        self._conductor = conductor
        self._pods = pods
        self._dags = dags
        self._background = background
        self._tracked: dict[str, tuple[Body, asyncio.Task[None]]] = {}
        """A run stays until its final status has come back as an event, so that an older event cannot restart it."""

    async def recover(self) -> None:
        """Resume every unfinished run. Afterwards, a Pod that is no worker is not needed."""
        survivors = await self._pods.survivors()
        resumed = []
        for body in (await self._kube.everywhere("dagruns", self._config.namespaces)).items:
            if not _has_ended(body) and not body["metadata"].get("deletionTimestamp"):
                resumed.append(self._track(body, survivors.get(body["metadata"]["uid"], [])))
        for event in resumed:
            await event.wait()

    def observe(self, body: Body, deleted: bool) -> None:
        uid = body["metadata"]["uid"]
        if deleted or body["metadata"].get("deletionTimestamp"):
            self._abandon(uid)
        elif not _has_ended(body):
            if uid not in self._tracked:
                self._track(body, [])
        elif uid not in self._conductor.runs:
            self._tracked.pop(uid, None)

    async def resync(self) -> None:
        """A watch can miss a deletion."""
        if known := {uid: body["metadata"]["namespace"] for uid, (body, _) in self._tracked.items()}:
            listing = await self._kube.everywhere("dagruns", self._config.namespaces, metadata_only=True)
            for uid in known.keys() - {body["metadata"]["uid"] for body in listing.items}:
                if listing.covers(known[uid]):
                    self._abandon(uid)

    def _abandon(self, uid: str) -> None:
        if uid in self._tracked:
            body, task = self._tracked.pop(uid)
            task.cancel()
            self._background.spawn(self._note_end(body, "Deleted"))
        if live := self._conductor.runs.get(uid):
            self._conductor.drop(live)

    def _track(self, body: Body, survivors: list[Survivor]) -> asyncio.Event:
        resumed = asyncio.Event()
        task = self._background.spawn(self._carry_out(body, survivors, resumed))
        self._tracked[body["metadata"]["uid"]] = body, task
        return resumed

    async def _carry_out(self, body: Body, survivors: list[Survivor], resumed: asyncio.Event) -> None:
        reporter = Reporter(self._kube, self._conductor.term, "DAGRun", body)
        try:
            run = await self._load(body, reporter)
            if run is None:
                resumed.set()
                run = await self._admit(body, reporter)
        except _Rejected as error:
            resumed.set()
            await self._note_end(body, "Failed")
            claims = Claim("Accepted", False, error.reason, str(error)), Claim("Failed", True, error.reason, str(error))
            await reporter.write({"phase": "Failed", "message": brief(str(error))}, *claims)
            await reporter.event(error.reason, str(error), warning=True)
            return
        live = self._conductor.open(run, survivors)
        self._pods.adopt(live, survivors)
        resumed.set()
        async for status in live.statuses(pause=STATUS_PAUSE):
            if status.ended:
                await self._note_end(body, status.phase)
            await self._report(reporter, status)

    async def _load(self, body: Body, reporter: Reporter) -> Run | None:
        async def load() -> Run | None:
            try:
                return await Run.load(self._conductor.store, body["metadata"]["namespace"], body["metadata"]["uid"])
            except Unavailable as error:
                if not reporter.status:
                    await _pending(reporter, "StoreUnavailable", f"waiting for the {error}")
                raise

        try:
            run = await persist(load, on=Unavailable)
        except Damaged as error:
            raise _Rejected("JournalDamaged", error) from None
        if run is None and (body.get("status") or {}).get("startedAt"):
            raise _Rejected("JournalMissing", "the run had started, but its journal is no longer in the bucket")
        return run

    async def _admit(self, body: Body, reporter: Reporter) -> Run:
        with _checking("InvalidSpec"):
            request = parse(RunSpec, body["spec"])
        dag = await self._wait_for_dag(body["metadata"]["namespace"], request.dag, reporter)
        if _was_applied(body) and not _changed_lately(dag):
            # A new version of the DAG may come next in the same file.
            await asyncio.sleep(APPLY_SECONDS)
            dag = await self._wait_for_dag(body["metadata"]["namespace"], request.dag, reporter)
        with _checking("InvalidDAG"):
            spec = resolve(parse(DagSpec, dag["spec"]))
        with _checking("InvalidParams"):
            return Run.begin(_header(body, request, dag, spec), spec, time.time())

    async def _wait_for_dag(self, namespace: str, name: str, reporter: Reporter) -> Body:
        """Read afresh: a watch may not have delivered the version that was applied together with the run."""
        deadline, delays = time.monotonic() + DAG_WAIT_SECONDS, pauses(2)
        while True:
            try:
                return await persist(lambda: self._kube.call("GET", path("dags", namespace, name)), on=Unreachable)
            except Refused as error:
                message = f"there is no DAG {name!r} in namespace {namespace}" if error.status == 404 else str(error)
            if time.monotonic() > deadline:
                raise _Rejected("DAGNotFound", message)
            await _pending(reporter, "DAGNotFound", message)
            await asyncio.sleep(next(delays))

    async def _note_end(self, body: Body, phase: str) -> None:
        if _is_scheduled(body):
            metadata = body["metadata"]
            await self._dags.tick_ended(metadata["namespace"], body["spec"]["dag"], metadata["name"], phase)

    async def _report(self, reporter: Reporter, status: RunStatus) -> None:
        before = reporter.status
        claims = [Claim("Accepted", True, "Started", "the run has started")]
        if status.phase == "Succeeded":
            claims.append(Claim("Complete", True, "Succeeded", f"the run succeeded in {status.duration}"))
        elif status.phase == "Failed":
            claims.append(Claim("Failed", True, "RunFailed", status.message or ""))
        written = status.dump() | {"controller": f"{self._config.namespace}/{self._config.name}"}
        news = await reporter.write(written, *claims)
        for failure in status.failures:
            if failure.dump() not in before.get("failures", ()):
                await reporter.event(
                    "TaskFailed", f"{failure.task}{failure.index or ''}: {failure.message}", warning=True
                )
        if status.message and not status.ended and not before.get("message"):
            await reporter.event("Waiting", status.message, warning=True)
        for claim in news:
            logger.info("%s: %s", reporter.name, claim.message)
            await reporter.event(claim.reason, claim.message, warning=claim.type == "Failed")


@contextlib.contextmanager
def _checking(reason: str) -> Iterator[None]:
    try:
        with reading_user_input():
            yield
    except Invalid as error:
        raise _Rejected(reason, error) from None


async def _pending(reporter: Reporter, reason: str, message: str) -> None:
    await reporter.write({"phase": "Pending", "message": brief(message)}, Claim("Accepted", False, reason, message))


def _header(body: Body, request: RunSpec, dag: Body, spec: DagSpec) -> Header:
    metadata = body["metadata"]
    created = datetime.fromisoformat(metadata["creationTimestamp"])
    return Header(
        namespace=metadata["namespace"],
        name=metadata["name"],
        uid=metadata["uid"],
        dag=dag["metadata"].get("labels", {}).get(labels.DAG, request.dag),
        dag_id=spec.dag_id or request.dag,
        run_id=request.run_id or metadata["name"],
        run_type="scheduled" if _is_scheduled(body) else "manual",
        logical_date=(request.logical_date or created).isoformat(),
        created=created.isoformat(),
        conf=request.conf,
    )


def _was_applied(body: Body) -> bool:
    writers = body["metadata"].get("managedFields", ())
    return any(each.get("operation") == "Apply" or "apply" in each.get("manager", "") for each in writers)


def _changed_lately(dag: Body) -> bool:
    writes = (each for each in dag["metadata"].get("managedFields", ()) if "time" in each and "subresource" not in each)
    return any(time.time() - datetime.fromisoformat(each["time"]).timestamp() < 2 * APPLY_SECONDS for each in writes)


def _has_ended(body: Body) -> bool:
    return (body.get("status") or {}).get("phase") in ("Succeeded", "Failed")


def _is_scheduled(body: Body) -> bool:
    return labels.SCHEDULED in body["metadata"].get("labels", {})
