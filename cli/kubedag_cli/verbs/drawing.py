"""An outline as lines for a terminal, Mermaid or DOT. Users' text appears only in labels, escaped."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Final

from rich.cells import cell_len

from kubedag_cli.terminal import LOOKS, clean, counts, one_line, overall, paint
from kubedag_controller.runs.reader import Outline, TaskView

# Past this, lines are harder to follow than names.
_MAX_LANES: Final = 24
_FILLS: Final = {"cyan": "#cfe8ff", "yellow": "#fff0b3", "dim": "#eeeeee", "red": "#ffd0cc", "green": "#cdeccd"}


def terminal(title: str, outline: Outline) -> Iterator[str]:
    """A line per task, with a lane from each task down to those that follow it, as in `git log --graph`."""
    tasks = _depth_first(outline["tasks"])
    pictures = list(_lanes(tasks))
    if crowded := any(len(picture) > 2 * _MAX_LANES for picture in pictures):
        pictures = ["●"] * len(tasks)
    width = max(map(len, pictures), default=0)
    name_width = max((cell_len(one_line(_name(task))) for task in tasks), default=0)
    yield paint(one_line(title), "bold")
    for task, picture in zip(tasks, pictures, strict=True):
        mark, style = LOOKS[overall(task["states"])] if task["states"] else ("", "")
        labels, name = task["edge_labels"], one_line(_name(task))
        edges = [f"{e} ({labels[e]})" if e in labels else e for e in task["after"] if crowded or e in labels]
        parts = [
            picture.ljust(width).replace("●", paint("●", style)),
            name + " " * (name_width - cell_len(name)),
            paint(f"{mark} {counts(task['states'])}", style) if mark else "",
            paint(one_line(f"← {', '.join(edges)}"), "dim") if edges else "",
        ]
        yield "  ".join(filter(None, parts)).rstrip()


def _depth_first(tasks: list[TaskView]) -> list[TaskView]:
    """Finishing a branch before starting the next keeps the lanes few."""
    followers = defaultdict(list)
    for task in tasks:
        for before in task["after"]:
            followers[before].append(task)
    awaited = {task["id"]: len(task["after"]) for task in tasks}
    ordered, stack = [], [task for task in reversed(tasks) if not task["after"]]
    while stack:
        ordered.append(task := stack.pop())
        for follower in reversed(followers[task["id"]]):
            awaited[follower["id"]] -= 1
            if not awaited[follower["id"]]:
                stack.append(follower)
    return ordered


def _lanes(tasks: list[TaskView]) -> Iterator[str]:
    undrawn = Counter(before for task in tasks for before in task["after"])
    lanes: dict[int, str] = {}
    previous = None
    for task in tasks:
        undrawn.subtract(task["after"])
        joined = [column for column, source in lanes.items() if source in task["after"]]
        ending = [column for column in joined if not undrawn[lanes[column]]]
        # Right under an unrelated task, it would seem to follow that one, unless a line leads to it from the side.
        free = (n for n in range(len(lanes) + 2) if n not in lanes and (joined or n != previous))
        own = previous = min(ending) if ending else next(free)
        left, right = min([own, *joined]), max([own, *joined])
        picture = ""
        for column in range(max([own, *lanes]) + 1):
            if column == own:
                picture += "●"
            elif column in joined:
                shapes = "╰┴╯" if column in ending else "├┼┤"
                picture += shapes[0 if column == left else 2 if column == right else 1]
            else:
                picture += "│" if column in lanes else "─" if left < column < right else " "
            picture += "─" if left <= column < right else " "
        yield picture.rstrip()
        lanes = {column: source for column, source in lanes.items() if column not in ending}
        if undrawn[task["id"]]:
            lanes[own] = task["id"]


def mermaid(title: str, outline: Outline) -> Iterator[str]:
    def quoted(*lines: str) -> str:
        escaped = (re.sub(r"[^\w .,-]|(?<![^\W_])_", lambda m: f"#{ord(m[0])};", one_line(line)) for line in lines)
        return f'"{"<br>".join(escaped) or " "}"'

    def node(key: str, task: TaskView) -> str:
        state = f":::{overall(task['states'])}" if task["states"] else ""
        return f"{key}[{quoted(*_label(task))}]{state}"

    yield "flowchart LR"
    yield from _nested(outline, node, lambda key, name: f"subgraph {key}[{quoted(name)}]", "end")
    for before, after, label in _edges(outline):
        yield f"  {before} -->{f'|{quoted(label)}|' if label else ''} {after}"
    for state in dict.fromkeys(overall(task["states"]) for task in outline["tasks"] if task["states"]):
        yield f"  classDef {state} fill:{_FILLS[LOOKS[state][1]]},color:#000"


def dot(title: str, outline: Outline) -> Iterator[str]:
    def quoted(*lines: str) -> str:
        text = clean("\n".join(lines)).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
        return '"' + text.replace("\n", "\\n") + '"'

    def node(key: str, task: TaskView) -> str:
        fill = f', fillcolor="{_FILLS[LOOKS[overall(task["states"])][1]]}"' if task["states"] else ""
        return f"{key} [label={quoted(*_label(task))}{fill}]"

    yield f"digraph {quoted(title)} {{"
    yield "  rankdir=LR"
    yield '  node [shape=box, style="rounded,filled", fillcolor=white]'
    yield from _nested(outline, node, lambda key, name: f"subgraph cluster_{key} {{ label={quoted(name)}", "}")
    for before, after, label in _edges(outline):
        yield f"  {before} -> {after}{f' [label={quoted(label)}]' if label else ''}"
    yield "}"


def _name(task: TaskView) -> str:
    return task["id"] + "[]" * task["depth"]


def _label(task: TaskView) -> list[str]:
    return [_name(task), counts(task["states"])] if task["states"] else [_name(task)]


def _nested(
    outline: Outline, node: Callable[[str, TaskView], str], opening: Callable[[str, str], str], closing: str
) -> Iterator[str]:
    def inside(group: str | None, indent: str) -> Iterator[str]:
        for number, task in enumerate(outline["tasks"]):
            if task["group"] == group:
                yield indent + node(f"t{number}", task)
        for number, inner in enumerate(outline["groups"]):
            if inner["group"] == group:
                yield indent + opening(f"g{number}", inner["id"])
                yield from inside(inner["id"], f"{indent}  ")
                yield indent + closing

    return inside(None, "  ")


def _edges(outline: Outline) -> Iterator[tuple[str, str, str | None]]:
    keys = {task["id"]: f"t{number}" for number, task in enumerate(outline["tasks"])}
    for task in outline["tasks"]:
        for before in task["after"]:
            yield keys[before], keys[task["id"]], task["edge_labels"].get(before)


FORMATS: Final = {"terminal": terminal, "mermaid": mermaid, "dot": dot}
