"""Tasks that decide which of the tasks after them are skipped."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from kubedag.definitions.arguments import as_list
from kubedag.definitions.context import Context, get_current_context
from kubedag.definitions.node import TaskNode
from kubedag.definitions.operator import BaseOperator
from kubedag.exceptions import AirflowException
from kubedag.logs import LoggingMixin

if TYPE_CHECKING:
    from kubedag.execution.task_instance import TaskInstance

Choice = str | Iterable[str] | None
_T = TypeVar("_T")


class SkipMixin(LoggingMixin):
    """Skips take effect when the task succeeds, and inside a mapped group only for its own index.

    One item never decides for the others, so a skip reaches only tasks that are inside all of the same expansions.
    """

    def skip(self, *args: Any, tasks: Iterable[Any] | None = None, **_: Any) -> None:
        """Airflow 3 calls it with (ti, tasks), and Airflow 2 with (dag_run, execution_date, tasks)."""
        given = args[:3][-1] if tasks is None else tasks
        ti = get_current_context()["ti"]
        path = ti.node.expansion_path
        nodes = (task for task in given if isinstance(task, TaskNode))
        ids = sorted(task.task_id for task in nodes if task.shared_depth(path) == len(path))
        if ti.node.is_mapped:
            self.log.warning("An expanded task skips no others. To decide for each item, expand a task group instead")
        self.log.info("Skipping %s", ", ".join(ids) or "nothing")
        ti.skipped.update(ids)

    def skip_all_except(self, ti: TaskInstance, branch_task_ids: Choice) -> None:
        """Skip the direct downstream tasks, but for those named and those that come after one that is named."""
        dag = ti.task.dag
        followed: set[str] = set()
        for name in as_list(branch_task_ids):
            if not isinstance(name, str):
                raise AirflowException(f"A branch must give a task id, a list of them or None, not {name!r}")
            if not (dag.has_task(name) or name in dag.task_group_dict):
                choices = ", ".join(sorted(ti.task.downstream_task_ids))
                raise AirflowException(f"The branch chose {name!r}, which is no task or group. Next are: {choices}")
            for task in (dag.task_dict.get(name) or dag.task_group_dict[name]).roots:
                followed |= {task.task_id, *task.get_flat_relative_ids()}
        self.skip(tasks=[task for task in ti.task.downstream_list if task.task_id not in followed])

    def skip_unless(self, context: Context, condition: _T, *, all_downstream: bool = True) -> _T:
        """A short circuit. Teardowns are spared, as they still have their setups to undo."""
        if not condition:
            task = context["ti"].task
            after = task.get_flat_relatives() if all_downstream else task.downstream_list
            self.skip(tasks=[each for each in after if not each.is_teardown])
        return condition


class BranchMixIn(SkipMixin):
    def do_branch(self, context: Context, branches_to_execute: Choice) -> Choice:
        chosen = branches_to_execute
        if isinstance(chosen, Iterable) and not isinstance(chosen, str | list | tuple | set):
            chosen = list(chosen)  # It is both followed and stored, and a generator can be read only once.
        self.skip_all_except(context["ti"], chosen)
        return chosen


class BaseBranchOperator(BaseOperator, BranchMixIn):
    def choose_branch(self, context: Context) -> Choice:
        """The ids of the tasks or groups to follow."""
        raise NotImplementedError(f"{self.task_type} does not define choose_branch()")

    def execute(self, context: Context) -> Any:
        return self.do_branch(context, self.choose_branch(context))
