"""An engine's state as JSON, and back. Counts, queues and timers are derived again, so they cannot disagree with it."""

from typing import Any

from kubedag_controller.engine.engine import Engine
from kubedag_controller.engine.instance import Attempt, Instance, State


def dump(engine: Engine) -> dict[str, Any]:
    return {
        "ended": engine.ended,
        "success": engine.success,
        "reason": engine.reason,
        "attempts_made": engine.attempts_made,
        "instances": [_row(instance) for instance in (*engine.table, *engine.callbacks)],
    }


def restore(engine: Engine, state: dict[str, Any]) -> None:
    engine.ended, engine.success, engine.reason = state["ended"], state["success"], state["reason"]
    engine.attempts_made = state["attempts_made"]
    for task, index, name, attempts, *rest in state["instances"]:
        node = engine.graph.nodes[task] if task else engine.graph.dag
        engine.restore(Instance(node, tuple(index), State(name), [Attempt(*row) for row in attempts], *rest))


def _row(instance: Instance) -> list[Any]:
    attempts = [[a.id, a.try_number, a.worker, a.started, a.ended, a.result, a.unfinished] for a in instance.attempts]
    row: list[Any] = [instance.node.id, instance.index, instance.state.value, attempts]
    if instance.due is not None or instance.note is not None or instance.callback:
        row += [instance.due, instance.note, instance.callback, instance.serial]
    return row
