"""Which queued instance gets a worker next, across all runs: limits, priorities and fair turns.

Usage is derived from the workers that exist, so a slot cannot leak.
"""

import heapq
import itertools
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Final

from kubedag_controller.engine.graph import Node
from kubedag_controller.engine.instance import Index, Instance, State
from kubedag_controller.engine.ramp import Pace, wants_another

# A reused worker is safe from runs that have none for this long, so that a full cluster still gets work done.
MIN_TURN_SECONDS: Final = 10

_Entry = tuple[int, Index, int, int, Instance]


@dataclass(eq=False)
class Slot:
    """The place of one worker. It holds an instance from the moment it is launched for it."""

    run: Hashable
    shape: str
    reusable: bool
    since: float
    instance: Instance | None = None
    warm: bool = False
    """Its worker has started and asked for work."""
    began: float | None = None
    """When its worker got the instance."""
    served: int = 0


@dataclass
class Plan:
    launch: list[Slot] = field(default_factory=list)
    feed: list[Slot] = field(default_factory=list)
    """Idle slots that have an instance again."""
    evict: list[Slot] = field(default_factory=list)
    """Slots that were removed, to make room or because a warm worker took their instance."""
    undecided: bool = False
    """A backlog may be worth more workers soon, so plan again even if nothing happens."""


@dataclass(eq=False)
class _Queue:
    limit: int
    heap: list[_Entry] = field(default_factory=list)
    parked: dict[Node, list[_Entry]] = field(default_factory=dict)
    """Entries of tasks that are at their own limit."""
    busy: dict[Slot, None] = field(default_factory=dict)
    idle: dict[Slot, None] = field(default_factory=dict)
    by_node: Counter[Node] = field(default_factory=Counter)
    held: set[Instance] = field(default_factory=set)
    paces: defaultdict[Node, Pace] = field(default_factory=lambda: defaultdict(Pace))
    last_turn: int = 0

    def head(self) -> Instance | None:
        while self.heap and len(self.busy) < self.limit:
            instance = self.heap[0][-1]
            node = instance.node
            if instance.state is not State.QUEUED or instance in self.held:
                heapq.heappop(self.heap)
                self.unpark(node)
            elif node.spec.max_active and self.by_node[node] >= node.spec.max_active:
                heapq.heappush(self.parked.setdefault(node, []), heapq.heappop(self.heap))
            else:
                return instance
        return None

    def wants_another(self, node: Node, now: float) -> bool:
        alike = [slot for slot in self.busy if slot.shape == node.shape]
        return wants_another(
            backlog=len(self.heap),
            pace=self.paces[node],
            working=[now - slot.began for slot in alike if slot.began is not None],
            starting=[0 if slot.warm else now - slot.since for slot in alike if slot.began is None],
        )

    def unpark(self, node: Node) -> None:
        if parked := self.parked.get(node):
            heapq.heappush(self.heap, heapq.heappop(parked))


