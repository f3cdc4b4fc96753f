"""Which queued instance gets a worker next, across all runs: limits, priorities and fair turns.

Usage, of pools too, is derived from the workers that exist or are still stopping, so a slot cannot leak.
"""

import heapq
import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Final
from weakref import WeakValueDictionary

from kubedag.names import resource_name
from kubedag_controller.engine.crowding import Crowding
from kubedag_controller.engine.graph import Node
from kubedag_controller.engine.instance import Instance, Key, State
from kubedag_controller.engine.launching import is_reusable, shape_of
from kubedag_controller.engine.limits import Limit, Line, Need, Remnant
from kubedag_controller.engine.ramp import Pace, wants_another
from kubedag_controller.engine.slot import Slot

# A reused worker is safe from runs that have none for this long, so that a full cluster still gets work done.
MIN_TURN_SECONDS: Final = 10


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
    run: Hashable
    namespace: str
    dag: str
    limit: int
    lines: dict[tuple[Need, ...] | None, Line] = field(default_factory=dict)
    """By what its instances need. Callbacks have one of their own."""
    line_of: dict[Node | None, Line] = field(default_factory=dict)
    busy: dict[Slot, None] = field(default_factory=dict)
    idle: dict[Slot, None] = field(default_factory=dict)
    held: set[Instance] = field(default_factory=set)
    paces: defaultdict[Node, Pace] = field(default_factory=lambda: defaultdict(Pace))
    stopping: set[Key] = field(default_factory=set)
    last_turn: int = 0

    def is_free(self, instance: Instance) -> bool:
        return instance not in self.held and not (self.stopping and instance.key in self.stopping)

    @property
    def has_room(self) -> bool:
        return len(self.busy) + len(self.stopping) < self.limit

    def head(self) -> Instance | None:
        if not self.limit and not self.busy and None in self.line_of:
            # A run that has no turn may still call back, one at a time.
            return self.line_of[None].top()
        entries = [line.heap[0] for line in self.lines.values() if line.may_go()] if self.has_room else []
        return min(entries)[-1] if entries else None

    def wants_another(self, node: Node, shape: str, now: float) -> bool:
        alike = [slot for slot in self.busy if slot.shape == shape]
        return wants_another(
            backlog=sum(len(line.heap) for line in self.lines.values()),
            pace=self.paces[node],
            working=[now - slot.began for slot in alike if slot.began is not None],
            starting=[0 if slot.warm else now - slot.since for slot in alike if slot.began is None],
        )


