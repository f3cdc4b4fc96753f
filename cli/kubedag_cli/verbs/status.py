"""`kubedag status`: a run's tasks and instances, with why each waits or failed."""

import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Final

from kubedag_cli.errors import Forbidden
from kubedag_cli.runs.finding import found_run
from kubedag_cli.runs.found import FoundRun, as_data, labelled, pages, waits
from kubedag_cli.runs.report import map_index
from kubedag_cli.target import Target
from kubedag_cli.terminal import (
    LOOKS,
    PHASE_STYLES,
    Cell,
    counts,
    in_utc,
    note,
    one_line,
    overall,
    paint,
    print_json,
    print_table,
)
from kubedag_controller.engine.instance import FINAL
from kubedag_controller.runs.reader import InstanceView, TaskView
from kubedag_controller.runs.summary import brief, duration, timestamp

_PER_TASK: Final = 8
_HEADINGS: Final = ("TASK", "STATE", "TRIES", "STARTED", "DURATION", "WHY")

_Tasks = dict[str, TaskView]


async def show_status(target: Target, name: str, *, everything: bool, local: bool, as_json: bool) -> None:
    async with found_run(name, target, local=local) as run:
        if as_json:
            tasks, instances = await _read(run, None)
            print_json(as_data(run) | {"tasks": [_instance_data(each, tasks) for each in instances]})
            return
        _print_heading(run)
        try:
            tasks, instances = await _read(run, None if everything else _PER_TASK)
        except Forbidden as error:
            _print_summary(run)
            note(f"\nThis is only the run's summary: {error}")
            return
    if tasks:
        print()
        print_table([[(heading, "bold") for heading in _HEADINGS], *_rows(tasks, instances, run)])


async def _read(run: FoundRun, per_task: int | None) -> tuple[_Tasks, list[InstanceView]]:
    if run.status.started_at is None:
        return {}, []
    reader = run.reader()
    tasks = {task["id"]: task for task in (await reader.outline())["tasks"]}
    instances: list[InstanceView] = []
    async for page in pages(reader, callbacks=True, per_task=per_task):
        for each in page:
            each["xcom"] = {}
        instances += page
    return tasks, instances


def _print_heading(run: FoundRun) -> None:
    status, identity = run.status, run.identity
    words = [paint(run.name, "bold"), paint(status.phase, PHASE_STYLES[status.phase]), status.progress, status.duration]
    print("  ".join(filter(None, words)))
    date = f", logical date {in_utc(identity['logical_date'])}" if identity["logical_date"] else ""
    for line in filter(None, [f"DAG {identity['dag']}{date}", status.message, *(f"late: {s}" for s in status.late)]):
        print(one_line(line))


def _print_summary(run: FoundRun) -> None:
    """What the DAGRun itself says, for those who may not read more."""
    errors = {failure.task: failure.message for failure in reversed(run.status.failures)}
    print()
    print_table([[task.id, _state(task.states), errors.get(task.id, "")] for task in run.status.tasks])


def _state(states: dict[str, int]) -> Cell:
    mark, style = LOOKS[overall(states)]
    return f"{mark} {counts(states)}", style


def _rows(tasks: _Tasks, instances: list[InstanceView], run: FoundRun) -> Iterator[list[Cell]]:
    def row(instance: InstanceView, indent: str = "") -> list[Cell]:
        started, ended = instance["started"], instance["ended"] or (None if run.abandoned else time.time())
        return [
            indent + labelled(instance),
            _state({instance["state"]: 1}),
            str(instance["tries"] or "-"),
            timestamp(started) if started else "-",
            duration(max(0, ended - started)) if started and ended else "-",
            brief(why(instance, tasks)),
        ]

    by_task = defaultdict(list)
    for instance in instances:
        by_task[None if instance["callback"] else instance["task"]].append(instance)
    for name, task in tasks.items():
        if (total := sum(task["states"].values())) == 1:
            yield from map(row, by_task[name])
            continue
        yield [name, _state(task["states"]), "", "", "", ""]
        yield from (row(instance, "  ") for instance in by_task[name])
        if (hidden := total - len(by_task[name])) > 0:
            yield [(f"  and {hidden:,} more (--all)", "dim"), "", "", "", "", ""]
    yield from map(row, by_task[None])


def why(instance: InstanceView, tasks: _Tasks) -> str:
    """Why an instance is in its state, where that is not plain."""
    state, due = instance["state"], instance["due"]
    upstream = [tasks[name] for name in tasks[instance["task"]]["after"]] if instance["task"] in tasks else []
    if instance["marked"]:
        return "marked by hand"
    if state == "up_for_retry" and due:
        return f"is retried at {timestamp(due)}: {instance['error']}"
    if state == "pending" and (unfinished := [task["id"] for task in upstream if task["states"].keys() - FINAL]):
        return _naming("waits for", unfinished)
    if instance["waiting"]:
        return waits(instance)
    if state == "up_for_reschedule" and due:
        return f"looks again at {timestamp(due)}"
    if state == "upstream_failed":
        return _naming("because of", [task["id"] for task in upstream if task["states"].keys() & {"failed", state}])
    return instance["error"] if state in ("failed", "skipped") else ""


def _naming(words: str, names: list[str]) -> str:
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return f"{words} {', '.join(names[:3])}{more}" if names else ""


def _instance_data(instance: InstanceView, tasks: _Tasks) -> dict[str, Any]:
    def times(started: float | None, ended: float | None) -> dict[str, Any]:
        seconds = round(ended - started, 3) if started and ended else None
        return {"started": started and timestamp(started), "ended": ended and timestamp(ended), "seconds": seconds}

    attempts = [
        {
            "try": each["try_number"],
            "worker": each["worker"],
            "outcome": each["outcome"],
            "error": each["error"] or None,
        }
        | times(each["started"], each["ended"])
        for each in instance["attempts"]
    ]
    return {
        "task": instance["task"],
        "map_index": map_index(instance),
        "state": instance["state"],
        "tries": instance["tries"],
        **times(instance["started"], instance["ended"]),
        "why": why(instance, tasks) or None,
        "attempts": attempts,
        **({"label": instance["label"]} if instance["label"] else {}),
        **({"callback": instance["title"]} if instance["callback"] else {}),
    }
