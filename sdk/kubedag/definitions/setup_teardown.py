"""Marking tasks as setups and teardowns, and the `with` block that puts other tasks between them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from kubedag.definitions import scope
from kubedag.definitions.dependencies import Linkable, Side, link, members
from kubedag.definitions.states import TriggerRule
from kubedag.exceptions import AirflowException

if TYPE_CHECKING:
    from kubedag.definitions.node import TaskNode


class TaskHandle(Linkable):
    """An operator, or something that stands for operators, such as a task's result."""

    def as_setup(self) -> Self:
        _mark_setups(self)
        return self

    def as_teardown(self, *, setups: Side = (), on_failure_fail_dagrun: bool | None = None) -> Self:
        for task in self.roots:
            if task.is_setup:
                raise ValueError(f"Task {task.task_id!r} is a setup, so it cannot be a teardown too")
            task.is_teardown = True
            task.trigger_rule = TriggerRule.ALL_DONE_SETUP_SUCCESS
            if on_failure_fail_dagrun is not None:
                task.on_failure_fail_dagrun = on_failure_fail_dagrun
        _mark_setups(setups)
        link(setups, self)
        return self

    def __enter__(self) -> SetupBlock:
        for task in self.roots:
            if not (task.is_setup or task.is_teardown):
                raise AirflowException(f"Task {task.task_id!r} is no setup or teardown, so it cannot open a with block")
        scope.setup_blocks.append([])
        return SetupBlock(scope.setup_blocks[-1])

    def __exit__(self, *_: object) -> None:
        inside = scope.setup_blocks.pop()
        given = self.roots
        setups = [task for each in given for task in (each, *each.upstream_list) if task.is_setup]
        teardowns = [task for each in given for task in (each, *each.downstream_list) if task.is_teardown]
        ids = {task.task_id for task in inside}
        link(setups, [task for task in inside if ids.isdisjoint(task.upstream_task_ids)])
        link([task for task in inside if ids.isdisjoint(task.downstream_task_ids)], teardowns)


class SetupBlock:
    """What `with setup >> teardown as block` gives."""

    def __init__(self, inside: list[TaskNode]) -> None:
        self._inside = inside

    def add_task(self, task: Side) -> None:
        """Bring in a task that was made outside the block."""
        self._inside += _tasks(task)


class ContextWrapper(TaskHandle):
    """Lets several setups or teardowns open one block: `with setup >> context_wrapper([first, second]):`."""

    def __init__(self, tasks: Side) -> None:
        self._tasks = _tasks(tasks)

    @property
    def roots(self) -> list[TaskNode]:
        return self._tasks


context_wrapper = ContextWrapper


def _tasks(side: Side) -> list[TaskNode]:
    return [task for member in members(side) for task in member.roots]


def _mark_setups(side: Side) -> None:
    for task in _tasks(side):
        if task.is_teardown:
            raise ValueError(f"Task {task.task_id!r} is a teardown, so it cannot be a setup too")
        task.is_setup = True
