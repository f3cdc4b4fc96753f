"""The `with` blocks that are open while a DAG file runs, which decide where a new task goes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kubedag.definitions.dag import DAG
    from kubedag.definitions.setup_teardown import SetupBlock
    from kubedag.definitions.task_group import TaskGroup

groups: list[TaskGroup] = []
"""Innermost last. `with dag:` opens the DAG's root group."""

setup_blocks: list[SetupBlock] = []
"""The open `with setup >> teardown:` blocks, innermost last."""

collectors: list[list[DAG]] = []
"""For each file that is being loaded, the DAGs that it has entered."""


def group_for(dag: DAG | None = None, group: TaskGroup | None = None) -> TaskGroup | None:
    """Where something built with these `dag` and `task_group` arguments belongs. None is outside any DAG."""
    if group is not None:
        return group
    if groups and (dag is None or groups[-1].dag is dag):
        return groups[-1]
    return None if dag is None else dag.task_group


def default_args_for(arguments: dict[str, Any]) -> dict[str, Any]:
    """The `default_args` that reach an operator built with these arguments: the DAG's, its groups', then its own."""
    group = group_for(arguments.get("dag"), arguments.get("task_group"))
    return {**(group.inherited_default_args if group else {}), **(arguments.get("default_args") or {})}
