"""Joins engines, the dispatcher and workers. Each effect on the world waits until its cause is durable."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Final, Protocol

from kubedag.wire import Assignment, Result
from kubedag_controller.background import Background
from kubedag_controller.engine.crowding import Lack
from kubedag_controller.engine.dispatcher import Dispatcher
from kubedag_controller.engine.facts import Ended, Fact, Started, Woke
from kubedag_controller.engine.instance import Instance, State
from kubedag_controller.engine.launching import launch_of
from kubedag_controller.engine.ramp import RECHECK_SECONDS
from kubedag_controller.engine.slot import Slot
from kubedag_controller.runs.assignment import assignment_for
from kubedag_controller.runs.live import LiveRun, Worker
from kubedag_controller.runs.recovery import Recovery
from kubedag_controller.runs.run import Run, attempt_folder, journal_folder
from kubedag_controller.runs.stopping import Stopping, keep_log
from kubedag_controller.runs.survivors import Findings, Survivor, sort_out
from kubedag_controller.runs.waiting import main_wait, why_waiting
from kubedag_controller.store import Store
from kubedag_controller.store.journal import Journal, Term

IDLE_SECONDS: Final = 10
MAX_FALSE_STARTS: Final = 10

VANISHED: Final[Result] = {"outcome": "interrupted", "error": "its Pod disappeared while the controller was away"}


class Launcher(Protocol):
    """Makes workers exist. It tells the conductor, through `lost`, of each one that ends or cannot start."""

    def name(self, run: Run, instance: Instance) -> str:
        """A name that no other worker has had."""

    async def launch(self, worker: Worker, instance: Instance) -> None: ...

    async def remove(self, worker: Worker) -> None: ...


class Conductor:
    launcher: Launcher

    def __init__(self, *, store: Store, term: Term, background: Background, dispatcher: Dispatcher) -> None:
        self.store = store
        self.runs: dict[str, LiveRun] = {}
        """By UID, until a run's end is durable."""
        self.term = term
        self.forgotten: list[Callable[[str], None]] = []
        """Told a run's UID whenever what they remember of it may no longer hold."""
        self.on_open: Callable[[LiveRun], None] = lambda live: None
        self._background = background
        self._dispatcher = dispatcher
        self._recheck: asyncio.TimerHandle | None = None
        self._stopping = Stopping(dispatcher)
        self.recovery = Recovery()
        self.recovery.afterwards.append(self._dispatch)

    def open(self, run: Run, survivors: Iterable[Survivor] = ()) -> LiveRun:
        """Carry on with a new or loaded run. Survivors that it has use for are among its workers afterwards."""
        journal = Journal(
            self.store,
            journal_folder(run.header.namespace, run.header.uid),
            term=self.term,
            background=self._background,
            snapshot=run.snapshot,
            existing=run.journal_keys,
        )
        live = self.runs[run.header.uid] = LiveRun(run, journal)
        self.on_open(live)
        engine = live.engine
        live.main_wait = partial(main_wait, live, self._dispatcher)
        self.forget(run.header.uid)
        limit, engine.resumed = (run.spec.max_active_tasks, engine.resumed) if run.has_turn else (0, None)
        self._dispatcher.add_run(live, limit=limit, namespace=run.header.namespace, dag=run.header.dag)
        self._stopping.pass_on(live)
        self._enqueue_all(live)
        self._adopt(live, sort_out(engine, survivors))
        self._advance(live)
        return live

    def _adopt(self, live: LiveRun, found: Findings) -> None:
        for instance, survivor in found.serving.items():
            worker = self._enlist(live, self._dispatcher.occupy(live, instance, time.time()), instance, survivor.name)
            if instance.state is State.RUNNING:
                self._hand_over(worker, instance)
        for instance, survivor in found.stopping.items():
            worker, attempt = Worker(survivor.name, live, instance.node, None), instance.attempts[-1]
            worker.folder = None if survivor.is_container else attempt_folder(instance, attempt)
            self._stopping.add(worker, instance, attempt)
            self._background.spawn(self._retire(worker))
        for instance in found.orphans:
            # With failFast, the end of one can stop the next.
            if instance.state is State.RUNNING:
                self._apply(live, Ended(time.time(), instance.attempts[-1].id, VANISHED))

    def tell(self, live: LiveRun, fact: Fact) -> None:
        """Of something that happened outside the run."""
        if not live.over.is_set():
            self._apply(live, fact)
            self._advance(live)

    def repaired(self, live: LiveRun) -> None:
        """Catch up with a change that was made to the engine by hand."""
        live.repaired()
        self._dismiss_unwanted(live)
        self._enqueue_all(live)
        self._advance(live)

    def give_turn(self, live: LiveRun) -> None:
        if not live.run.has_turn and not live.over.is_set():
            live.run.has_turn, live.engine.resumed = True, time.time()
            self._dispatcher.set_limit(live, live.run.spec.max_active_tasks)
            self.repaired(live)

    def resize_pool(self, namespace: str, name: str, slots: int | None) -> None:
        pool = self._dispatcher.pool(namespace, name)
        pool.capacity = slots
        for line in pool.lines:
            _live(line.owner.run).changed.set()
        self._dispatch()

    def pool_use(self, namespace: str, name: str) -> tuple[int, int]:
        """Its slots that are held, and the instances that are queued for it."""
        pool = self._dispatcher.pool(namespace, name)
        return pool.used, sum(len(line.heap) for line in pool.lines if line.top())

    def why_waiting(self, live: LiveRun, instance: Instance) -> str:
        return why_waiting(live, self._dispatcher, instance)

    def is_stopping(self, uid: str, attempt: int) -> bool:
        return self._stopping.has(uid, attempt)

    def forget(self, uid: str) -> None:
        for listener in self.forgotten:
            listener(uid)

    def drop(self, live: LiveRun) -> None:
        """Stop a run's workers and forget it. Its journal stays as it is."""
        if live.over.is_set():
            return
        for worker in list(live.workers.values()):
            self._dismiss(worker)
        live.over.set()
        live.on_news()
        live.changed.set()
        if live.timer:
            live.timer.cancel()
        self._dispatcher.remove_run(live)
        self._background.spawn(self._forget(live))
        self._dispatch()

    async def exchange(self, worker: Worker, report: tuple[int, Result] | None, *, leaving: bool) -> Assignment | None:
        """Take a worker's result and give its next attempt, or None if it should exit. A repeat gives the same."""
        live, assignment = worker.live, None
        worker.waiting_for = None
        if slot := worker.slot:
            slot.warm = True
            if report and worker.attempt and worker.attempt.id == report[0]:
                worker.reported = True
                self._finish(worker, report[1], keep=slot.reusable and not leaving)
            elif leaving and not worker.attempt:
                self._dismiss(worker)
            self._advance(live)
        elif worker.stopped:
            if report and worker.stopped.id == report[0]:
                await keep_log(self.store, worker, report[1])
            self._has_stopped(worker)
        if worker.slot and worker.slot.instance is None:
            await self._idle(worker)
        if worker.slot and (instance := worker.slot.instance):
            if worker.attempt is None:
                self._start(worker, instance)
            assignment = assignment_for(live, instance)
        await live.journal.commit()
        return assignment

    def begin(self, worker: Worker) -> None:
        """A container's Pod exists. It cannot ask for its attempt, as a runner does."""
        assert worker.slot and worker.slot.instance
        self._start(worker, worker.slot.instance)

    def hindered(self, worker: Worker, lack: Lack | None) -> None:
        """Whether a worker that has yet to start finds no room."""
        if worker.slot and lack:
            self._dispatcher.crowding.shut_out(worker.slot, time.time(), lack)
            if lack == "quota":
                self._dispatch()
        elif worker.slot:
            self._dispatcher.crowding.admit(worker.slot)

    def lost(self, worker: Worker, result: Result) -> None:
        """A worker ended, or cannot start. `result` is what that means for its attempt, if it has or awaits one."""
        live, slot = worker.live, worker.slot
        if slot is None:
            self._has_stopped(worker)
            return
        if worker.attempt is None and (instance := slot.instance) and not slot.warm:
            live.false_starts[instance] = live.false_starts.get(instance, 0) + 1
            # Nothing ran, so an interruption costs the task nothing, unless it keeps happening.
            if result["outcome"] != "interrupted" or live.false_starts[instance] > MAX_FALSE_STARTS:
                self._start(worker, instance)
        if worker.attempt:
            self._finish(worker, result, keep=False)
        else:
            self._dismiss(worker)
        self._advance(live)

    def _has_stopped(self, worker: Worker) -> None:
        if worker.remnant:
            self._stopping.remove(worker, self.runs.get(worker.live.run.header.uid))
            self._dispatch()

    async def _idle(self, worker: Worker) -> None:
        worker.fed.clear()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(IDLE_SECONDS):
                await worker.fed.wait()
        if worker.slot and worker.slot.instance is None:
            self._dismiss(worker)
            self._dispatch()

    def _start(self, worker: Worker, instance: Instance) -> None:
        assert worker.slot
        launched = None if worker.slot.served else worker.slot.since
        self._apply(worker.live, Started(time.time(), *instance.key, worker.name, launched))
        self._hand_over(worker, instance)

    def _hand_over(self, worker: Worker, instance: Instance) -> None:
        assert worker.slot
        worker.attempt = instance.attempts[-1]
        worker.slot.began = worker.attempt.started
        worker.folder = attempt_folder(instance, worker.attempt)

    def _finish(self, worker: Worker, result: Result, *, keep: bool) -> None:
        assert worker.attempt and worker.slot
        attempt, worker.attempt, worker.folder = worker.attempt, None, None
        if keep:
            self._dispatcher.finish(worker.slot, time.time())
        else:
            self._dismiss(worker)
        self._apply(worker.live, Ended(time.time(), attempt.id, result))

    def _apply(self, live: LiveRun, fact: Fact) -> None:
        effects = live.apply(fact)
        self._dispatcher.enqueue(live, effects.queued)
        if effects.cut_short:
            self._dismiss_unwanted(live)

    def _enqueue_all(self, live: LiveRun) -> None:
        instances = (*live.engine.table, *live.engine.callbacks)
        self._dispatcher.enqueue(live, (each for each in instances if each.state is State.QUEUED), afresh=True)

    def _dismiss_unwanted(self, live: LiveRun) -> None:
        for slot, worker in list(live.workers.items()):
            was_stopped = worker.attempt is not None and worker.attempt.ended is not None
            if was_stopped or (slot.instance and slot.instance.state not in (State.QUEUED, State.RUNNING)):
                self._dismiss(worker)

    def _wake(self, live: LiveRun) -> None:
        live.timer = None
        self.tell(live, Woke(time.time()))

    def _advance(self, live: LiveRun) -> None:
        if live.over.is_set():
            return
        if live.engine.ended is not None:
            # A finished run is one snapshot, so opening it later does not depend on that day's rules.
            live.journal.checkpoint()
            self.drop(live)
            return
        if live.timer:
            live.timer.cancel()
        if (due := live.engine.wake_at) is not None:
            live.timer = asyncio.get_running_loop().call_later(max(0.001, due - time.time()), self._wake, live)
        self._dispatch()

    def _dispatch(self) -> None:
        if self.recovery.is_under_way:
            return
        plan = self._dispatcher.plan(time.time())
        if plan.undecided and self._recheck is None:
            self._recheck = asyncio.get_running_loop().call_later(RECHECK_SECONDS, self._dispatch_again)
        for slot in plan.evict:
            self._release(_live(slot.run).workers[slot])
        for slot in plan.feed:
            _live(slot.run).workers[slot].fed.set()
        for slot in plan.launch:
            live, instance = _live(slot.run), slot.instance
            live.changed.set()
            assert instance
            worker = self._enlist(live, slot, instance, self.launcher.name(live.run, instance))
            self._background.spawn(self._launch(worker, instance))

    def _dispatch_again(self) -> None:
        self._recheck = None
        self._dispatch()

    def _enlist(self, live: LiveRun, slot: Slot, instance: Instance, name: str) -> Worker:
        worker = live.workers[slot] = Worker(name, live, instance.node, slot, launch_of(instance))
        return worker

    def _dismiss(self, worker: Worker) -> None:
        assert worker.slot
        if worker.attempt and worker.slot.instance:
            self._stopping.add(worker, worker.slot.instance, worker.attempt)
        self._dispatcher.remove(worker.slot)
        self._release(worker)

    def _release(self, worker: Worker) -> None:
        assert worker.slot
        del worker.live.workers[worker.slot]
        worker.slot = None
        worker.fed.set()
        self._background.spawn(self._retire(worker))

    async def _launch(self, worker: Worker, instance: Instance) -> None:
        await worker.live.journal.commit()
        if worker.slot:
            await self.launcher.launch(worker, instance)

    async def _retire(self, worker: Worker) -> None:
        """Remove a dismissed worker, once the reason for that is durable."""
        await worker.live.journal.commit()
        await self.launcher.remove(worker)

    async def _forget(self, live: LiveRun) -> None:
        await live.journal.commit()
        if self.runs.get(uid := live.run.header.uid) is live:
            del self.runs[uid]
        self.forget(uid)


def _live(run: object) -> LiveRun:
    assert isinstance(run, LiveRun)
    return run
