"""An engine's state as JSON, and back. Counts, queues and timers are derived again, so they cannot disagree with it."""

from operator import attrgetter
from typing import Any, Final

from kubedag_controller.engine.engine import Engine
from kubedag_controller.engine.instance import Attempt, Instance, State

_PLAIN: Final = ("ended", "success", "reason", "cancelled", "resumed", "attempts_made")
# The fields of an instance that a row ends with, unless none is set.
_rare: Final = attrgetter("due", "note", "callback", "serial", "subject", "cleared", "marked", "stopped")
_attempt: Final = attrgetter("id", "try_number", "worker", "started", "ended", "result", "unfinished")


def dump(engine: Engine) -> dict[str, Any]:
    return {name: getattr(engine, name) for name in _PLAIN} | {
        "late": [engine.lateness.checked, engine.lateness.missed],
        "held": sorted(node.id for node in engine.held),
        "outbox": list(engine.outbox),
        "earlier": [[*key, list(map(_attempt, attempts))] for key, attempts in engine.earlier.items()],
        "instances": [_row(instance) for instance in (*engine.table, *engine.callbacks)],
    }


def restore(engine: Engine, state: dict[str, Any]) -> None:
    for name in _PLAIN:
        setattr(engine, name, state[name])
    engine.lateness.checked, engine.lateness.missed = state["late"]
    engine.held = {engine.graph.nodes[task] for task in state["held"]}
    engine.outbox = [(task, tuple(index), updates) for task, index, updates in state["outbox"]]
    engine.earlier = {(task, tuple(index)): [Attempt(*row) for row in rows] for task, index, rows in state["earlier"]}
    for task, index, name, attempts, *rest in state["instances"]:
        node = engine.graph.nodes[task] if task else engine.graph.dag
        engine.restore(Instance(node, tuple(index), State(name), [Attempt(*row) for row in attempts], *rest))


def _row(instance: Instance) -> tuple[Any, ...]:
    row = instance.node.id, instance.index, instance.state.value, tuple(map(_attempt, instance.attempts))
    return row + rare if any(rare := _rare(instance)) else row
