"""A run that this controller is carrying out, and the workers that serve it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from typing import Final, TypeVar

from kubedag.wire import Launch, Result
from kubedag_controller.engine.engine import Effects
from kubedag_controller.engine.facts import Ended, Fact, to_record
from kubedag_controller.engine.graph import Node
from kubedag_controller.engine.instance import Attempt, Instance
from kubedag_controller.engine.limits import Remnant
from kubedag_controller.engine.slot import Slot
from kubedag_controller.resources.status import RunStatus
from kubedag_controller.runs.run import Run
from kubedag_controller.runs.summary import summarize
from kubedag_controller.store.journal import Journal

T = TypeVar("T")

INLINE_LIMIT: Final = 4096
# What rides in results stays in memory for as long as the run does. Past the budget, nearly all goes to the bucket.
INLINE_BUDGET: Final = 64 * 2**20
INLINE_LIMIT_PAST_BUDGET: Final = 128
RENDERED_BUDGET: Final = 8 * 2**20


@dataclass(eq=False)
class Worker:
    """A Pod or a local process."""

    name: str
    live: "LiveRun"
    node: Node
    """The task that it was started for."""
    slot: Slot | None
    """None once it is dismissed."""
    launch: Launch | None = None
    """Set if it is a task's own container, with no runner in it."""
    attempt: Attempt | None = None
    """Handed to it and not yet reported."""
    stopped: Attempt | None = None
    """The one that it had when it was dismissed."""
    folder: str | None = None
    """Where it may write. A stopped attempt keeps this, to store the end of its log."""
    reported: bool = False
    waiting_for: str | None = None
    """Why it has not started."""
    fed: asyncio.Event = field(default_factory=asyncio.Event)
    remnant: Remnant | None = None
    """Set from when its attempt is stopped until that has ended."""

    @property
    def is_awaited(self) -> bool:
        """Whether the conductor has to be told of its end."""
        return self.slot is not None or self.remnant is not None


class LiveRun:
    """Its state runs ahead of its journal, so nothing may leave the controller before `journal.commit`."""

    def __init__(self, run: Run, journal: Journal) -> None:
        self.run = run
        self.engine = run.engine
        self.journal = journal
        self.workers: dict[Slot, Worker] = {}
        self.stopping: list[Worker] = []
        """Those that were dismissed in the middle of an attempt, and still run."""
        self.over = asyncio.Event()
        """Set once it has ended or been dropped."""
        self.changed = asyncio.Event()
        self.stirred = asyncio.Event()
        """Set when it is worth looking at the other runs that it waits for."""
        self.held_back: dict[Node, str] = {}
        """Why each task waits for the previous run."""
        self.main_wait: Callable[[], str | None] = lambda: None
        self.on_news: Callable[[], None] = run.engine.news.clear
        """Called once the journal has been given whatever caused the engine's news, and once when it is over."""
        self.timer: asyncio.TimerHandle | None = None
        self.false_starts: dict[Instance, int] = {}
        """How often a worker was lost before it asked for this instance."""
        self._results_at: dict[Node, int] = {}
        results = [attempt.result for each in run.engine.table for attempt in each.attempts if attempt.result]
        self._inline_bytes = sum(map(_inline_size, results))
        self._rendered_bytes = sum(len(result.get("rendered", "")) for result in results)

    @property
    def is_crowded(self) -> bool:
        """Whether its results have no room for more rendered fields."""
        return self._rendered_bytes >= RENDERED_BUDGET

    @property
    def inline_limit(self) -> int:
        return INLINE_LIMIT if self._inline_bytes < INLINE_BUDGET else INLINE_LIMIT_PAST_BUDGET

    def apply(self, fact: Fact) -> Effects:
        if isinstance(fact, Ended):
            self._inline_bytes += _inline_size(fact.result)
            self._rendered_bytes += len(fact.result.get("rendered", ""))
            self._results_at[self.engine.running[fact.attempt].node] = self.journal.position + 1
        effects = self.engine.apply(fact)
        self.journal.append(to_record(fact))
        self.on_news()
        self.changed.set()
        if isinstance(fact, Ended) and "awaits" in fact.result:
            self.stirred.set()
        return effects

    def repaired(self) -> None:
        """Its engine was changed by hand."""
        self.journal.checkpoint()
        self.on_news()
        self._results_at = dict.fromkeys(self.engine.graph.ordered, self.journal.position)
        self.changed.set()
        self.stirred.set()

    def hold_back(self, reasons: dict[Node, str]) -> None:
        if reasons != self.held_back:
            self.held_back = dict(sorted(reasons.items(), key=lambda item: item[0].order))
            self.changed.set()

    async def results_durable(self, node: Node) -> None:
        await self.journal.commit(self._results_at.get(node, 0))

    def launching(self) -> dict[Instance, float]:
        """Since when, for each instance whose worker is on its way."""
        return {slot.instance: slot.since for slot in self.workers if slot.instance and not slot.warm}

    def status(self) -> RunStatus:
        return summarize(self.engine, waiting_for=self.main_wait())

    async def views(self, view: Callable[[], T], *, pause: float) -> AsyncIterator[T]:
        """A view of it as it changes, at most once per pause, and at once when it ends.

        Each is durable when it is given. This is for one reader.
        """
        while True:
            self.changed.clear()
            over, seen = self.over.is_set(), view()
            await self.journal.commit()
            yield seen
            if over:
                return
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self.over.wait()
            await self.changed.wait()


def _inline_size(result: Result) -> int:
    values = sum(len(each.get("text", "")) + len(each.get("preview", "")) for each in result.get("xcom", {}).values())
    return values + len(result.get("log", "")) + len(result.get("traceback", ""))
