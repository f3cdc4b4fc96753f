"""Where a run's time went. A map is summed up in bands of instances, so a reply's size does not depend on its width."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Final, NamedTuple, TypedDict
from weakref import WeakKeyDictionary

from pydantic import BaseModel, Field

from kubedag_controller.engine.engine import Engine
from kubedag_controller.engine.instance import FINAL, Attempt, Instance, State
from kubedag_controller.engine.table import Table
from kubedag_controller.store import NotFound

BLOCK: Final = 1000
MAX_TASKS: Final = 200
MAX_BANDS: Final = 100
MAX_SPANS: Final = 20

Launching = Mapping[Instance, float]
"""When the Pod was asked for, of each queued instance that has one on its way."""


class Scope(BaseModel):
    task: str | None = None
    """Without one, a lane for each task. With one, the bands that its instances fall into."""
    offset: int = Field(0, ge=0)
    size: int | None = Field(None, ge=1)
    """How many of the task's instances."""


class Band(TypedDict):
    """Consecutive instances of a task. Times are seconds since the run's start."""

    states: dict[str, int]
    queued: float | None
    """The earliest, like `launched` and `started`."""
    launched: float | None
    started: float | None
    ended: float | None
    """The latest."""
    retries: int
    waiting: tuple[int, float]
    """How many attempts have been through this, and in how many seconds together. Likewise the next two."""
    starting: tuple[int, float]
    running: tuple[int, float]
    slowest: tuple[float, tuple[int, ...]] | None
    """The longest attempt's seconds, and its instance."""


class Span(NamedTuple):
    """One attempt, which may be yet to start."""

    queued: float
    launched: float | None
    started: float | None
    ended: float | None
    try_number: int
    outcome: str | None


class Lane(TypedDict):
    task: str
    first: int
    """The position of its first instance among the task's."""
    index: tuple[int, ...]
    last_index: tuple[int, ...]
    band: Band
    spans: list[Span] | None
    """The latest attempts, if it is a single instance."""


class Timeline(TypedDict):
    started: float
    """In Unix seconds."""
    seconds: float
    live: bool
    total: int
    """How many tasks the run has, or instances the task."""
    lanes: list[Lane]


# A repair makes a new table, so within one an instance that has ended stays as it is.
_settled: WeakKeyDictionary[Table, dict[tuple[Instance, Instance], Band]] = WeakKeyDictionary()


def timeline(engine: Engine, now: float, launching: Launching, scope: Scope) -> Timeline:
    task, offset, size = scope.task, scope.offset, scope.size
    if task is None:
        total = len(engine.graph.ordered)
        parts = [(0, engine.table.under(node, ())) for node in engine.graph.ordered[offset : offset + MAX_TASKS]]
    elif node := engine.graph.nodes.get(task):
        instances = engine.table.under(node, ())
        total, step = len(instances), 1
        end = total if size is None else min(total, offset + size)
        while end - offset > step * MAX_BANDS:
            step *= 10
        parts = [(first, instances[first : min(first + step, end)]) for first in range(offset, end, step)]
    else:
        raise NotFound(f"the run has no task {task}")
    return {
        "started": engine.started,
        "seconds": (now if engine.ended is None else engine.ended) - engine.started,
        "live": engine.ended is None,
        "total": total,
        "lanes": [_lane(engine, first, part, launching) for first, part in parts],
    }


def blocks(instances: Sequence[Instance]) -> list[Sequence[Instance]]:
    return [instances[first : first + BLOCK] for first in range(0, len(instances), BLOCK)]


def band_of(engine: Engine, block: Sequence[Instance], launching: Launching) -> Band:
    if (band := _settled.get(engine.table, {}).get((block[0], block[-1]))) is None:
        band = _measure(block, engine.started, launching)
        if len(block) > MAX_BANDS and FINAL.issuperset(band["states"]):
            remember(engine, block, band)
    return band