class Dispatcher:
    def __init__(self, *, max_workers: int, undefined_pools: int | None = None) -> None:
        """`undefined_pools` is the size of a pool that nobody has defined. With None, its tasks wait for it."""
        self._max_workers = max_workers
        self._undefined_pools = undefined_pools
        self._workers = 0
        self._queues: dict[Hashable, _Queue] = {}
        self._changed: dict[Hashable, None] = {}
        self._clock = itertools.count(1)
        self._pools: dict[tuple[str, str], Limit] = {}
        self._task_limits: WeakValueDictionary[Hashable, Limit] = WeakValueDictionary()
        self._contested: dict[Limit, None] = {}
        self.crowding = Crowding()

    def pool(self, namespace: str, name: str) -> Limit:
        """Setting its capacity takes effect with the next plan."""
        if (namespace, name) not in self._pools:
            self._pools[namespace, name] = Limit(f"the Pool {name}", self._undefined_pools)
        return self._pools[namespace, name]

    def add_run(self, run: Hashable, *, limit: int, namespace: str = "", dag: str = "") -> None:
        self._queues[run] = _Queue(run, namespace, dag, limit)

    def set_limit(self, run: Hashable, limit: int) -> None:
        self._queues[run].limit = limit
        self._changed[run] = None

    def remove_run(self, run: Hashable) -> None:
        queue = self._queues[run]
        for slot in (*queue.busy, *queue.idle):
            self.remove(slot)
        for line in queue.lines.values():
            for limit, _ in line.needs:
                del limit.lines[line]
                if not limit.lines:
                    del self._contested[limit]
        del self._queues[run]
        self._changed.pop(run, None)

    def enqueue(self, run: Hashable, instances: Iterable[Instance], *, afresh: bool = False) -> None:
        queue = self._queues[run]
        for line in queue.lines.values() if afresh else ():
            line.heap.clear()
        for instance in instances:
            if instance not in queue.held or not afresh:
                priority = 1 if instance.node.spec.priority is None else instance.node.spec.priority
                # Lower indexes first: a mapped group goes depth first, and a wide map does not hold up a plain task.
                entry = -priority, instance.index, instance.node.order, next(self._clock), instance
                heapq.heappush(self._line(queue, instance).heap, entry)
        self._changed[run] = None

    def obstacle(self, run: Hashable, instance: Instance | None = None) -> tuple[Instance, str] | None:
        """What keeps a queued instance from a worker: this one, or else the first for which that is worth saying."""
        queue = self._queues[run]
        for line in [self._line(queue, instance)] if instance else queue.lines.values():
            if (waiter := instance or line.top()) is None:
                continue
            for need in line.needs:
                if not need.limit.has_room(need.weight) or need.limit.first() not in (None, line):
                    return waiter, need.obstacle
            if instance and not queue.has_room:
                return waiter, f"the run has {queue.limit} instances under way, which is its maxActiveTasks"
            if self._workers >= self._max_workers and (instance or not queue.busy):
                return waiter, f"all {self._max_workers} Pods of maxPods are in use"
        return None

    def _line(self, queue: _Queue, instance: Instance) -> Line:
        node = None if instance.callback else instance.node
        if node not in queue.line_of:
            needs = tuple(self._needs(queue, node)) if node else ()
            line = queue.line_of[node] = queue.lines.setdefault(needs if node else None, Line(queue, needs))
            for limit, _ in needs:
                limit.lines[line] = self._contested[limit] = None
        return queue.line_of[node]

    def _needs(self, queue: _Queue, node: Node) -> Iterator[Need]:
        task = node.spec
        if task.pool:
            yield Need(self.pool(queue.namespace, resource_name(task.pool)), task.pool_slots or 1)
        if task.max_active:
            yield Need(Limit("its maxActive", task.max_active), 1)
        if task.max_active_across_runs:
            key = queue.namespace, queue.dag, node.id
            limit = self._task_limits.setdefault(key, Limit("its maxActiveAcrossRuns", None))
            limit.capacity = task.max_active_across_runs
            yield Need(limit, 1)

    def occupy(self, run: Hashable, instance: Instance, now: float) -> Slot:
        """A new slot for this instance, whatever the limits: for a worker that already exists."""
        slot = Slot(run, self._queues[run].namespace, shape_of(instance), is_reusable(instance), now)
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
        self._line(queue, instance).take(-1)
        self.enqueue(slot.run, [instance] if instance.state is State.QUEUED else [])

    def remove(self, slot: Slot) -> None:
        self.vacate(slot)
        del self._queues[slot.run].idle[slot]
        self._workers -= 1
        self.crowding.admit(slot)

    def outlast(self, run: Hashable, instance: Instance) -> Remnant:
        """Until `release`, a stopped attempt keeps its share of pools and limits, and its instance does not start."""
        remnant = Remnant(instance.key, self._line(self._queues[run], instance).needs)
        for limit, weight in remnant.needs:
            limit.used += weight
        self.inherit(run, remnant)
        return remnant

    def inherit(self, run: Hashable, remnant: Remnant) -> None:
        self._queues[run].stopping.add(remnant.key)

    def release(self, run: Hashable | None, remnant: Remnant) -> None:
        """Its run may have ended. If not, enqueue its instance again."""
        for limit, weight in remnant.needs:
            limit.used -= weight
        if run:
            self._queues[run].stopping.discard(remnant.key)
            self._changed[run] = None

    def plan(self, now: float) -> Plan:
        """Give out slots, each to the run that has the fewest."""
        plan = Plan()
        for slot in self.crowding.giving_way(now, self._slots, self._changed):
            self._evict(slot, plan)
        runs, self._changed = list(self._changed), {}
        self._take_turns([*runs, *self._next_in_line()], plan, now)
        while runs := self._next_in_line():
            self._take_turns(runs, plan, now)
        return plan

    def _slots(self, run: Hashable) -> list[Slot]:
        return [*self._queues[run].idle, *self._queues[run].busy]

    def _next_in_line(self) -> list[Hashable]:
        """Runs that may go on through no change of their own, since a limit that they share has room."""
        firsts = (limit.first() for limit in self._contested if limit.has_room(1))
        return [line.owner.run for line in firsts if line and line.owner.run not in self._changed and line.may_go()]

    def _take_turns(self, runs: list[Hashable], plan: Plan, now: float) -> None:
        turns = sorted(self._turn(run) for run in dict.fromkeys(runs))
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

    def _turn(self, run: Hashable) -> tuple[int, int, int, Hashable]:
        queue = self._queues[run]
        return len(queue.busy), queue.last_turn, next(self._clock), run

    def _place(self, run: Hashable, instance: Instance, plan: Plan, now: float) -> bool:
        queue, shape = self._queues[run], shape_of(instance)
        if slot := next((slot for slot in queue.idle if slot.shape == shape), None):
            self._hold(slot, instance)
            plan.feed.append(slot)
            return True
        if is_reusable(instance):
            waits = self.crowding.holds_back(queue.busy, now) or not queue.wants_another(instance.node, shape, now)
        else:
            waits = self.crowding.has_asked_enough(run, queue.namespace, now)
        if waits:
            plan.undecided = True
            return False
        if len(queue.busy) + len(queue.idle) >= max(queue.limit, 1):
            self._evict(next(iter(queue.idle)), plan)
        elif self._workers >= self._max_workers:
            spare = self.crowding.over_quota(besides=queue.namespace)
            if spare and self.crowding.is_full(queue.namespace, now):
                spare, plan.undecided = None, True
            if (spare := spare or self._spare(queue, now)) is None:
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
        self._line(queue, instance).take(1)
