"""An engine's state as JSON, and back. Counts, queues and timers are derived again, so they cannot disagree with it."""

import math
from collections.abc import Container
from operator import attrgetter
from typing import Any, Final, TypedDict

from kubedag.wire import AssetUpdate
from kubedag_controller.engine.engine import MAX_INSTANCES, Engine
from kubedag_controller.engine.graph import Node
from kubedag_controller.engine.instance import Attempt, Instance, State
from kubedag_controller.resources.shapes import check_shape, row_of

_WAITING: Final = (State.UP_FOR_RETRY, State.UP_FOR_RESCHEDULE)
_PLAIN: Final = ("ended", "success", "reason", "stopping", "cancelled", "known_failures", "resumed", "attempts_made")
# The fields of an instance that a row ends with, unless none is set.
_rare: Final = attrgetter("due", "note", "callback", "serial", "subject", "cleared", "marked", "stopped")
_attempt: Final = attrgetter(
    "id", "try_number", "worker", "queued", "launched", "started", "ended", "result", "unfinished"
)


class _State(TypedDict):
    ended: float | None
    success: bool | None
    reason: str | None
    stopping: bool
    cancelled: bool
    known_failures: int
    resumed: float | None
    attempts_made: int
    late: tuple[float | None, list[str]]
    held: list[str]
    outbox: list[tuple[str, list[int], list[AssetUpdate]]]
    earlier: list[tuple[str, list[int], list[Any]]]


def dump(engine: Engine, without: Container[Node] = ()) -> dict[str, Any]:
    instances = (each for node in engine.graph.ordered if node not in without for each in engine.table.under(node, ()))
    return {name: getattr(engine, name) for name in _PLAIN} | {
        "late": [engine.lateness.checked, engine.lateness.missed],
        "held": sorted(node.id for node in engine.held),
        "outbox": list(engine.outbox),
        "earlier": [[*key, list(map(_attempt, attempts))] for key, attempts in engine.earlier.items()],
        "instances": [to_row(instance) for instance in (*instances, *engine.callbacks)],
    }


def restore(engine: Engine, state: dict[str, Any]) -> None:
    """Raises ValueError, LookupError or TypeError for a state that no engine can have had."""
    check_shape(_State, state, "state")
    for name in _PLAIN:
        setattr(engine, name, state[name])
    engine.lateness.checked, engine.lateness.missed = state["late"]
    engine.held = {engine.graph.nodes[task] for task in state["held"]}
    engine.outbox = [(task, tuple(index), updates) for task, index, updates in state["outbox"]]
    attempt_row, rare_row, ids = row_of(Attempt), row_of(Instance, 5), set()

    def checked(rows: list[Any]) -> list[Any]:
        for row in rows:
            check_shape(attempt_row, row, "attempt")
            if row[0] in ids or row[0] > engine.attempts_made:
                raise ValueError(f"the attempt number {row[0]} is used twice")
            ids.add(row[0])
        return rows

    for task, index, rows in state["earlier"]:
        engine.earlier[task, tuple(index)] = [Attempt(*row) for row in checked(rows)]
    for row in state["instances"]:
        task, _, _, attempts, _, *rare = row
        checked(attempts)
        if rare:
            check_shape(rare_row, rare, "instance")
        instance = from_row(engine.graph.nodes[task] if task else engine.graph.dag, row)
        if not _fits(instance, engine):
            raise ValueError(f"the state of {instance.title} contradicts itself")
        engine.restore(instance)
    table = engine.table
    if sum(len(table.under(node, ())) for node in engine.graph.ordered) != table.total or not all(
        table.counts.values()
    ):
        raise ValueError("instances are missing or there twice")
    if (engine.success is not None and table.open) or (engine.ended is not None and engine.success is None):
        raise ValueError("the run has ended before its tasks")


def _fits(instance: Instance, engine: Engine) -> bool:
    attempts, index = instance.attempts, instance.index
    return (
        (instance.state is State.RUNNING) == bool(attempts and attempts[-1].ended is None)
        and (instance.state in _WAITING) == (instance.due is not None)
        and math.isfinite(instance.queued)
        and 0 <= instance.cleared <= len(attempts)
        and instance.serial == (len(engine.callbacks) + 1 if instance.callback else 0)
        and len(index) <= len(instance.node.scopes)
        and all(type(position) is int and 0 <= position < MAX_INSTANCES for position in index)
    )


def from_row(node: Node, row: list[Any]) -> Instance:
    _, index, state, attempts, *rest = row
    return Instance(node, tuple(index), State(state), [Attempt(*each) for each in attempts], *rest)


def to_row(instance: Instance) -> tuple[Any, ...]:
    queued = instance.queued if instance.state is State.QUEUED else 0
    row = instance.node.id, instance.index, instance.state.value, tuple(map(_attempt, instance.attempts)), queued
    return row + rare if any(rare := _rare(instance)) else row