def remember(engine: Engine, block: Sequence[Instance], band: Band) -> None:
    _settled.setdefault(engine.table, {})[block[0], block[-1]] = band


def _lane(engine: Engine, first: int, instances: Sequence[Instance], launching: Launching) -> Lane:
    return {
        "task": instances[0].node.id,
        "first": first,
        "index": instances[0].index,
        "last_index": instances[-1].index,
        "band": _join([band_of(engine, block, launching) for block in blocks(instances)]),
        "spans": _spans(instances[0], engine.started, launching) if len(instances) == 1 else None,
    }


def _spans(instance: Instance, zero: float, launching: Launching) -> list[Span]:
    spans = [
        Span(
            round(each.queued - zero, 3),
            _since(zero, each.launched),
            _since(zero, each.started),
            _since(zero, each.ended),
            each.try_number,
            each.result["outcome"] if each.result else None,
        )
        for each in instance.attempts[-MAX_SPANS:]
    ]
    if instance.state is State.QUEUED:
        launched = launching.get(instance)
        launched = _since(zero, launched and max(launched, instance.queued))
        spans.append(Span(round(instance.queued - zero, 3), launched, None, None, 0, None))
    return spans


def _measure(instances: Sequence[Instance], zero: float, launching: Launching) -> Band:
    tried = [each for each in instances if each.attempts]
    attempts = [attempt for each in tried for attempt in each.attempts]
    queued = [each for each in instances if each.state is State.QUEUED]
    pods = [(each.launched, each.started) for each in attempts if each.launched is not None]
    asked = [launching[each] for each in queued if each in launching]
    done = [(at.ended - at.started, each.index) for each in tried for at in each.attempts if at.ended is not None]
    seconds, slowest = max(done, default=(None, ()))
    return {
        "states": {state.value: count for state, count in Counter(each.state for each in instances).items()},
        "queued": _since(zero, _least([each.queued for each in attempts] + [each.queued for each in queued])),
        "launched": _since(zero, _least([launched for launched, _ in pods] + asked)),
        "started": _since(zero, _least(each.started for each in attempts)),
        "ended": _since(zero, _most(each.ended for each in attempts)),
        "retries": sum(each.tries for each in tried) - len(tried),
        "waiting": (len(attempts), round(sum(map(_waited, attempts)), 3)),
        "starting": (len(pods), round(sum(started - launched for launched, started in pods), 3)),
        "running": (len(done), round(sum(seconds for seconds, _ in done), 3)),
        "slowest": None if seconds is None else (round(seconds, 3), slowest),
    }


def _join(bands: list[Band]) -> Band:
    if len(bands) == 1:
        return bands[0]
    return {
        "states": dict(sum((Counter(band["states"]) for band in bands), Counter())),
        "queued": _least(band["queued"] for band in bands),
        "launched": _least(band["launched"] for band in bands),
        "started": _least(band["started"] for band in bands),
        "ended": _most(band["ended"] for band in bands),
        "retries": sum(band["retries"] for band in bands),
        "waiting": _total([band["waiting"] for band in bands]),
        "starting": _total([band["starting"] for band in bands]),
        "running": _total([band["running"] for band in bands]),
        "slowest": max(filter(None, (band["slowest"] for band in bands)), key=lambda each: each[0], default=None),
    }


def _waited(attempt: Attempt) -> float:
    return (attempt.started if attempt.launched is None else attempt.launched) - attempt.queued


def _since(zero: float, time: float | None) -> float | None:
    return None if time is None else round(time - zero, 3)


def _least(times: Iterable[float | None]) -> float | None:
    return min((time for time in times if time is not None), default=None)


def _most(times: Iterable[float | None]) -> float | None:
    return max((time for time in times if time is not None), default=None)


def _total(parts: list[tuple[int, float]]) -> tuple[int, float]:
    return sum(count for count, _ in parts), round(sum(seconds for _, seconds in parts), 3)
