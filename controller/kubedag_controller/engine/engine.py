"""The state machine of one run. The same facts in the same order always give the same state."""

import heapq
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Final

from kubedag.wire import AssetUpdate, Callback, Result
from kubedag_controller.engine.facts import Ended, Fact, Passed, Released, Started, Woke
from kubedag_controller.engine.graph import PRODUCERS, SETUPS, UPSTREAM, Graph, Node, Scope
from kubedag_controller.engine.instance import FINAL, Attempt, Index, Instance, State
from kubedag_controller.engine.lateness import Alarm, Lateness
from kubedag_controller.engine.mapping import Widths, is_known_from_start
from kubedag_controller.engine.news import AttemptNews, EmptySuccess, News, RunNews, stopping
from kubedag_controller.engine.retries import forgives_disruption, retry_delay
from kubedag_controller.engine.table import Table
from kubedag_controller.engine.trigger_rules import RUN, WAIT, verdict

MAX_INSTANCES: Final = 500_000


@dataclass
class Effects:
    queued: list[Instance] = field(default_factory=list)
    cut_short: bool = False
    """Instances were given up while queued or running. Their workers should end."""


class Engine:
    def __init__(
        self,
        graph: Graph,
        *,
        params: dict[str, Any],
        started: float,
        alarms: Collection[Alarm] = (),
        left_out: Collection[str] = (),
    ) -> None:
        """An engine with no instances. Follow with `begin`, or with `restore` for each instance of a snapshot."""
        self.graph = graph
        self.params = params
        self.started = started
        self.resumed: float | None = started
        """What its timeout counts from. None while it waits for its turn."""
        self.ended: float | None = None
        self.success: bool | None = None
        """Known once all tasks have ended. The run itself ends when its callbacks have, too."""
        self.reason: str | None = None
        """Why the run was cut short."""
        self.stopping = False
        """Whether that has happened since its last repair."""
        self.cancelled = False
        self.known_failures = 0
        """How many failures its last repair left. `failFast` is about further ones."""
        self.attempts_made = 0
        self.lateness = Lateness(list(alarms))
        self.held = {node for node in graph.ordered if node.looks_back}
        """Tasks that wait for the previous run."""
        self.outbox: list[tuple[str, Index, list[AssetUpdate]]] = []
        """Each success that has updated assets. It only grows."""
        self.earlier: dict[tuple[str, Index], list[Attempt]] = {}
        """The attempts of instances whose expansion was undone, for those that take their place."""
        self.news: list[News] = []
        """Whoever carries the run out empties this."""
        self._left_out = left_out
        self._effects = Effects()
        self._empty()

    def _empty(self) -> None:
        """All of this is derived from the instances."""
        self.table = Table(self.graph)
        self.running: dict[int, Instance] = {}
        self.callbacks: list[Instance] = []
        self.failures: list[Instance] = []
        self.awaiting: dict[Instance, None] = {}
        """Those that wait for other runs."""
        self._widths = Widths(self.graph, self.table, self.params)
        self._known_widths: dict[tuple[Scope, Index], int] = {}
        self._ruled_out: set[tuple[Node, Index]] = set()
        self._timers: list[tuple[float, int, Instance]] = []
        self._open_callbacks: deque[Instance] = deque()

    @property
    def wake_at(self) -> float | None:
        times = [self._timers[0][0] if self._timers else None, self._deadline]
        times += [self.lateness.next_at] if self.success is None else []
        return None if self.ended is not None else min((at for at in times if at is not None), default=None)

    @property
    def next_due(self) -> Instance | None:
        """The instance that the next timer is for."""
        instance = self._timers[0][2] if self._timers else None
        return instance if instance and instance.due is not None else None

    @property
    def _deadline(self) -> float | None:
        timeout = self.graph.spec.run_timeout
        if timeout is None or self.resumed is None or self.stopping or self.success is not None:
            return None
        return self.resumed + timeout

    def find(self, task: str, index: Index, serial: int) -> Instance | None:
        if serial:
            return self.callbacks[serial - 1] if serial <= len(self.callbacks) else None
        return self.table.get(node, index) if (node := self.graph.nodes.get(task)) else None

    def begin(self) -> Effects:
        """Start every task that has no instances yet."""
        for node in self.graph.ordered:
            if not self.table.counts[node]:
                self.table.add(Instance(node, ()))
                self.table.look_again(node, ())
        return self._settle(self.started)

    def rebuild(self, instances: list[Instance], now: float) -> None:
        """Go on from these instances, which were changed by hand. Whoever queues them must look at all afresh."""
        callbacks = self.callbacks
        self._empty()
        for instance in (*instances, *callbacks):
            self.restore(instance)
        for node in self.graph.ordered:
            self.table.look_again(node, ())
        self._settle(now)

    def set_aside(self, instance: Instance) -> None:
        if instance.attempts and not instance.is_placeholder:
            self.earlier[instance.node.id, instance.index] = instance.attempts

    def new_instance(self, node: Node, index: Index) -> Instance:
        if len(index) == len(node.scopes) and (attempts := self.earlier.pop((node.id, index), None)):
            return Instance(node, index, attempts=attempts, cleared=len(attempts))
        return Instance(node, index)

    def restore(self, instance: Instance) -> None:
        if instance.callback:
            self.callbacks.append(instance)
            self._open_callbacks.append(instance)
        else:
            self.table.add(instance)
            for depth, position in enumerate(instance.index):
                # A snapshot lists instances in order, so the last one leaves the full width.
                self._known_widths[instance.node.scopes[depth], instance.index[:depth]] = position + 1
        if instance.state is State.RUNNING:
            self.running[instance.attempts[-1].id] = instance
        elif instance.state is State.FAILED and not instance.callback:
            self.failures.append(instance)
        elif instance.state is State.SUCCESS:
            self._rule_out(instance)
        if instance.due is not None:
            self._set_timer(instance, instance.due)

    def apply(self, fact: Fact) -> Effects:
        match fact:
            case Started():
                self._start(fact)
            case Ended():
                self._end(self.running.pop(fact.attempt), fact.result, fact.at)
            case Woke():
                self._wake(fact.at)
            case Released():
                if (instance := self.find(fact.task, tuple(fact.path), 0)) and instance in self.awaiting:
                    self._move(instance, State.QUEUED)
            case Passed():
                for node in (self.graph.nodes[name] for name in fact.tasks):
                    self.held.discard(node)
                    self.table.look_again(node, ())
        return self._settle(fact.at)

    def _start(self, fact: Started) -> None:
        instance = self.find(fact.task, tuple(fact.path), fact.serial)
        if instance is None or instance.state is not State.QUEUED:
            raise ValueError(f"{fact.task}{list(fact.path)} is not queued")
        same_try = len(instance.attempts) > instance.cleared and instance.attempts[-1].unfinished
        self.attempts_made += 1
        # The worker may have been asked for another instance at first, and a new leader has another clock.
        queued = min(instance.queued, fact.at)
        launched = fact.launched and min(max(fact.launched, queued), fact.at)
        try_number = instance.tries + (not same_try)
        instance.attempts.append(Attempt(self.attempts_made, try_number, fact.worker, queued, launched, fact.at))
        self.running[self.attempts_made] = instance
        self.news.append(AttemptNews("resumed" if same_try else "started", fact.at, instance, instance.attempts[-1]))
        self._move(instance, State.RUNNING)

    def _end(self, instance: Instance, result: Result, now: float) -> None:
        attempt = instance.attempts[-1]
        attempt.ended, attempt.result = now, result
        self.news.append(AttemptNews("ended", now, instance, attempt))
        match result["outcome"]:
            case "success" if instance.is_placeholder:
                self._expand(instance, result.get("size", 0))
            case "success":
                self._move(instance, State.SUCCESS)
                self._rule_out(instance)
            case "skipped":
                self._move(instance, State.SKIPPED)
            case "waiting":
                attempt.unfinished = True
                self._delay(instance, State.UP_FOR_RESCHEDULE, result.get("until", now), now)
            case "interrupted" if forgives_disruption(instance):
                attempt.unfinished = True
                self._move(instance, State.QUEUED)
            case outcome:
                self._fail(instance, result, now, final=outcome == "aborted" or instance.callback is not None)

    def _fail(self, instance: Instance, result: Result, now: float, *, final: bool) -> None:
        delay = None if final else retry_delay(instance.node.spec, instance.tries - instance.tries_before)
        if delay is None:
            self._move(instance, State.FAILED)
        else:
            self._delay(instance, State.UP_FOR_RETRY, now + delay, now)
        callback: Callback = "failure" if delay is None else "retry"
        unheard = result.get("died") or result["outcome"] == "interrupted"
        if unheard and not instance.callback and callback in instance.node.spec.callbacks:
            self._call_back(instance.node, instance.index, callback, instance.error)

    def _delay(self, instance: Instance, state: State, until: float, now: float) -> None:
        if until <= now:
            self._move(instance, State.QUEUED)
            return
        self._move(instance, state)
        self._set_timer(instance, until)

    def _set_timer(self, instance: Instance, due: float) -> None:
        instance.due = due
        heapq.heappush(self._timers, (due, instance.attempts[-1].id, instance))
        if instance.result and instance.result["outcome"] == "waiting" and "awaits" in instance.result:
            self.awaiting[instance] = None

    def _wake(self, now: float) -> None:
        for alarm in self.lateness.ring(self.table, now) if self.success is None else ():
            if alarm.kind in self.graph.spec.callbacks:
                self._call_back(self.graph.dag, (), alarm.kind, alarm.message).subject = alarm.subject
        if (deadline := self._deadline) is not None and deadline <= now:
            reason = f"the run took longer than {self.graph.spec.run_timeout:g} s"
            self.cut_short(reason, now, keep_teardowns=False, running=State.SKIPPED)
        while self._timers and self._timers[0][0] <= now:
            due, _, instance = heapq.heappop(self._timers)
            if instance.due == due:
                self._move(instance, State.QUEUED)

    def _settle(self, now: float) -> Effects:
        self._judge_stale(now)
        if self.graph.spec.fail_fast and len(self.failures) > self.known_failures and not self.stopping:
            self.cut_short(f"{self.failures[-1].title} failed", now, keep_teardowns=True, running=State.FAILED)
            self._judge_stale(now)
        if self.table.open == 0 and self.success is None:
            self._conclude()
        while self._open_callbacks and self._open_callbacks[0].state in FINAL:
            self._open_callbacks.popleft()
        if self.success is not None and not self._open_callbacks and self.ended is None:
            self.ended = now
            self.news.append(RunNews("ended", now))
        effects, self._effects = self._effects, Effects()
        for instance in effects.queued:
            instance.queued = now
        return effects

    def _judge_stale(self, now: float) -> None:
        for instance in self.table.stale():
            if instance.node.id in self._left_out:
                self._move(instance, State.SKIPPED)
            elif instance.is_placeholder:
                self._judge_placeholder(instance)
            elif (state := self._verdict(instance)) is not WAIT and not (state is RUN and instance.node in self.held):
                self._move(instance, State.SUCCESS if state is RUN and instance.node.spec.empty else state)
                if instance.state is State.SUCCESS:
                    self.news.append(EmptySuccess(now, instance))

    def _verdict(self, instance: Instance) -> State:
        node, index = instance.node, instance.index
        if self._ruled_out and any((node, index[:depth]) in self._ruled_out for depth in range(len(index) + 1)):
            return State.SKIPPED
        return verdict(node.rule, self.table.seen(instance, UPSTREAM), self.table.seen(instance, SETUPS))

    def _judge_placeholder(self, placeholder: Instance) -> None:
        node, index = placeholder.node, placeholder.index
        scope = node.scopes[len(index)]
        if is_known_from_start(scope.factors):
            self._expand(placeholder, self._widths.width(placeholder))
            return
        # Within a mapped group the rule applies per index as soon as any upstream task has indexes.
        inside = [before for before in node.upstream if node.shared_depth(before) > len(index)]
        firsts = [self.table.get(before, index) for before in inside]
        if any(first and first.state not in FINAL for first in firsts):
            return
        per_index = any(self.table.is_expanded(before, index) for before in inside)
        if not per_index and (state := self._verdict(placeholder)) is not RUN:
            if state is not WAIT:
                self._move(placeholder, state)
        elif (width := self._known_widths.get((scope, index))) is not None:
            self._expand(placeholder, width)
        elif not self.table.seen(placeholder, PRODUCERS + len(index)).open:
            if void := self._widths.void(placeholder):
                self._move(placeholder, void)
            elif scope.computed:
                self._move(placeholder, State.QUEUED)
            else:
                self._expand(placeholder, self._widths.width(placeholder))

    def _expand(self, placeholder: Instance, width: int) -> None:
        scope = placeholder.node.scopes[len(placeholder.index)]
        # Tasks of one group must agree, even if two runners that measured it did not.
        width = self._known_widths.get((scope, placeholder.index), width)
        if width <= 0:
            self._move(placeholder, State.SKIPPED)
        elif self.table.total + width - 1 > MAX_INSTANCES:
            placeholder.note = (
                f"expanding to {width:,} would take the run past its limit of {MAX_INSTANCES:,} instances"
            )
            self._move(placeholder, State.FAILED)
        else:
            self._known_widths[scope, placeholder.index] = width
            node, index = placeholder.node, placeholder.index
            self.table.expand(placeholder, (self.new_instance(node, (*index, at)) for at in range(width)))

    def _rule_out(self, instance: Instance) -> None:
        for name in instance.result.get("skip", ()) if instance.result else ():
            if node := self.graph.nodes.get(name):
                prefix = instance.index[: node.shared_depth(instance.node)]
                if (node, prefix) not in self._ruled_out:
                    self._ruled_out.add((node, prefix))
                    self.table.look_again(node, prefix)

    def cut_short(self, reason: str, now: float, *, keep_teardowns: bool, running: State) -> None:
        """`running` is the state that running instances end in. Others are skipped."""
        self.reason, self.stopping = reason, True
        self._effects.cut_short = True
        for instance in list(self.table):
            if instance.state not in FINAL and not (keep_teardowns and instance.node.spec.role == "teardown"):
                state = running if instance.state is State.RUNNING else State.SKIPPED
                self.stop(instance, reason, now)
                self._move(instance, state)
                instance.stopped = True

    def stop(self, instance: Instance, reason: str, now: float) -> None:
        """End whatever it is running or waiting for. The caller gives it a new state."""
        self.news += stopping(instance, reason, now)
        instance.due = None
        if instance.state is State.RUNNING:
            attempt = instance.attempts[-1]
            attempt.ended, attempt.result = now, {"outcome": "aborted", "error": f"stopped because {reason}"}
            del self.running[attempt.id]

    def _conclude(self) -> None:
        counts = [self.table.counts[node] for node in self.graph.deciding()]
        self.success = not self.reason and not any(c[State.FAILED] or c[State.UPSTREAM_FAILED] for c in counts)
        callback: Callback = "success" if self.success else "failure"
        if callback in self.graph.spec.callbacks and not self.cancelled:
            self._call_back(self.graph.dag, (), callback, self.reason or ("" if self.success else "task_failure"))

    def _call_back(self, node: Node, index: Index, callback: Callback, why: str) -> Instance:
        instance = Instance(node, index, note=why, callback=callback, serial=len(self.callbacks) + 1)
        self.callbacks.append(instance)
        self._open_callbacks.append(instance)
        self._move(instance, State.QUEUED)
        return instance

    def _move(self, instance: Instance, state: State) -> None:
        instance.due = None
        self.awaiting.pop(instance, None)
        if instance.callback:
            instance.state = state
        else:
            self.table.move(instance, state)
            if state is State.FAILED:
                self.failures.append(instance)
            elif state is State.SUCCESS and (updates := _updates(instance)):
                self.outbox.append((instance.node.id, instance.index, updates))
        if state is State.QUEUED:
            self._effects.queued.append(instance)


def _updates(instance: Instance) -> list[AssetUpdate]:
    reported = instance.result.get("updates", []) if instance.result else []
    detailed = {update["asset"] for update in reported}
    return [*reported, *(AssetUpdate(asset=name) for name in instance.node.spec.outlets if name not in detailed)]
