"""How many reused workers a backlog is worth. Starting one costs far more than a short task does."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Final

# A backlog that the present workers will clear within this time gets no more of them.
HORIZON_SECONDS: Final = 2
# If a worker takes this long to start, waiting to learn from it costs more than starting too many.
SLOW_START_SECONDS: Final = 3
RECHECK_SECONDS: Final = 0.2

_SMOOTHING: Final = 0.2
# About the processor time that starting a Pod takes.
_SHORT_SECONDS: Final = 0.25


@dataclass
class Pace:
    """How long one instance of a task keeps a worker busy."""

    seconds: float = 0
    best: float = 0

    def cost(self, working: Collection[float]) -> float:
        """What to reckon with for each instance, given how long the present ones have been running."""
        if not self.seconds:
            return max(working, default=0)
        # Neither one slow instance nor a new worker's import speaks for the rest.
        lately = max(self.seconds, min(working, default=0))
        # Short instances get slower when their workers compete for processors, and then more would not help.
        return self.best if lately < _SHORT_SECONDS else lately

    def record(self, seconds: float) -> None:
        self.seconds = self.seconds + _SMOOTHING * (seconds - self.seconds) if self.seconds else seconds
        self.best = min(self.best or self.seconds, self.seconds)


def wants_another(*, backlog: int, pace: Pace, working: Collection[float], starting: Collection[float]) -> bool:
    """`working` and `starting` hold, for each worker, how many seconds it has been at that."""
    workers = len(working) + len(starting)
    if workers == 0 or max(starting, default=0) > SLOW_START_SECONDS:
        return True
    return (backlog + workers) * pace.cost(working) > workers * HORIZON_SECONDS
