"""A task as a node of its DAG's graph: its id, group, edges and settings, whatever it does when it runs."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from kubedag.definitions import scope
from kubedag.definitions.arguments import unknown_arguments
from kubedag.definitions.params import ParamsDict
from kubedag.definitions.references import PlainXComArg, producers_in
from kubedag.definitions.settings import SETTINGS, TaskSettings, configure
from kubedag.definitions.setup_teardown import TaskHandle
from kubedag.exceptions import AirflowException
from kubedag.logs import LoggingMixin

if TYPE_CHECKING:
    from datetime import datetime

    from kubedag.definitions.context import Context
    from kubedag.definitions.dag import DAG
    from kubedag.definitions.expansion import Expansion
    from kubedag.definitions.operator import BaseOperator
    from kubedag.definitions.task_group import TaskGroup


class TaskNode(TaskSettings, TaskHandle, LoggingMixin):
    template_fields: Collection[str] = ()
    template_ext: Sequence[str] = ()

    task_group: TaskGroup | None = None
    expansion: Expansion | None = None
    unpacked: int | None = None
    """How many names its result is unpacked into."""
    is_setup = False
    is_teardown = False
    on_failure_fail_dagrun = False

    def __init__(
        self,
        *,
        task_id: str,
        dag: DAG | None = None,
        task_group: TaskGroup | None = None,
        default_args: Mapping[str, Any] | None = None,
        params: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> None:
        if unknown := settings.keys() - SETTINGS:
            raise unknown_arguments(f"{self.task_type} {task_id!r}", unknown, self._known_arguments())
        group = scope.group_for(dag, task_group)
        self.default_args = scope.default_args_for({"task_group": group, "default_args": default_args})
        configure(self, {name: value for name, value in self.default_args.items() if name in SETTINGS} | settings)
        self.own_params = ParamsDict(self.default_args.get("params"))
        self.own_params.update(params or {})
        self.task_id = task_id
        self.upstream_task_ids: set[str] = set()
        self.downstream_task_ids: set[str] = set()
        if group is not None:
            self.task_id = group.child_id(task_id)
            group.add(self)

    def operator_for_attempt(self, context: Context, position: int | None) -> BaseOperator:
        """An operator for one attempt alone, not yet rendered. `position` is the attempt's in its own expansion."""
        raise NotImplementedError

    def templated_values(self) -> list[Any]:
        """The arguments in which references and templates count."""
        raise NotImplementedError

    def wants_callback(self, event: str) -> bool:
        """Whether anything is to be done on this event, such as "failure", even if the task's own Pod is lost."""
        return bool(getattr(self, f"on_{event}_callback")) or self.wants_email(event)

    def wants_email(self, event: str) -> bool:
        return bool(self.email and {"failure": self.email_on_failure, "retry": self.email_on_retry}.get(event))

    def follow_references(self, value: Any) -> None:
        for producer in producers_in(value):
            producer._precede(self, None)

    def _known_arguments(self) -> Collection[str]:
        return SETTINGS

    def _precede(self, other: TaskNode, label: str | None) -> None:
        dag = self.get_dag() or other.get_dag()
        if dag is None:
            raise AirflowException(f"Tasks {self.task_id!r} and {other.task_id!r} cannot be ordered outside a DAG")
        for task in (self, other):
            task.dag = dag
        self.downstream_task_ids.add(other.task_id)
        other.upstream_task_ids.add(self.task_id)
        if label:
            dag.edge_info.setdefault(self.task_id, {})[other.task_id] = {"label": label}

    @property
    def dag(self) -> DAG:
        if self.task_group is None:
            raise AirflowException(f"Task {self.task_id!r} is in no DAG")
        return self.task_group.dag

    @dag.setter
    def dag(self, dag: DAG) -> None:
        if self.task_group is None:
            dag.add_task(self)
        elif self.task_group.dag is not dag:
            raise AirflowException(f"Task {self.task_id!r} is in DAG {self.dag_id!r}, so it cannot join {dag.dag_id!r}")

    def get_dag(self) -> DAG | None:
        return self.dag if self.has_dag() else None

    def has_dag(self) -> bool:
        return self.task_group is not None

    @property
    def dag_id(self) -> str:
        return self.dag.dag_id if self.has_dag() else f"adhoc_{self.owner}"

    @cached_property
    def params(self) -> ParamsDict:
        merged = ParamsDict(self.dag.params if self.has_dag() else None)
        merged.update(self.own_params)
        return merged

    # Defaults that are the DAG's, or that a file may add to in place.

    @cached_property
    def start_date(self) -> datetime | None:  # type: ignore[override]
        return self.dag.start_date if self.has_dag() else None

    @cached_property
    def end_date(self) -> datetime | None:  # type: ignore[override]
        return self.dag.end_date if self.has_dag() else None

    @cached_property
    def inlets(self) -> list[Any]:  # type: ignore[override]
        return []

    @cached_property
    def outlets(self) -> list[Any]:  # type: ignore[override]
        return []

    @cached_property
    def executor_config(self) -> Mapping[str, Any]:  # type: ignore[override]
        return {}

    @property
    def operator_class(self) -> type:
        return type(self)

    @property
    def task_type(self) -> str:
        return self.operator_class.__name__

    @property
    def operator_name(self) -> str:
        return getattr(self, "custom_operator_name", self.task_type)

    @property
    def node_id(self) -> str:
        return self.task_id

    @cached_property
    def label(self) -> str:
        """Its id within its group, unless it has a display name. Operators may keep a field of their own here."""
        prefix = self.task_group.child_id("") if self.task_group else ""
        return self.task_display_name or self.task_id.removeprefix(prefix)

    @property
    def output(self) -> PlainXComArg:
        """Its result, to pass to other tasks."""
        return PlainXComArg(self)

    @property
    def is_mapped(self) -> bool:
        return self.expansion is not None

    @property
    def expansion_path(self) -> list[Expansion]:
        """Those of its groups, outermost first, then its own. An instance's index has one entry for each."""
        outer = self.task_group.expansion_path if self.task_group else []
        return outer if self.expansion is None else [*outer, self.expansion]

    def shared_depth(self, expansions: Sequence[Expansion]) -> int:
        """How many of these it is inside too. If it is inside more, whoever is in these sees many of its instances."""
        return sum(mine is theirs for mine, theirs in zip(self.expansion_path, expansions, strict=False))

    @property
    def roots(self) -> list[TaskNode]:
        return [self]

    @property
    def upstream_list(self) -> list[TaskNode]:
        return self.get_direct_relatives(upstream=True)

    @property
    def downstream_list(self) -> list[TaskNode]:
        return self.get_direct_relatives(upstream=False)

    def get_direct_relative_ids(self, upstream: bool = False) -> set[str]:
        return self.upstream_task_ids if upstream else self.downstream_task_ids

    def get_direct_relatives(self, upstream: bool = False) -> list[TaskNode]:
        return [self.dag.task_dict[task_id] for task_id in sorted(self.get_direct_relative_ids(upstream))]

    def get_flat_relative_ids(self, *, upstream: bool = False) -> set[str]:
        return {task.task_id for task in self.iter_relatives(upstream)}

    def get_flat_relatives(self, upstream: bool = False) -> list[TaskNode]:
        return list(self.iter_relatives(upstream))

    def iter_relatives(self, upstream: bool) -> Iterator[TaskNode]:
        """Everything upstream, or everything downstream, nearest first."""
        seen: set[str] = set()
        found: list[TaskNode] = [self]
        for task in found:
            fresh = [each for each in task.get_direct_relatives(upstream) if each.task_id not in seen]
            seen.update(each.task_id for each in fresh)
            found += fresh
            yield from fresh

    def __repr__(self) -> str:
        return f"<Task({self.task_type}): {getattr(self, 'task_id', '')}>"
