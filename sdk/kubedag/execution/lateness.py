"""The callbacks of a run that is late: `sla_miss_callback`, and those of deadlines."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from kubedag.definitions.arguments import as_list
from kubedag.definitions.states import TaskInstanceState
from kubedag.exceptions import AirflowException
from kubedag.execution.other_runs import at_seconds
from kubedag.execution.task_instance import TaskInstance


@dataclass
class SlaMiss:
    task_id: str
    dag_id: str
    execution_date: datetime
    timestamp: datetime
    description: str | None
    email_sent: bool = False
    notification_sent: bool = False


def sla_calls(ti: TaskInstance, late_task: str) -> list[Callable[[], object]]:
    """With Airflow 2's arguments: dag, task_list, blocking_task_list, slas and blocking_tis."""
    dag, date = ti.node.dag, ti.dag_run.logical_date
    miss = SlaMiss(late_task, dag.dag_id, date, at_seconds(time.time()), ti.context["reason"])
    blocking = [each for each in ti.dag_run.get_task_instances() if each.state != TaskInstanceState.SUCCESS]
    late_list = f"{late_task} on {date.isoformat()}"
    blocking_list = "\n".join(f"{each.task_id} on {date.isoformat()}" for each in blocking)
    callbacks = as_list(dag.sla_miss_callback)
    return [partial(callback, dag, late_list, blocking_list, [miss], blocking) for callback in callbacks]


def deadline_calls(ti: TaskInstance, position: str) -> list[Callable[[], object]]:
    dag = ti.node.dag
    if int(position) >= len(dag.deadlines):
        raise AirflowException(f"The DAG {dag.dag_id!r} has fewer deadlines here than it had when it was compiled")
    return [partial(dag.deadlines[int(position)].call, ti.context)]
