"""The part of a DAG's graph that is worth drawing: closed groups as one node, and of a huge one a neighbourhood."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Final, Literal, TypedDict

from pydantic import BaseModel, Json

from kubedag.names import input_name
from kubedag_controller.engine.graph import Graph, Node
from kubedag_controller.engine.instance import State
from kubedag_controller.resources.dag import Group, Task
from kubedag_controller.resources.references import GroupItem, Output, references
from kubedag_controller.resources.resolve import enclosing
from kubedag_controller.runs.summary import brief, by_state

MAX_NODES: Final = 600
MAX_EDGES: Final = 1200
NEIGHBOURHOOD: Final = 120
OPEN_UP_TO: Final = 60
"""Groups start closed in a DAG with more tasks than this."""

_MAX_VALUES: Final = 6
_MAX_TEXT: Final = 60


class Framing(BaseModel):
    groups: Literal["open", "closed"] | None = None
    toggled: Json[list[str]] = []
    """Groups that are the other way."""
    find: str = ""
    """A task's id, or a part of one. Its groups are open, and a neighbourhood is around it."""


class Box(TypedDict):
    id: str
    kind: Literal["task", "open", "closed"]
    """The last two are groups."""
    group: str | None
    mapped: bool
    note: str
    """What else sets it apart, such as its trigger rule."""
    states: dict[str, int]
    hidden: int
    """How many of its neighbours are left out."""


class Arrow(TypedDict):
    tail: int
    """A position among the boxes."""
    head: int
    label: str
    values: list[str]
    """Each as ARGUMENT, or ARGUMENT=KEY unless it is the return value."""


class Picture(TypedDict):
    boxes: list[Box]
    arrows: list[Arrow]
    tasks: int
    has_groups: bool
    found: str | None
    left_out: int
    """How many tasks are beyond the neighbourhood."""


def picture(graph: Graph, counts: Mapping[Node, Counter[State]], framing: Framing) -> Picture:
    """`counts` is empty without a run."""
    groups = {group.id: group for group in graph.spec.groups}
    found = _find(graph, framing.find)
    opened = set(groups) if framing.groups == "open" else set()
    if framing.groups is None and len(graph.nodes) <= OPEN_UP_TO:
        opened = set(groups)
    opened = opened.symmetric_difference(framing.toggled)
    opened.update(group.id for group in (enclosing(found.spec, groups) if found else ()))
    members: dict[str, list[Node]] = defaultdict(list)
    box_of: dict[Node, str] = {}
    for node in graph.ordered:
        box_of[node] = next((each.id for each in enclosing(node.spec, groups) if each.id not in opened), node.id)
        members[box_of[node]].append(node)
    edges: dict[tuple[str, str], list[tuple[Node, Node]]] = defaultdict(list)
    around: dict[str, dict[str, None]] = {name: {} for name in members}
    for node in graph.ordered:
        for before in node.upstream:
            if (tail := box_of[before]) != (head := box_of[node]):
                edges[tail, head].append((before, node))
                around[tail][head] = around[head][tail] = None
    shown = set(members)
    if len(members) > MAX_NODES or len(edges) > MAX_EDGES:
        failed = (node for node in graph.ordered if counts and counts[node][State.FAILED])
        shown = _neighbourhood(box_of[found or next(failed, graph.ordered[0])], around)

    boxes: dict[str, Box] = {}
    for name in (name for name in members if name in shown):
        item = groups.get(name) or graph.nodes[name].spec
        for group in enclosing(item, groups):
            boxes.setdefault(group.id, _box(group, "open", "", Counter(), 0))
        states = sum((counts[node] for node in members[name] if counts), Counter[State]())
        hidden = sum(other not in shown for other in around[name])
        if name in groups:
            size = len(members[name])
            boxes[name] = _box(item, "closed", f"{size:,} task{'s' * (size != 1)}", states, hidden)
        else:
            boxes[name] = _box(item, "task", _note(graph.nodes[name].spec), states, hidden)
            boxes[name]["mapped"] = bool(graph.nodes[name].scopes)
    place = {name: position for position, name in enumerate(boxes)}
    return {
        "boxes": list(boxes.values()),
        "arrows": [
            _arrow(place[tail], place[head], pairs, graph, groups)
            for (tail, head), pairs in edges.items()
            if tail in shown and head in shown
        ],
        "tasks": len(graph.nodes),
        "has_groups": bool(groups),
        "found": found.id if found else None,
        "left_out": sum(len(nodes) for name, nodes in members.items() if name not in shown),
    }


def _find(graph: Graph, text: str) -> Node | None:
    matches = (node for node in graph.ordered if text and text.lower() in node.id.lower())
    return graph.nodes.get(text) or next(matches, None)


def _neighbourhood(centre: str, around: dict[str, dict[str, None]]) -> set[str]:
    """The nearest first. Each box gives one neighbour a turn, so a wide fan does not crowd out what lies behind it."""
    shown, edges = set[str](), 0
    turns, strangers = deque([iter([centre])]), iter(around)
    while len(shown) < NEIGHBOURHOOD:
        source = turns.popleft() if turns else strangers
        if (name := next((each for each in source if each not in shown), None)) is None:
            if source is strangers:
                break
            continue
        if (edges := edges + 2 * len(shown.intersection(around[name]))) > MAX_EDGES:
            break
        shown.add(name)
        turns += (iter(around[name]),) if source is strangers else (iter(around[name]), source)
    return shown


def _box(
    item: Task | Group, kind: Literal["task", "open", "closed"], note: str, states: Counter[State], hidden: int
) -> Box:
    return {
        "id": item.id,
        "kind": kind,
        "group": item.group,
        "mapped": bool(item.expand) or item.expand_kwargs is not None,
        "note": note,
        "states": by_state(states),
        "hidden": hidden,
    }


def _note(task: Task) -> str:
    return task.role or ("" if task.trigger_rule == "all_success" else task.trigger_rule) or ""


def _arrow(tail: int, head: int, pairs: list[tuple[Node, Node]], graph: Graph, groups: dict[str, Group]) -> Arrow:
    labels = dict.fromkeys(filter(None, (node.spec.edge_labels.get(before.id) for before, node in pairs)))
    values = dict.fromkeys(
        value
        for before, node in pairs[:_MAX_VALUES]
        for value in (node.spec.inputs.get(before.id, ()) if graph.spec.code else _taken(node.spec, before.id, groups))
    )
    texts = [brief(value, _MAX_TEXT) for value in islice(values, _MAX_VALUES)]
    return {"tail": tail, "head": head, "label": brief(", ".join(labels), _MAX_TEXT), "values": texts}


def _taken(task: Task, producer: str, groups: dict[str, Group]) -> Iterator[str]:
    """For a task written in YAML."""
    for name, value in (*task.args.items(), *task.expand.items(), ("**", task.expand_kwargs)):
        reads = list(references(value))
        for item in [each for each in reads if isinstance(each, GroupItem)]:
            for group in enclosing(task, groups):
                reads += references(group.expand.get(item.name, group.expand_kwargs))
        yield from (input_name(name, each.path) for each in reads if isinstance(each, Output) and each.task == producer)