class Dispatcher:
    def __init__(self, *, max_workers: int) -> None:
        self._max_workers = max_workers
        self._workers = 0
        self._queues: dict[Hashable, _Queue] = {}
        self._changed: dict[Hashable, None] = {}
        self._clock = itertools.count(1)

    def add_run(self, run: Hashable, *, limit: int) -> None:
        self._queues[run] = _Queue(limit)

    def remove_run(self, run: Hashable) -> None:
        queue = self._queues.pop(run)
        self._workers -= len(queue.busy) + len(queue.idle)
        self._changed.pop(run, None)

    def enqueue(self, run: Hashable, instances: Iterable[Instance]) -> None:
        heap = self._queues[run].heap
        for instance in instances:
            priority = 1 if instance.node.spec.priority is None else instance.node.spec.priority
            # Lower indexes first: a mapped group goes depth first, and a wide map does not hold up a plain task.
            heapq.heappush(heap, (-priority, instance.index, instance.node.order, next(self._clock), instance))
        self._changed[run] = None

    def occupy(self, run: Hashable, instance: Instance, now: float) -> Slot:
        """A new slot for this instance, whatever the limits: for a worker that already exists."""
        slot = Slot(run, instance.node.shape, bool(instance.node.spec.reuse_pods), now)
        self._workers += 1
        self._hold(slot, instance)
        return slot

    def finish(self, slot: Slot, now: float) -> None:
        """The slot's worker has reported, and can take more."""
        # A worker's first instance also pays for importing the DAG.
        if slot.instance and slot.began is not None and slot.served:
            self._queues[slot.run].paces[slot.instance.node].record(now - slot.began)
        slot.served += 1
        self.vacate(slot)

    def vacate(self, slot: Slot) -> None:
        """The slot's instance no longer needs it. If that is still or again queued, it keeps its place in line."""
        queue, instance = self._queues[slot.run], slot.instance
        if instance is None:
            return
        slot.instance = slot.began = None
        del queue.busy[slot]
        queue.idle[slot] = None
        queue.held.remove(instance)
        queue.by_node[instance.node] -= 1
        queue.unpark(instance.node)
        self.enqueue(slot.run, [instance] if instance.state is State.QUEUED else [])

    def remove(self, slot: Slot) -> None:
        self.vacate(slot)
        del self._queues[slot.run].idle[slot]
        self._workers -= 1

    def plan(self, now: float) -> Plan:
        """Give out slots, each to the run that has the fewest."""
        plan = Plan()
        turns = [self._turn(run) for run in self._changed]
        heapq.heapify(turns)
        self._changed = {}
        while turns:
            run = heapq.heappop(turns)[-1]
            queue = self._queues[run]
            if (instance := queue.head()) is None:
                self._steal(queue, plan)
            elif self._place(run, instance, plan, now):
                queue.last_turn = next(self._clock)
                heapq.heappush(turns, self._turn(run))
            else:
                self._changed[run] = None
        return plan

    def _turn(self, run: Hashable) -> tuple[int, int, int, Hashable]:
        queue = self._queues[run]
        return len(queue.busy), queue.last_turn, next(self._clock), run

    def _place(self, run: Hashable, instance: Instance, plan: Plan, now: float) -> bool:
        queue = self._queues[run]
        if slot := next((slot for slot in queue.idle if slot.shape == instance.node.shape), None):
            self._hold(slot, instance)
            plan.feed.append(slot)
            return True
        if instance.node.spec.reuse_pods and not queue.wants_another(instance.node, now):
            plan.undecided = True
            return False
        if len(queue.busy) + len(queue.idle) >= queue.limit:
            self._evict(next(iter(queue.idle)), plan)
        elif self._workers >= self._max_workers:
            if (spare := self._spare(queue, now)) is None:
                return False
            self._evict(spare, plan)
        plan.launch.append(self.occupy(run, instance, now))
        return True

    def _spare(self, needy: _Queue, now: float) -> Slot | None:
        """An idle slot whose run can do without it better than the needy one."""
        for queue in self._queues.values():
            for slot in queue.idle:
                starved = not needy.busy and now - slot.since >= MIN_TURN_SECONDS
                if queue is needy or queue.head() is None or len(queue.busy) > len(needy.busy) or starved:
                    return slot
        return None

    def _steal(self, queue: _Queue, plan: Plan) -> None:
        """Give warm workers with nothing to do the instances of those that are still starting."""
        for slot in list(queue.idle):
            starting = next((other for other in queue.busy if not other.warm and other.shape == slot.shape), None)
            if starting and (instance := starting.instance) and instance.state is State.QUEUED:
                self._evict(starting, plan)
                self._hold(slot, instance)
                plan.feed.append(slot)

    def _evict(self, slot: Slot, plan: Plan) -> None:
        self.remove(slot)
        plan.evict.append(slot)

    def _hold(self, slot: Slot, instance: Instance) -> None:
        queue = self._queues[slot.run]
        slot.instance = instance
        queue.idle.pop(slot, None)
        queue.busy[slot] = None
        queue.held.add(instance)
        queue.by_node[instance.node] += 1
