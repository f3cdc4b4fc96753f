"""Task groups: they prefix ids, carry `default_args`, are ordered as one, and may be expanded as one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self, TypeVar

from kubedag.definitions import scope
from kubedag.definitions.arguments import NOTSET
from kubedag.definitions.dependencies import Linkable
from kubedag.definitions.expansion import Expansion
from kubedag.definitions.references import DerivedXComArg, resolve_all
from kubedag.exceptions import AirflowException, TaskAlreadyInTaskGroup

if TYPE_CHECKING:
    from kubedag.definitions.context import Context
    from kubedag.definitions.dag import DAG
    from kubedag.definitions.node import TaskNode

_T = TypeVar("_T", bound="TaskNode")


class TaskGroup(Linkable):
    """`with TaskGroup("name"):` holds the tasks that are made inside. A DAG's root group has no id."""

    expansion: Expansion | None = None

    def __init__(
        self,
        group_id: str | None,
        prefix_group_id: bool = True,
        parent_group: TaskGroup | None = None,
        dag: DAG | None = None,
        default_args: Mapping[str, Any] | None = None,
        tooltip: str = "",
        ui_color: str = "CornflowerBlue",
        ui_fgcolor: str = "#000",
        add_suffix_on_collision: bool = False,
        group_display_name: str = "",
        doc_md: str | None = None,
    ) -> None:
        self.prefix_group_id = prefix_group_id
        self.default_args = dict(default_args or {})
        self.tooltip = tooltip
        self.doc_md = doc_md
        self.ui_color = ui_color
        self.ui_fgcolor = ui_fgcolor
        self.group_display_name = group_display_name
        self.children: dict[str, TaskNode | TaskGroup] = {}
        self._before: list[Linkable] = []
        self.group_id: str | None = None
        self.parent_group: TaskGroup | None = None
        if group_id is None:
            if dag is None or hasattr(dag, "task_group"):
                raise AirflowException("A task group needs a group_id")
            self.dag: DAG = dag
            return
        if (parent := scope.group_for(dag, parent_group)) is None:
            raise AirflowException(f"Task group {group_id!r} can only be made inside a DAG")
        self.parent_group, self.dag = parent, parent.dag
        self.group_id = parent.child_id(parent.unused_id(group_id) if add_suffix_on_collision else group_id)
        self.dag.ids.claim(self.group_id)
        self.dag.task_group_dict[self.group_id] = parent.children[self.group_id] = self

    def __enter__(self) -> Self:
        scope.groups.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        scope.groups.pop()

    def __iter__(self) -> Iterator[TaskNode]:
        """Its tasks, at any depth."""
        for child in self.children.values():
            yield from child if isinstance(child, TaskGroup) else [child]

    iter_tasks = __iter__

    def __getitem__(self, label: str) -> TaskNode | TaskGroup:
        return self.children[self.child_id(label)]

    get_child_by_label = __getitem__

    def __repr__(self) -> str:
        return f"<TaskGroup: {self.group_id}>"

    @property
    def node_id(self) -> str | None:
        return self.group_id

    @property
    def inherited_default_args(self) -> dict[str, Any]:
        outer = self.parent_group.inherited_default_args if self.parent_group else self.dag.default_args
        return outer | self.default_args

    @property
    def expansion_path(self) -> list[Expansion]:
        outer = self.parent_group.expansion_path if self.parent_group else []
        return outer if self.expansion is None else [*outer, self.expansion]

    def child_id(self, label: str) -> str:
        return f"{self.group_id}.{label}" if self.group_id and self.prefix_group_id else label

    def unused_id(self, label: str) -> str:
        """The label, numbered as in `label__1` if a child with it would clash."""
        return self.dag.ids.unused(self.child_id(label)).removeprefix(self.child_id(""))

    def add(self, task: _T) -> _T:
        if task.task_group is self:
            return task
        if task.task_group is not None:
            raise TaskAlreadyInTaskGroup(f"Task {task.task_id!r} is already in {task.task_group!r}")
        self.dag.ids.claim(task.task_id)
        self.dag.task_dict[task.task_id] = self.children[task.task_id] = task
        task.task_group = self
        if scope.setup_blocks:
            scope.setup_blocks[-1].add_task(task)
        return task

    def has_task(self, task: TaskNode) -> bool:
        return any(task is each for each in self)

    @property
    def roots(self) -> list[TaskNode]:
        inside = {task.task_id for task in self}
        return [task for task in self if inside.isdisjoint(task.upstream_task_ids)]

    @property
    def leaves(self) -> list[TaskNode]:
        """Its last tasks, leaving out teardowns: what follows a group does not wait for its cleaning up."""
        inside = {task.task_id for task in self}
        if not inside:
            return [task for before in self._before for task in before.leaves]
        work = {task.task_id for task in self if not task.is_teardown}
        return [
            task
            for task in self
            if task.task_id in work and (inside if task.is_setup else work).isdisjoint(task.downstream_task_ids)
        ]

    def get_roots(self) -> Iterator[TaskNode]:
        return iter(self.roots)

    def get_leaves(self) -> Iterator[TaskNode]:
        return iter(self.leaves)

    def _follows(self, before: Linkable) -> None:
        self._before.append(before)


class MappedArgument(DerivedXComArg):
    """An argument of a mapped group, as the tasks inside get it: each instance resolves it to its own item."""

    def __init__(self, expansion: Expansion, name: str, default: Any = NOTSET) -> None:
        super().__init__(expansion.sources)
        self._expansion = expansion
        self._name = name
        self._default = default

    def resolve(self, context: Context) -> Any:
        arguments = self._expansion.arguments(context, context["ti"].position_in(self._expansion))
        if (value := arguments.get(self._name, self._default)) is NOTSET:
            raise TypeError(f"The mapped group's item has no argument {self._name!r}")
        return resolve_all(value, context)
