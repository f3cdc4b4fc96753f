"""Reconciles DAGRun resources: starts or resumes each, and keeps its status up to date until it ends."""

import asyncio
import logging
import time
from datetime import datetime
from typing import Final

from kubedag_controller.background import Background
from kubedag_controller.backoff import pauses, persist
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Kube, Refused, Unreachable, path
from kubedag_controller.cluster.config import Config
from kubedag_controller.cluster.dags import Dags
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
        self._tracked: dict[str, asyncio.Task[None]] = {}
        """A run stays until its final status has come back as an event, so that an older event cannot restart it."""

    async def recover(self) -> None:
        """Resume every unfinished run. Afterwards, a Pod that is no worker is not needed."""
        survivors = await self._pods.survivors()
        resumed = []
        for body in await self._kube.everywhere("dagruns", self._config.namespaces):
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
        if known := set(self._tracked):
            listed = await self._kube.everywhere("dagruns", self._config.namespaces, metadata_only=True)
            for uid in known - {body["metadata"]["uid"] for body in listed}:
                self._abandon(uid)

    def _abandon(self, uid: str) -> None:
        if task := self._tracked.pop(uid, None):
            task.cancel()
        if live := self._conductor.runs.get(uid):
            self._conductor.drop(live)

    def _track(self, body: Body, survivors: list[Survivor]) -> asyncio.Event:
        resumed = asyncio.Event()
        self._tracked[body["metadata"]["uid"]] = self._background.spawn(self._carry_out(body, survivors, resumed))
        return resumed

    async def _carry_out(self, body: Body, survivors: list[Survivor], resumed: asyncio.Event) -> None:
        reporter = Reporter(self._kube, self._conductor.term, "DAGRun", body)
        try:
            run = await self._load(body)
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

    async def _load(self, body: Body) -> Run | None:
        namespace, uid = body["metadata"]["namespace"], body["metadata"]["uid"]
        try:
            run = await persist(lambda: Run.load(self._conductor.store, namespace, uid), on=Unavailable)
        except Damaged as error:
            raise _Rejected("JournalDamaged", error) from None
        if run is None and (body.get("status") or {}).get("startedAt"):
            raise _Rejected("JournalMissing", "the run had started, but its journal is no longer in the bucket")
        return run

    async def _admit(self, body: Body, reporter: Reporter) -> Run:
        metadata, reason = body["metadata"], "InvalidSpec"
        try:
            request = parse(RunSpec, body["spec"])
            dag = await self._wait_for_dag(metadata["namespace"], request.dag, reporter)
            reason = "InvalidDAG"
            spec = resolve(parse(DagSpec, dag["spec"]))
            reason = "InvalidParams"
            created = datetime.fromisoformat(metadata["creationTimestamp"])
            header = Header(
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
            return Run.begin(header, spec, time.time())
        except Invalid as error:
            raise _Rejected(reason, error) from None
        except (Refused, RecursionError) as error:
            raise _Rejected(reason, f"it cannot be read: {error}") from None

    async def _wait_for_dag(self, namespace: str, name: str, reporter: Reporter) -> Body:
        """Read afresh: a watch may not have delivered the version that was applied together with the run."""
        deadline, delays = time.monotonic() + DAG_WAIT_SECONDS, pauses(2)
        message = f"there is no DAG {name!r} in namespace {namespace}"
        while (dag := await persist(lambda: self._kube.find(path("dags", namespace, name)), on=Unreachable)) is None:
            if time.monotonic() > deadline:
                raise _Rejected("DAGNotFound", message)
            await reporter.write(
                {"phase": "Pending", "message": message}, Claim("Accepted", False, "DAGNotFound", message)
            )
            await asyncio.sleep(next(delays))
        return dag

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


def _has_ended(body: Body) -> bool:
    return (body.get("status") or {}).get("phase") in ("Succeeded", "Failed")


def _is_scheduled(body: Body) -> bool:
    return labels.SCHEDULED in body["metadata"].get("labels", {})
