"""Limits that queued instances wait for: a pool, or a task's own within a run or across runs."""

import heapq
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from kubedag_controller.engine.instance import Index, Instance, Key, State

Entry = tuple[int, Index, int, int, Instance]
"""Sorts by priority first."""


@dataclass(eq=False)
class Limit:
    title: str
    capacity: int | None
    """None for a pool that does not exist."""
    used: int = 0
    lines: dict["Line", None] = field(default_factory=dict)

    def has_room(self, weight: int) -> bool:
        return self.used + weight <= (self.capacity or 0)

    def first(self) -> "Line | None":
        """Who is next. It keeps its place while it does not fit yet, or small tasks would starve large ones."""
        contenders = (line for line in self.lines if line.contends_for(self))
        return min(contenders, key=lambda line: (line.heap[0][0], line.owner.last_turn, line.heap[0]), default=None)


class Need(NamedTuple):
    limit: Limit
    weight: int

    @property
    def obstacle(self) -> str:
        limit = self.limit
        if limit.capacity is None:
            return f"{limit.title} does not exist"
        if self.weight > limit.capacity:
            return f"{limit.title} has {limit.capacity} slots, and it needs {self.weight}"
        return f"{limit.title} has {limit.used} of {limit.capacity} slots in use"


class Remnant(NamedTuple):
    """An attempt that was given up, for as long as its process may still run."""

    key: Key
    needs: tuple[Need, ...]


class Owner(Protocol):
    run: Hashable
    last_turn: int

    def is_free(self, instance: Instance) -> bool: ...

    @property
    def has_room(self) -> bool: ...


@dataclass(eq=False)
class Line:
    """The queued instances of one run that need the same."""

    owner: Owner
    needs: tuple[Need, ...]
    heap: list[Entry] = field(default_factory=list)

    def top(self) -> Instance | None:
        while self.heap:
            instance = self.heap[0][-1]
            if instance.state is State.QUEUED and self.owner.is_free(instance):
                return instance
            heapq.heappop(self.heap)
        return None

    def contends_for(self, limit: Limit) -> bool:
        fits = (
            weight <= (each.capacity or 0) if each is limit else each.has_room(weight) for each, weight in self.needs
        )
        return self.owner.has_room and all(fits) and self.top() is not None

    def may_go(self) -> bool:
        fits = all(limit.has_room(weight) for limit, weight in self.needs)
        return fits and self.top() is not None and all(limit.first() is self for limit, _ in self.needs)

    def take(self, count: int) -> None:
        for limit, weight in self.needs:
            limit.used += count * weight
