"""A run in a few lines, whatever its width: for its resource's status and for the progress view."""

from collections import Counter
from datetime import UTC, datetime
from itertools import islice
from typing import Any, Final

from kubedag_controller.engine.engine import Engine
from kubedag_controller.engine.graph import Node
from kubedag_controller.engine.instance import FINAL, Instance, State
from kubedag_controller.resources.status import RunStatus

MAX_TASKS: Final = 100
MAX_FAILURES: Final = 10
MAX_MESSAGE: Final = 300

_EARLIEST, _LATEST = (datetime(*day, tzinfo=UTC).timestamp() for day in ((1000, 1, 1), (9999, 12, 31)))


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(min(max(seconds, _EARLIEST), _LATEST), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m{rest}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60}m"


def brief(text: str, limit: int = MAX_MESSAGE) -> str:
    """One line that the API server accepts."""
    line = text.strip().partition("\n")[0].encode(errors="replace").decode()
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def by_state(counts: Counter[State]) -> dict[str, int]:
    return {state.value: counts[state] for state in State if counts[state]}


def summarize(engine: Engine, *, waiting_for: str | None = None) -> RunStatus:
    table = engine.table
    only = engine.graph.only_task
    failures = list(islice((each for each in engine.failures if only in (None, each.node.id)), MAX_FAILURES))
    failed_callbacks = [each for each in engine.callbacks if each.state is State.FAILED]
    status: dict[str, Any] = {
        "phase": "Running",
        "message": waiting_for and brief(waiting_for),
        "progress": f"{table.total - table.open}/{table.total}",
        "late": engine.lateness.missed,
        "startedAt": timestamp(engine.started),
        "tasks": [{"id": node.id, "states": by_state(table.counts[node])} for node in _notable(engine)],
        "failures": [_failure(each) for each in [*failures, *failed_callbacks][:MAX_FAILURES]],
    }
    if engine.ended is not None:
        cause = engine.reason or (f"{failures[0].title}: {failures[0].error}" if failures else "a task failed")
        status |= {
            "phase": "Succeeded" if engine.success else "Failed",
            "message": None if engine.success else brief(cause),
            "endedAt": timestamp(engine.ended),
            "duration": duration(engine.ended - engine.started),
        }
    return RunStatus.model_validate(status)


def _failure(instance: Instance) -> dict[str, Any]:
    message = f"{instance.title}: {instance.error}" if instance.callback else instance.error
    return {"task": instance.node.id, "index": instance.index, "message": brief(message)}


def _notable(engine: Engine) -> list[Node]:
    def rank(node: Node) -> int:
        states = engine.table.states(node.id)
        return 0 if State.FAILED in states else 1 if states - FINAL - {State.PENDING} else 2 if states - FINAL else 3

    nodes = [node for node in engine.graph.ordered if engine.graph.only_task in (None, node.id)]
    return nodes if len(nodes) <= MAX_TASKS else sorted(sorted(nodes, key=rank)[:MAX_TASKS], key=lambda n: n.order)
