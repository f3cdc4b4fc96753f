"""One DAGRun from its creation, or its reopening, to its final status."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any, Final

from kubedag_controller.background import Background
from kubedag_controller.catalog.catalog import Catalog, Catalogs
from kubedag_controller.cluster.admission import Admission, Rejected, Unreadable
from kubedag_controller.cluster.api import Body, Kube
from kubedag_controller.cluster.pods import PodLauncher
from kubedag_controller.cluster.reporting import Claim, Reporter
from kubedag_controller.resources.action import Cancel, Clear, Retry
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.resources.problems import Invalid
from kubedag_controller.resources.status import RunStatus
from kubedag_controller.runs import changes
from kubedag_controller.runs.chronicle import Progress, note_abandoned, note_progress, note_queued
from kubedag_controller.runs.conductor import Conductor
from kubedag_controller.runs.live import LiveRun
from kubedag_controller.runs.neighbours import Neighbours
from kubedag_controller.runs.run import Run
from kubedag_controller.runs.summary import brief
from kubedag_controller.runs.survivors import Survivor
from kubedag_controller.runs.turns import Turn, Turns
from kubedag_controller.runs.waiting import no_turn
from kubedag_controller.runs.waits import follow_waits

logger = logging.getLogger(__name__)

STATUS_PAUSE: Final = 1


@dataclass
class Services:
    kube: Kube
    conductor: Conductor
    pods: PodLauncher
    catalogs: Catalogs
    background: Background
    restoring: dict[str, Run] = field(default_factory=dict)
    """The lost runs whose DAGRuns are being made, by their last UID, so that those need not load them again."""
    turns: Turns = field(init=False)
    neighbours: Neighbours = field(init=False)
    on_end: Callable[[str, str], None] = field(init=False)
    """Told the namespace and the DAG of each run that ends or is deleted."""
    on_rejected: Callable[[str, str, str], None] = field(init=False)
    """Told the same, and the reason, of each run that fails before it has begun."""

    def __post_init__(self) -> None:
        self.turns = Turns(self.conductor.recovery)


@dataclass
class Request:
    """A change to the run. It is answered once that is durable and shows in the status, or has been refused."""

    key: str
    change: changes.Change
    latest: DagSpec | None
    answer: asyncio.Future[str] = field(default_factory=asyncio.Future)

    def apply(self, run: Run) -> Run:
        return changes.apply(run, self.key, self.change, time.time(), latest=self.latest)

    def settle(self, outcome: str | Invalid) -> None:
        if not self.answer.done():
            if isinstance(outcome, Invalid):
                self.answer.set_exception(outcome)
            else:
                self.answer.set_result(outcome)


class DagRun:
    def __init__(self, services: Services, body: Body, survivors: list[Survivor], request: Request | None) -> None:
        self.namespace, self.uid = body["metadata"]["namespace"], body["metadata"]["uid"]
        self.entered = asyncio.Event()
        """Set once the history has it."""
        self.resumed = asyncio.Event()
        """Set once it has adopted its Pods, or is known to have none."""
        self.saw_end = self._is_closed = has_ended(body)
        """Whether the last event showed a final status."""
        self._services = services
        self._dag = body["spec"]["dag"]
        self._reporter = Reporter(services.kube, services.conductor.term, "DAGRun", body)
        self._live: LiveRun | None = None
        self._starting: asyncio.Task[None] | None = None
        self._not_live = "the run has not started yet"
        self._requests = [request] if request else []
        self._unanswered: list[tuple[Request, str]] = []
        self.task = services.background.spawn(self._carry_out(body, survivors))
        self.task.add_done_callback(
            lambda task: None if task.cancelled() else services.on_end(self.namespace, self._dag)
        )

    def offer(self, request: Request) -> bool:
        """Once it is resumed. If the run is too near its end to take the request, reopen it when `task` is done."""
        if (live := self._live) and not live.over.is_set():
            request.apply(live.run)
            self._unanswered.append((request, live.run.changes[request.key]))
            self._services.conductor.repaired(live)
        elif self._starting and not self._starting.done() and not self._starting.cancelling():
            if not isinstance(request.change, Cancel):
                raise Invalid(self._not_live)
            self._unanswered.append((request, "the run is cancelled"))
            self._starting.cancel()
        else:
            return False
        return True

    async def _carry_out(self, body: Body, survivors: list[Survivor]) -> None:
        services = self._services
        try:
            with contextlib.ExitStack() as holdings:
                admission = Admission(services.kube, services.conductor.store, body, self._reporter)
                if admission.restores:
                    await admission.take_over(await services.catalogs.of(self.namespace), services.restoring)
                # At once if possible, so that runs which depend on the past see all that were created before them.
                if catalog := services.catalogs.open.get(self.namespace):
                    self._enter(catalog, admission)
                run, unreadable = None, None
                try:
                    run = await admission.load()
                except Unreadable as error:
                    if self._is_closed:
                        raise
                    unreadable = error
                catalog = await services.catalogs.of(self.namespace)
                self._enter(catalog, admission)
                run = self._take_request(catalog, run)
                if run is None and self._is_closed:
                    return
                turn = Turn(admission.record["logical_date"], 1)
                if run:
                    self._resume(run, survivors, turn, holdings)
                elif unreadable:
                    await self._unless_cancelled(self._hold(admission, unreadable, turn, holdings))
                else:
                    await self._start(admission, catalog, turn, holdings)
                await self._follow(catalog, holdings)
        except Rejected as error:
            await self._reject(error)
        except Exception as error:
            # Raising it would stop the controller, and the next one would meet this run too.
            logger.exception("%s cannot go on", self._reporter.name, extra=self._reporter.log_fields)
            if self._live:
                services.conductor.drop(self._live)
            await self._reject(Rejected("InternalError", f"the controller failed on this run: {error!r}"))
        finally:
            self.entered.set()
            self.resumed.set()
            for request in (*self._requests, *(each for each, _ in self._unanswered)):
                request.settle(Invalid("the run was deleted"))

    def _enter(self, catalog: Catalog, admission: Admission) -> None:
        if self.uid not in catalog.history.runs:
            catalog.history.put(self.uid, admission.record)
        self.entered.set()

    def _take_request(self, catalog: Catalog, run: Run | None) -> Run | None:
        """The run as the request that reopens it leaves it. If that is refused, there is nothing to carry out."""
        if not self._requests:
            return run
        request = self._requests.pop()
        try:
            if catalog.history.runs[self.uid].get("doomed"):
                raise Invalid("the run is being pruned")
            if run:
                run = request.apply(run)
            elif not isinstance(request.change, Retry) or (isinstance(request.change, Clear) and request.change.task):
                raise Invalid("the run never started: only a retry of all of it is possible")
        except Invalid as error:
            request.settle(error)
            return None
        self.saw_end = self._is_closed = False
        self._unanswered.append((request, run.changes[request.key] if run else "the run starts afresh"))
        note_queued(catalog, self.uid)
        return run

    def _resume(self, run: Run, survivors: list[Survivor], turn: Turn, holdings: contextlib.ExitStack) -> None:
        services = self._services
        self._live = live = services.conductor.open(run, survivors)
        services.pods.adopt(live, survivors)
        self.resumed.set()
        turn.engine, turn.limit = run.engine, run.spec.max_active_runs
        if run.has_turn:
            turn.granted.set()
        self._queue_up(turn, holdings, is_backfill=run.header.run_type == "backfill")
        if turn.granted.is_set():  # At once, or its first status would say that it waits for other runs.
            services.conductor.give_turn(live)
        self._await_turn(live, turn, holdings)

    async def _hold(self, admission: Admission, error: Unreadable, turn: Turn, holdings: contextlib.ExitStack) -> None:
        """To fail it would tell other runs so, and let retention delete what the right version could carry on."""
        logger.warning("%s waits: %s", self._reporter.name, error, extra=self._reporter.log_fields)
        self._not_live = f"the run can only be cancelled, since {error}"
        with contextlib.ExitStack() as meanwhile:
            # It still counts towards maxActiveRuns.
            place = Turn(turn.date, turn.limit)
            place.granted.set()
            self._queue_up(place, meanwhile, is_backfill=admission.record["run_type"] == "backfill")
            self._resume(await admission.await_readable(error), [], turn, holdings)

    def _await_turn(self, live: LiveRun, turn: Turn, holdings: contextlib.ExitStack) -> None:
        async def go_on() -> None:
            await turn.granted.wait()
            self._services.conductor.give_turn(live)

        holdings.callback(self._services.background.spawn(go_on()).cancel)

    def _queue_up(self, turn: Turn, holdings: contextlib.ExitStack, *, is_backfill: bool) -> None:
        if is_backfill:  # It has a limit of its own.
            turn.granted.set()
        else:
            holdings.enter_context(self._services.turns.taking((self.namespace, self._dag), turn))

    async def _start(self, admission: Admission, catalog: Catalog, turn: Turn, holdings: contextlib.ExitStack) -> None:
        async def start() -> None:
            if self._unanswered:
                await admission.pending("Retried", "the run starts afresh")
                self._answer(len(self._unanswered))
            dag, spec = await admission.dag()
            turn.limit = spec.max_active_runs
            self._queue_up(turn, holdings, is_backfill=admission.record["run_type"] == "backfill")
            if not turn.granted.is_set():
                late_at = admission.first_alarm(dag, spec, catalog)
                del spec
                await admission.pending("MaxActiveRuns", no_turn(turn.limit))
                # Once it is late it begins without a turn, so that it can say so and call back.
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(turn.granted.wait(), None if late_at is None else late_at - time.time())
                dag, spec = await admission.dag()
            run = admission.begin(dag, spec, catalog)
            run.has_turn = turn.granted.is_set()
            self._live = self._services.conductor.open(run)
            turn.engine = self._live.engine
            self._await_turn(self._live, turn, holdings)

        await self._unless_cancelled(start())

    async def _unless_cancelled(self, starting: Coroutine[Any, Any, None]) -> None:
        self._starting = asyncio.create_task(starting)
        self.resumed.set()
        try:
            await self._starting
        except asyncio.CancelledError:
            if self.task.cancelling():
                raise
            raise Rejected("Cancelled", "it was cancelled") from None

    async def _follow(self, catalog: Catalog, holdings: contextlib.ExitStack) -> None:
        services, live = self._services, self._live
        assert live
        holdings.callback(services.background.spawn(follow_waits(live, services.conductor, services.neighbours)).cancel)
        async for progress, asked in live.views(lambda: (Progress.of(live), len(self._unanswered)), pause=STATUS_PAUSE):
            note_progress(catalog, live.run, progress)
            if progress.ended is not None:
                await catalog.commit()
            await self._report(live.run, progress.status)
            self._answer(asked)

    def _answer(self, count: int) -> None:
        for request, said in self._unanswered[:count]:
            request.settle(said)
        del self._unanswered[:count]

    async def _reject(self, error: Rejected) -> None:
        self.entered.set()
        self.resumed.set()
        for request in self._requests:
            request.settle(Invalid(str(error)))
        if self._is_closed:
            return
        catalog = await self._services.catalogs.of(self.namespace)
        note_abandoned(catalog, self.uid, gone=False)
        await catalog.commit()
        claims = Claim("Accepted", False, error.reason, str(error)), Claim("Failed", True, error.reason, str(error))
        # A run that had started must never be taken for one that is free to start afresh.
        kept = {key: value for key, value in self._reporter.status.items() if key in ("startedAt", "logicalDate")}
        await self._reporter.write(kept | {"phase": "Failed", "message": brief(str(error))}, *claims)
        logger.info("%s: %s", self._reporter.name, error, extra=self._reporter.log_fields)
        if self._live is None:
            self._services.on_rejected(self.namespace, self._dag, error.reason)
        self._answer(len(self._unanswered))
        await self._reporter.event(error.reason, str(error), warning=True)

    async def _report(self, run: Run, status: RunStatus) -> None:
        reporter = self._reporter
        before = reporter.status
        claims = [Claim("Accepted", True, "Started", "the run has started")]
        if status.phase == "Succeeded":
            claims.append(Claim("Complete", True, "Succeeded", f"the run succeeded in {status.duration}"))
        elif status.phase == "Failed":
            reason = "Cancelled" if run.engine.cancelled else "RunFailed"
            claims.append(Claim("Failed", True, reason, status.message or ""))
        written = status.dump() | {"logicalDate": run.header.logical_date}
        news = await reporter.write(written, *claims)
        for failure in status.failures:
            if failure.dump() not in before.get("failures", ()):
                message = f"{failure.task}{failure.index or ''}: {failure.message}"
                await reporter.event("TaskFailed", message, warning=True)
        for message in status.late[len(before.get("late", ())) :]:
            await reporter.event("Late", message, warning=True)
        # Waiting for a pool, a time or another run is routine; a Pod that cannot start is not.
        is_stuck = self._live is not None and any(worker.waiting_for for worker in self._live.workers.values())
        if status.message and is_stuck and not before.get("message"):
            await reporter.event("Waiting", status.message, warning=True)
        for claim in news:
            logger.info("%s: %s", reporter.name, claim.message, extra=reporter.log_fields)
            await reporter.event(claim.reason, claim.message, warning=claim.type == "Failed")


def has_ended(body: Body) -> bool:
    return (body.get("status") or {}).get("phase") in ("Succeeded", "Failed")
