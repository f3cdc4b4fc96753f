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
        block = SetupBlock(self.roots)
        scope.setup_blocks.append(block)
        return block

    def __exit__(self, *_: object) -> None:
        block = scope.setup_blocks.pop()
        block.close()
        if scope.setup_blocks:
            link(scope.setup_blocks[-1].setups, block.setups)
            link(block.teardowns, scope.setup_blocks[-1].teardowns)


class SetupBlock:
    """What `with setup >> teardown as block` gives."""

    def __init__(self, given: list[TaskNode]) -> None:
        self.setups = [task for task in given if task.is_setup] or _nearest(given, upstream=True)
        self.teardowns = [task for task in given if task.is_teardown] or _nearest(given, upstream=False)
        self._inside: list[TaskNode] = []

    def add_task(self, task: Side) -> None:
        """Bring in a task that was made outside the block."""
        self._inside += _tasks(task)

    def close(self) -> None:
        """As in Airflow, only loose ends are tied: a task that already follows another does not get the setups too."""
        work = [task for task in self._inside if not (task.is_setup or task.is_teardown)]
        first = [task for task in work if not task.upstream_task_ids] or work[:1]
        last = [task for task in work if not task.downstream_task_ids] or work[-1:]
        link(self.setups, first)
        link(last, self.teardowns)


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


def _nearest(tasks: list[TaskNode], *, upstream: bool) -> list[TaskNode]:
    """The closest setups upstream, or the closest teardowns downstream."""
    seen = set(tasks)
    while tasks := [each for task in tasks for each in task.get_direct_relatives(upstream) if each not in seen]:
        if found := [task for task in tasks if (task.is_setup if upstream else task.is_teardown)]:
            return found
        seen.update(tasks := list(dict.fromkeys(tasks)))
    return []
