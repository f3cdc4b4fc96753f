"""Workers that were dismissed in the middle of an attempt, and still run.

Each keeps its share of pools and limits until it has ended, and its instance does not start again before that.
"""

from functools import partial

from kubedag.wire import Result
from kubedag_controller.backoff import persist
from kubedag_controller.engine.dispatcher import Dispatcher
from kubedag_controller.engine.instance import Attempt, Instance, State
from kubedag_controller.runs.live import LiveRun, Worker
from kubedag_controller.runs.run import log_chunk
from kubedag_controller.store import Store, Unavailable


class Stopping:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._workers: dict[str, list[Worker]] = {}
        """By their run's UID. They can outlast its end, and a retry of it."""

    def has(self, uid: str, attempt: int) -> bool:
        return any(worker.stopped and worker.stopped.id == attempt for worker in self._workers.get(uid, ()))

    def add(self, worker: Worker, instance: Instance, attempt: Attempt) -> None:
        live = worker.live
        worker.attempt, worker.stopped, worker.remnant = None, attempt, self._dispatcher.outlast(live, instance)
        live.stopping.append(worker)
        self._workers[live.run.header.uid] = live.stopping

    def pass_on(self, live: LiveRun) -> None:
        """A run that is opened again inherits those from before."""
        live.stopping = self._workers.get(live.run.header.uid, [])
        for worker in live.stopping:
            assert worker.remnant
            self._dispatcher.inherit(live, worker.remnant)

    def remove(self, worker: Worker, latest: LiveRun | None) -> None:
        """`latest` is its run as that was last opened, unless it is forgotten."""
        assert worker.remnant
        remnant, worker.remnant, worker.folder = worker.remnant, None, None
        self._workers[uid := worker.live.run.header.uid].remove(worker)
        if not self._workers[uid]:
            del self._workers[uid]
        live = latest if latest and not latest.over.is_set() else None
        self._dispatcher.release(live, remnant)
        if live and (instance := live.engine.find(*remnant.key)) and instance.state is State.QUEUED:
            self._dispatcher.enqueue(live, [instance])
            live.changed.set()


async def keep_log(store: Store, worker: Worker, result: Result) -> None:
    """A result that comes too late does not count, but the end of the log rides in it."""
    if worker.folder and (log := result.get("log")):
        key = worker.live.run.folder + log_chunk(worker.folder, result.get("log_chunks", 0))
        await persist(partial(store.put, key, log.encode(errors="surrogateescape")), on=Unavailable)
