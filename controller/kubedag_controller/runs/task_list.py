"""A run with one line for each task, however wide that is mapped."""

from collections import Counter
from collections.abc import Callable
from typing import Final, TypedDict
from weakref import WeakKeyDictionary

from kubedag_controller.engine.engine import Engine
from kubedag_controller.engine.graph import Node
from kubedag_controller.engine.instance import FINAL, Instance, State
from kubedag_controller.engine.table import Table
from kubedag_controller.runs.summary import brief, by_state

PAGE: Final = 100

_TELLING: Final = (State.FAILED, State.UP_FOR_RETRY, State.UP_FOR_RESCHEDULE, State.QUEUED, State.PENDING)


class TaskLine(TypedDict):
    id: str
    expanded: bool
    states: dict[str, int]
    started: float | None
    ended: float | None
    tries: int
    error: str
    waiting: str
    """Both are of its most telling instance."""


class TaskList(TypedDict):
    tasks: list[TaskLine]
    total: int
    size: int
    states: dict[str, int]
    """How many tasks have an instance in each state."""


Extent = tuple[float | None, float | None, int]
"""Of a task's instances since they were last cleared: the first start, the last end and the most tries."""

packed_extents: Final[WeakKeyDictionary[Table, dict[Node, Extent]]] = WeakKeyDictionary()
"""They spare a run that was opened to be read the decoding of every row."""


def extent_of(instances: list[Instance]) -> Extent:
    tried = [each for each in instances if len(each.attempts) > each.cleared]
    return (
        min((each.attempts[each.cleared].started for each in tried), default=None),
        max((each.attempts[-1].ended or 0 for each in tried), default=None),
        max((each.tries for each in tried), default=0),
    )


def task_list(engine: Engine, why_waiting: Callable[[Instance], str], search: str, state: str, offset: int) -> TaskList:
    nodes = [
        node
        for node in engine.graph.ordered
        if engine.graph.only_task in (None, node.id) and search.strip().casefold() in node.id.casefold()
    ]
    states = {node: engine.table.states(node.id) for node in nodes}
    chosen = [node for node in nodes if not state or state in states[node]]
    return {
        "tasks": [_line(engine, node, why_waiting) for node in chosen[offset:][:PAGE]],
        "total": len(chosen),
        "size": PAGE,
        "states": Counter(each.value for found in states.values() for each in found),
    }


def _line(engine: Engine, node: Node, why_waiting: Callable[[Instance], str]) -> TaskLine:
    instances, states = engine.table.under(node, ()), engine.table.states(node.id)
    started, ended, tries = packed_extents.get(engine.table, {}).get(node) or extent_of(instances)
    telling = next((each for state in _TELLING if state in states for each in instances if each.state is state), None)
    return {
        "id": node.id,
        "expanded": any(each.index for each in instances),
        "states": by_state(engine.table.counts[node]),
        "started": started,
        "ended": ended if states <= FINAL else None,
        "tries": tries,
        "error": brief(telling.error) if telling else "",
        "waiting": brief(why_waiting(telling)) if telling else "",
    }
