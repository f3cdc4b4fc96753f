"""From a DAG as it was written to one that can run: checked, with every edge and setting spelt out per task."""

import graphlib
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from kubedag_controller.resources.dag import MAX_ASSET, MAX_ID, DagSpec, Group, Task, TaskOptions
from kubedag_controller.resources.params import misfits
from kubedag_controller.resources.pod import PodOptions
from kubedag_controller.resources.problems import MAX_DEPTH, MAX_PROBLEMS, Invalid, did_you_mean, parse
from kubedag_controller.resources.references import (
    GroupItem,
    Output,
    ParamValue,
    Source,
    leaves,
    producers,
    references,
    sources,
)
from kubedag_controller.resources.task_checks import body_problems, shape_problems, spelling_problems
from kubedag_controller.schedule import asset_names
from kubedag_controller.schedule import check as check_scheduling

# Pod options are layered rather than replaced, which the Pod builder does.
_INHERITED = TaskOptions.model_fields.keys() - PodOptions.model_fields.keys()


def read_dag(resource: dict[str, Any]) -> DagSpec:
    """The resolved spec of a DAG resource."""
    spec = parse(DagSpec, resource.get("spec", {}))
    if spec.dag_id is None and len(resource["metadata"]["name"]) > MAX_ID:
        raise Invalid(f"metadata.name is also the DAG's id, so shorten it to {MAX_ID} characters or set spec.dagId")
    return resolve(spec)


def resolve(spec: DagSpec) -> DagSpec:
    """The spec with `after` naming each task's direct upstream tasks, and with its defaults filled in."""
    check_scheduling(spec)
    outline = _Outline(spec)
    for check in (outline.id_problems, outline.link_problems):
        if problems := list(islice(check(), MAX_PROBLEMS)):
            raise Invalid(*problems)
    upstream = outline.upstream()
    _refuse_cycles({task.id: [*upstream[task.id], *outline.awaited(task)] for task in spec.tasks}, "tasks")
    tasks = [task.model_copy(update=_inherited(spec, task) | {"after": upstream[task.id]}) for task in spec.tasks]
    return spec.model_copy(update={"tasks": tasks})


def enclosing(item: Task | Group, groups: dict[str, Group]) -> list[Group]:
    """The groups around an item, outermost first."""
    around: list[Group] = []
    while item.group is not None:
        around.append(item := groups[item.group])
    return around[::-1]


def _inherited(spec: DagSpec, task: Task) -> dict[str, Any]:
    if spec.defaults is None:
        return {}
    return {name: getattr(spec.defaults, name) for name in _INHERITED if getattr(task, name) is None}


def _refuse_cycles(edges: dict[str, list[str]], what: str) -> None:
    try:
        graphlib.TopologicalSorter(edges).prepare()
    except graphlib.CycleError as error:
        raise Invalid(f"the {what} form a cycle: {' -> '.join(error.args[1])}") from None


