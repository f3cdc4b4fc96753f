"""maxActiveRuns: which of a DAG's runs may start tasks. The earliest logical date goes first."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from kubedag_controller.engine.engine import Engine
from kubedag_controller.runs.recovery import Recovery


@dataclass(eq=False)
class Turn:
    date: str
    limit: int
    engine: Engine | None = None
    granted: asyncio.Event = field(default_factory=asyncio.Event)

    def waits_for(self, other: "Turn") -> bool:
        return self.engine is not None and bool(self.engine.held) and other.date < self.date


class Turns:
    def __init__(self, recovery: Recovery) -> None:
        self._turns: defaultdict[Hashable, list[Turn]] = defaultdict(list)
        self._recovery = recovery
        recovery.afterwards.append(self._grant_all)

    @contextlib.contextmanager
    def taking(self, dag: Hashable, turn: Turn) -> Iterator[None]:
        """The turn is granted during the block, if it was not before, and given up after."""
        turns = self._turns[dag]
        turns.append(turn)
        self._grant(turns)
        try:
            yield
        finally:
            turns.remove(turn)
            self._grant(turns)
            if not turns:
                del self._turns[dag]

    def set_limit(self, dag: Hashable, limit: int) -> None:
        for turn in (turns := self._turns.get(dag, [])):
            turn.limit = limit
        self._grant(turns)

    def _grant_all(self) -> None:
        for turns in self._turns.values():
            self._grant(turns)

    def _grant(self, turns: list[Turn]) -> None:
        if self._recovery.is_under_way:
            return
        active = [turn for turn in turns if turn.granted.is_set()]
        for turn in sorted((turn for turn in turns if not turn.granted.is_set()), key=lambda turn: turn.date):
            # A run that depends on this one must not also keep it out.
            if sum(not other.waits_for(turn) for other in active) >= turn.limit:
                return
            turn.granted.set()
            active.append(turn)
