"""`ti` in the context: the running attempt, as its own code sees it."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from kubedag.channel import Channel
from kubedag.definitions.context import Context
from kubedag.definitions.expansion import Expansion
from kubedag.definitions.node import TaskNode
from kubedag.exceptions import AirflowException
from kubedag.execution.context import build_context
from kubedag.execution.dag_run import DagRun, InstanceRecord, as_pendulum
from kubedag.execution.inputs import Inputs
from kubedag.execution.outputs import Outputs
from kubedag.execution.pulling import pull
from kubedag.execution.selection import ABSENT
from kubedag.logs import LoggingMixin
from kubedag.wire import RETURN_KEY, Assignment, RunInfo

if TYPE_CHECKING:
    import pendulum


class TaskInstance(InstanceRecord, LoggingMixin):
    log_url = ""
    is_mapped = property(lambda self: bool(self.map_indexes))
    logical_date = execution_date = property(lambda self: self.dag_run.logical_date)

    def __init__(self, node: TaskNode, run: RunInfo, assignment: Assignment, channel: Channel) -> None:
        self.dag_run = DagRun(node.dag, run, channel)
        self.dag_run.ti = self
        super().__init__(self.dag_run, node.task_id, assignment["index"], "running", assignment["try_number"])
        self.node = node
        """The task as the DAG holds it, shared by all attempts."""
        self.task = node
        """Once it is prepared, the attempt's own operator."""
        self.max_tries = node.retries or 0
        self.operator = node.task_type
        self.pool = node.pool
        self.queue = node.queue
        self.hostname = os.uname().nodename
        self.first_started = assignment["first_started"]
        self.ended: float | None = None
        self.inputs = Inputs(node, assignment, channel)
        self.outputs = Outputs(node, run, assignment, channel)
        self.skipped: set[str] = set()
        """The downstream tasks that it rules out."""

    @cached_property
    def start_date(self) -> pendulum.DateTime:
        return as_pendulum(datetime.fromtimestamp(self.first_started, UTC))

    @property
    def end_date(self) -> pendulum.DateTime | None:
        return None if self.ended is None else as_pendulum(datetime.fromtimestamp(self.ended, UTC))

    @property
    def duration(self) -> float:
        return (self.ended or time.time()) - self.first_started

    @cached_property
    def context(self) -> Context:
        return build_context(self)

    def get_template_context(self) -> Context:
        return self.context

    def get_dagrun(self) -> DagRun:
        return self.dag_run

    def position_in(self, expansion: Expansion) -> int:
        if expansion not in self.node.expansion_path:
            raise AirflowException(f"Task {self.task_id!r} is outside the mapped group whose argument it uses")
        return self.map_indexes[self.node.expansion_path.index(expansion)]

    def xcom_push(self, key: str, value: Any) -> None:
        """Store a value for other tasks. They can read it once this attempt has ended, however it ends."""
        self.outputs.push({key: value})

    def xcom_pull(  # type: ignore[override]
        self,
        task_ids: str | Iterable[str] | None = None,
        dag_id: str | None = None,
        key: str = RETURN_KEY,
        include_prior_dates: bool = False,
        *,
        map_indexes: int | Iterable[int] | None = None,
        default: Any = None,
        run_id: str | None = None,
    ) -> Any:
        """XComs of this run. One task with one value gives that value, and anything else a list."""
        beyond = {
            "dag_id": dag_id not in (None, self.dag_id),
            "run_id": run_id not in (None, self.run_id),
            "include_prior_dates": include_prior_dates,
        }
        if refused := [name for name, is_given in beyond.items() if is_given]:
            raise AirflowException(f"xcom_pull reads only its own run, so {' and '.join(refused)} is not supported")
        if task_ids is None:
            task_ids = self._holder_of(key)
        return pull(self._values, task_ids, key, map_indexes, default)

    def _holder_of(self, key: str) -> str:
        """With no task named, Airflow 3 looks at the task itself, and Airflow 2 at whichever pushed the key last."""
        others = self.node.iter_relatives(upstream=True) if self.node.dag.is_from_airflow_2 else ()
        ids = (task.task_id for tasks in ([self.node], others) for task in tasks)
        return next((task_id for task_id in ids if self._values(task_id, key, None)), self.task_id)

    def _values(self, task_id: str, key: str, map_index: int | None) -> list[Any]:
        is_own = task_id == self.task_id and map_index in (None, self.map_index)
        if is_own and (value := self.outputs.read_back(key)) is not ABSENT:
            return [value]
        return self.inputs.pull(task_id, key, map_index)