class _Outline:
    def __init__(self, spec: DagSpec) -> None:
        self.spec = spec
        self.compiled = spec.code is not None
        self.tasks = {task.id: task for task in spec.tasks}
        self.groups = {group.id: group for group in spec.groups}
        self.items: list[Task | Group] = [*spec.tasks, *spec.groups]

    def id_problems(self) -> Iterator[str]:
        if self.spec.dag_id is not None:
            yield from (f"spec.dagId: {problem}" for problem in spelling_problems(self.spec.dag_id))
        for what, names in (("id", [i.id for i in self.items]), ("param", [p.name for p in self.spec.params])):
            yield from (f"the {what} {name!r} is used twice" for name, count in Counter(names).items() if count > 1)
        for item in self.items:
            if item.group is not None and item.group not in self.groups:
                yield f"{_title(item)}: there is no group {item.group!r}{did_you_mean(item.group, self.groups)}"
        _refuse_cycles({group.id: [group.group] for group in self.spec.groups if group.group}, "groups")

    def link_problems(self) -> Iterator[str]:
        for group in (each for each in self.spec.groups if len(enclosing(each, self.groups)) >= MAX_DEPTH):
            raise Invalid(f"{_title(group)} is nested more than {MAX_DEPTH} deep")
        for item in self.items:
            try:
                problems = list(islice(self._item_problems(item), MAX_PROBLEMS))
            except Invalid as error:
                problems = list(error.problems)
            yield from (f"{_title(item)}: {problem}" for problem in problems)
        filled = {group.id for task in self.spec.tasks for group in enclosing(task, self.groups)}
        for name in self.groups:
            # What comes after an empty group would wait for nothing.
            if name not in filled and not self.compiled:
                yield f"group {name!r} has no tasks: give each of them `group: {name}`"
        # A null default that does not fit is how Airflow DAGs ask every run for a value.
        yield from misfits((param, param.default) for param in self.spec.params if param.default is not None)
        if self.spec.code:
            yield from self.spec.code.problems()
        yield from self.spec.requirement_problems()
        outlets = (asset for task in self.spec.tasks for asset in task.outlets)
        for asset in sorted({*asset_names(self.spec), *self.spec.asset_names.values(), *outlets}):
            if len(asset) > MAX_ASSET:
                yield f"the asset {asset[:60]!r}... is longer than {MAX_ASSET:,} characters"

    def _item_problems(self, item: Task | Group) -> Iterator[str]:
        yield from shape_problems(item)
        if isinstance(item, Task) and not self.compiled:
            # Another image may hold a newer Python than this one, with syntax that is unknown here.
            own_image = item.image or (self.spec.defaults and self.spec.defaults.image)
            yield from body_problems(item, parse_python=not own_image)
        for name in item.after:
            if name not in self.tasks and (self.compiled or name not in self.groups):
                hint = did_you_mean(name, {*self.tasks, *self.groups} - {name})
                yield f"there is no task {name!r} to run after{hint}"
        reads = self._reads(item)
        for name in producers(reads):
            if name not in self.tasks:
                yield f"there is no task {name!r} to take a value from{did_you_mean(name, self.tasks)}"
            elif (container := self.tasks[name].container) and not container.xcom:
                yield f"task {name!r} has no value to take: give its container `xcom: true`"
        for read in reads:
            if isinstance(read, ParamValue) and read.name not in (known := [p.name for p in self.spec.params]):
                yield f"there is no param {read.name!r}{did_you_mean(read.name, known)}"
            if isinstance(read, GroupItem) and not any(
                read.name in group.expand or group.expand_kwargs is not None for group in enclosing(item, self.groups)
            ):
                yield f"no group around it expands {read.name!r}"

    def _reads(self, item: Task | Group) -> list[Source]:
        found = list(leaves(sources(item, compiled=self.compiled)))
        if not self.compiled:
            arguments = item.args if isinstance(item, Task) else {}
            found += references([*arguments.values(), *item.expand.values(), item.expand_kwargs])
        return found

    def awaited(self, task: Task) -> list[str]:
        """The tasks that decide how many instances this one has."""
        scopes: list[Task | Group] = [*enclosing(task, self.groups), task]
        return [name for scope in scopes for name in producers(sources(scope, compiled=self.compiled))]

    def upstream(self) -> dict[str, list[str]]:
        if self.compiled:
            return {task.id: list(dict.fromkeys(task.after)) for task in self.spec.tasks}
        named = {
            item.id: [*item.after, *(read.task for read in self._reads(item) if isinstance(read, Output))]
            for item in self.items
        }
        edges: dict[str, dict[str, None]] = {}
        members: dict[str, list[str]] = {group: [] for group in self.groups}
        for task in self.spec.tasks:
            edges[task.id] = dict.fromkeys(name for name in named[task.id] if name in self.tasks)
            for group in enclosing(task, self.groups):
                members[group.id].append(task.id)

        def firsts(name: str) -> list[str]:
            inside = set(members.get(name, ()))
            return [task for task in members[name] if inside.isdisjoint(edges[task])] if name in members else [name]

        def lasts(name: str) -> list[str]:
            work = [task for task in members.get(name, ()) if self.tasks[task].role != "teardown"]
            followed = {before for task in work for before in edges[task]}
            return [task for task in work if task not in followed] if name in members else [name]

        # Inner edges go first, since they decide where the groups around them begin and end.
        for item in sorted(self.items, key=lambda item: -len(enclosing(item, self.groups))):
            before = dict.fromkeys(task for name in named[item.id] for task in lasts(name))
            for first in firsts(item.id):
                edges[first] |= before
        return {task: list(before) for task, before in edges.items()}


def _title(item: Task | Group) -> str:
    return f"{type(item).__name__.lower()} {item.id!r}"
