"""A run that this controller is carrying out, and the workers that serve it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Final

from kubedag.wire import Result
from kubedag_controller.engine.dispatcher import Slot
from kubedag_controller.engine.engine import Effects
from kubedag_controller.engine.facts import Ended, Fact, to_record
from kubedag_controller.engine.graph import Node
from kubedag_controller.engine.instance import Attempt, Instance, State
from kubedag_controller.resources.status import RunStatus
from kubedag_controller.runs.run import Run
from kubedag_controller.runs.summary import summarize
from kubedag_controller.store.journal import Journal

INLINE_LIMIT: Final = 4096
# What rides in results stays in memory for as long as the run does. Past the budget, nearly all goes to the bucket.
INLINE_BUDGET: Final = 64 * 2**20
INLINE_LIMIT_PAST_BUDGET: Final = 128

_STARVED: Final = "waiting for a free Pod: other runs hold all of maxPods"


@dataclass(eq=False)
class Worker:
    """A Pod or a local process."""

    name: str
    live: "LiveRun"
    node: Node
    """The task that it was started for."""
    slot: Slot | None
    """None once it is dismissed."""
    attempt: Attempt | None = None
    """Handed to it and not yet reported."""
    folder: str | None = None
    """Where it may write. A stopped attempt keeps this, to store the end of its log."""
    reported: bool = False
    waiting_for: str | None = None
    """Why it has not started."""
    fed: asyncio.Event = field(default_factory=asyncio.Event)


class LiveRun:
    """Its state runs ahead of its journal, so nothing may leave the controller before `journal.commit`."""

    def __init__(self, run: Run, journal: Journal) -> None:
        self.run = run
        self.engine = run.engine
        self.journal = journal
        self.workers: dict[Slot, Worker] = {}
        self.over = asyncio.Event()
        """Set once it has ended or been dropped."""
        self.changed = asyncio.Event()
        self.timer: asyncio.TimerHandle | None = None
        self.false_starts: dict[Instance, int] = {}
        """How often a worker was lost before it asked for this instance."""
        self._results_at: dict[Node, int] = {}
        self._inline_bytes = sum(
            _inline_size(attempt.result) for each in run.engine.table for attempt in each.attempts if attempt.result
        )

    @property
    def inline_limit(self) -> int:
        return INLINE_LIMIT if self._inline_bytes < INLINE_BUDGET else INLINE_LIMIT_PAST_BUDGET

    def apply(self, fact: Fact) -> Effects:
        if isinstance(fact, Ended):
            self._inline_bytes += _inline_size(fact.result)
            self._results_at[self.engine.running[fact.attempt].node] = self.journal.position + 1
        effects = self.engine.apply(fact)
        self.journal.append(to_record(fact))
        self.changed.set()
        return effects

    async def results_durable(self, node: Node) -> None:
        await self.journal.commit(self._results_at.get(node, 0))

    async def statuses(self, *, pause: float) -> AsyncIterator[RunStatus]:
        """Its durable status as it changes, at most once per pause, and at once when it ends. For one reader."""
        while True:
            self.changed.clear()
            over = self.over.is_set()
            waiting = (f"{w.node.id} waits: {w.waiting_for}" for w in self.workers.values() if w.waiting_for)
            starved = not self.workers and any(counts[State.QUEUED] for counts in self.engine.table.counts.values())
            status = summarize(self.engine, waiting_for=next(waiting, _STARVED if starved else None))
            await self.journal.commit()
            yield status
            if over:
                return
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self.over.wait()
            await self.changed.wait()


def _inline_size(result: Result) -> int:
    values = sum(len(stored.get("text", "")) for stored in result.get("xcom", {}).values())
    return values + len(result.get("log", "")) + len(result.get("traceback", ""))
