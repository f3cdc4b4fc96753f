"""Changes to a run by hand: cancel, clear, retry and mark. Each is rare, so it may take time for the whole run.

None is a fact in the journal: a snapshot follows each, so that stored runs do not depend on these rules.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from typing import Final

from kubedag_controller.engine.engine import Engine
from kubedag_controller.engine.graph import PRODUCERS, Node
from kubedag_controller.engine.instance import FINAL, Index, Instance, State
from kubedag_controller.resources.problems import Invalid, did_you_mean
from kubedag_controller.resources.resolve import enclosing

CANCELLED: Final = "it was cancelled"

_Reached = dict[Instance, int]
"""For each instance, how much of its index stays. That is less than all of it if its expansion is undone."""


def select(engine: Engine, name: str | None, index: Index) -> list[Instance]:
    """The instances of a task or a group, or of the whole run, whose index starts so."""
    graph = engine.graph
    groups = {group.id: group for group in graph.spec.groups}
    nodes = [n for n in graph.ordered if name in (None, n.id, *(group.id for group in enclosing(n.spec, groups)))]
    if not nodes:
        raise Invalid(f"the run has no task {name!r}{did_you_mean(str(name), [*graph.nodes, *groups])}")
    found = [each for node in nodes for each in engine.table.under(node, ()) if each.index[: len(index)] == index]
    if not found:
        raise Invalid(f"{name or 'the run'} has no instance {list(index)}")
    return found


def cancel(engine: Engine, now: float) -> None:
    if engine.ended is not None:
        raise Invalid("the run has already ended")
    again, engine.cancelled = engine.cancelled and engine.stopping, True
    engine.cut_short(CANCELLED, now, keep_teardowns=not again, running=State.FAILED)
    for callback in engine.callbacks if again else ():
        if callback.state not in FINAL:
            engine.stop(callback, CANCELLED, now)
            callback.state = State.SKIPPED
    engine.rebuild(list(engine.table), now)


def unsuccessful(engine: Engine) -> list[Instance]:
    return [each for each in engine.table if each.state in (State.FAILED, State.UPSTREAM_FAILED) or each.stopped]


def clear(engine: Engine, targets: list[Instance], now: float) -> int:
    """Has these run again, with all that follows them. Gives how many instances that affects."""
    reached = _downstream(engine, targets)
    # What a teardown has taken down must be set up again, and that concerns other tasks only if they expand over it.
    while setups := [each for each in _setups(engine, reached) if each not in reached]:
        reached = _downstream(engine, [*reached, *(each for each in setups if each.node.measure)], known=reached)
        reached = {each: len(each.index) for each in setups} | reached
    engine.held |= {each.node for each in reached if each.node.looks_back}
    _reopen(engine, _reset(engine, reached, now), now)
    return len(reached)


def mark(engine: Engine, targets: list[Instance], state: State, now: float) -> None:
    blocked = _downstream(engine, targets, only=lambda each: each.state is State.UPSTREAM_FAILED)
    for instance in targets:
        del blocked[instance]
        engine.stop(instance, f"it was marked as {state}", now)
        instance.state, instance.marked, instance.stopped = state, True, False
        instance.note = "marked as failed" if state is State.FAILED else None
    # No producer runs again, so every expansion stands.
    _reopen(engine, _reset(engine, {each: len(each.index) for each in blocked}, now), now, marked=set(targets))


def _downstream(
    engine: Engine,
    targets: Iterable[Instance],
    *,
    only: Callable[[Instance], bool] = lambda _: True,
    known: _Reached | None = None,
) -> _Reached:
    reached = {each: len(each.index) for each in targets} | (known or {})
    by_node: defaultdict[Node, dict[Instance, None]] = defaultdict(dict)
    for instance in reached:
        by_node[instance.node][instance] = None
    for node in engine.graph.ordered:
        paths = {each.index[: reached[each]] for each in by_node[node]}
        for watcher, lane, depth in node.watches:
            for prefix in {path[:depth] for path in paths}:
                for each in filter(only, engine.table.under(watcher, prefix)):
                    kept = reached.get(each, len(each.index))
                    reached[each] = min(kept, lane - PRODUCERS) if lane >= PRODUCERS else kept
                    by_node[watcher][each] = None
    return reached


def _setups(engine: Engine, reached: _Reached) -> Iterable[Instance]:
    for teardown in reached:
        if teardown.node.spec.role == "teardown" and len(teardown.attempts) > teardown.cleared:
            for node in teardown.node.upstream:
                if node.spec.role == "setup":
                    yield from engine.table.under(node, teardown.index[: node.shared_depth(teardown.node)])


def _reset(engine: Engine, reached: _Reached, now: float) -> list[Instance]:
    """The run's instances, with these pending again."""
    instances: dict[tuple[Node, Index], Instance] = {}
    for instance in list(engine.table):
        if (kept := reached.get(instance)) is not None:
            engine.stop(instance, "it was cleared", now)
            instance.reset()
            if kept < len(instance.index):
                engine.set_aside(instance)
                instance = Instance(instance.node, instance.index[:kept])
        instances.setdefault((instance.node, instance.index), instance)
    return list(instances.values())


def _reopen(engine: Engine, instances: list[Instance], now: float, *, marked: Container[Instance] = ()) -> None:
    # A run is no success for as long as a part of it was never done.
    if not any(each.stopped for each in instances):
        engine.reason, engine.cancelled = None, False
    if engine.ended is not None:
        engine.resumed = now
    engine.ended, engine.success, engine.stopping = None, None, False
    engine.known_failures = sum(each.state is State.FAILED and each not in marked for each in instances)
    engine.rebuild(instances, now)
