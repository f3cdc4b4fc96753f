"""`ti` in the context: the running attempt, as its own code sees it."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, cast

from kubedag.channel import Channel
from kubedag.definitions.context import Context
from kubedag.definitions.dialect import VERSION_VARIABLE
from kubedag.definitions.expansion import Expansion
from kubedag.definitions.node import TaskNode
from kubedag.definitions.states import TaskInstanceState
from kubedag.exceptions import AirflowException, Unsupported
from kubedag.execution.context import build_context
from kubedag.execution.dag_run import DagRun, InstanceRecord
from kubedag.execution.inputs import Inputs
from kubedag.execution.outputs import Outputs
from kubedag.execution.pulling import pull
from kubedag.execution.selection import ABSENT
from kubedag.logs import LoggingMixin
from kubedag.wire import RETURN_KEY, AssetUpdate, Assignment, Awaited, RunInfo, RunQuery, Sighting

if TYPE_CHECKING:
    import jinja2

    from kubedag.definitions.operator import BaseOperator
    from kubedag.execution.other_runs import EarlierRun
    from kubedag.execution.outlets import OutletEvents


class TaskInstance(InstanceRecord, LoggingMixin):
    is_mapped = property(lambda self: bool(self.map_indexes))
    test_mode = False

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        if kwargs or 0 < len(args) < 4:  # Airflow's forms. A copy passes nothing.
            raise Unsupported(
                "TaskInstance(task, ...) is a row of Airflow's database, and kubedag has none: "
                "use dag_run.get_task_instance(task_id) in a task, and dag.test() in a test"
            )
        return super().__new__(cls)

    def __init__(self, node: TaskNode, run: RunInfo, assignment: Assignment, channel: Channel) -> None:
        self.dag_run = DagRun(node.dag, run, channel)
        self.dag_run.ti = self
        super().__init__(self.dag_run, node.task_id, assignment["index"], "running", assignment["try_number"])
        self.node = node
        """The task as the DAG holds it, shared by all attempts."""
        self.task = node
        """Once it is prepared, the attempt's own operator."""
        self.max_tries = assignment.get("tries_before", 0) + (node.retries or 0)
        self.hostname = os.uname().nodename
        self.started = self.first_started = assignment["first_started"]
        self.reschedules = assignment.get("reschedules", 0)
        self.inputs = Inputs(node, assignment, channel)
        self.outputs = Outputs(node, run, assignment, channel)
        self.skipped: set[str] = set()
        """The downstream tasks that it rules out."""
        self.channel = channel
        self.memo: dict[str, Any] = assignment.get("memo") or {}
        """What this try's last attempt left when it began to wait."""
        self.rendered_map_index = str(self.map_index) if self.map_indexes else None
        """Its label from `map_index_template` once the task has ended, and until then its index."""
        self.pushed_keys: set[str] = set()
        self.triggered = 0
        """How many runs of other DAGs the attempt has named."""

    @cached_property
    def outlet_events(self) -> OutletEvents:
        from kubedag.execution.outlets import OutletEvents

        return OutletEvents(self.node.outlets)

    def asset_updates(self) -> list[AssetUpdate]:
        return self.outlet_events.updates() if self.node.outlets or "outlet_events" in vars(self) else []

    def look(self, awaited: Awaited) -> Sighting:
        query = RunQuery(dag_id=awaited["dag_id"], tasks=awaited["tasks"])
        if "dates" in awaited:
            query["dates"] = awaited["dates"]
        if "run_ids" in awaited:
            query["run_ids"] = awaited["run_ids"]
        return self.channel.look(query)

    def get_previous_dagrun(self, state: str | None = None) -> EarlierRun | None:
        return self.dag_run.get_previous_dagrun(state)

    @cached_property
    def context(self) -> Context:
        return build_context(self)

    def get_template_context(self) -> Context:
        return self.context

    def own_operator(self) -> BaseOperator:
        """The operator that this attempt alone may change."""
        if self.task is self.node:
            position = self.map_index if self.node.is_mapped else None
            self.task = self.context["task"] = self.node.operator_for_attempt(self.context, position)
        return cast("BaseOperator", self.task)

    def render_templates(
        self, context: Context | None = None, jinja_env: jinja2.Environment | None = None
    ) -> BaseOperator:
        """Render the operator's fields as they are now. An attempt does so before `execute`."""
        operator = self.own_operator()
        operator.render_template_fields(context or self.context, jinja_env)
        return operator

    def is_eligible_to_retry(self) -> bool:
        return self.try_number <= self.max_tries

    def get_dagrun(self) -> DagRun:
        return self.dag_run

    def get_task_states(
        self,
        dag_id: str,
        map_index: int | None = None,
        task_ids: Collection[str] | None = None,
        task_group_id: str | None = None,
        *,
        run_ids: Collection[str] | None = None,
    ) -> dict[str, dict[str, TaskInstanceState | None]]:
        """Under this run's id, the state of each instance, named as in `load` or `load_2`."""
        _refuse_other_runs("get_task_states", dag_id=dag_id != self.dag_id, run_ids={*(run_ids or ())} != {self.run_id})
        wanted = {*(task_ids or ())}
        if task_group_id:
            wanted.update(task.task_id for task in self.node.dag.task_group_dict[task_group_id])
        states = {
            "_".join(map(str, (each.task_id, *each.map_indexes))): each.state
            for each in self.dag_run.get_task_instances()
            if (each.task_id in wanted or not (task_ids or task_group_id)) and map_index in (None, each.map_index)
        }
        return {self.run_id: states} if states else {}

    def get_ti_count(self, *args: Any, states: Collection[str] | None = None, **kwargs: Any) -> int:
        """How many of the instances that `get_task_states` gives are in one of `states`."""
        found = self.get_task_states(*args, **kwargs).get(self.run_id, {})
        return sum(not states or (state or "null") in states for state in found.values())

    def position_in(self, expansion: Expansion) -> int:
        if expansion not in self.node.expansion_path:
            raise AirflowException(f"Task {self.task_id!r} is outside the mapped group whose argument it uses")
        return self.map_indexes[self.node.expansion_path.index(expansion)]

    def xcom_push(self, key: str, value: Any, execution_date: object = None) -> None:
        """Store a value for other tasks. They can read it once this attempt has ended, however it ends."""
        self.outputs.push({key: value})
        self.pushed_keys.add(key)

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
        _refuse_other_runs(
            "xcom_pull",
            dag_id=dag_id not in (None, self.dag_id),
            run_id=run_id not in (None, self.run_id),
            include_prior_dates=include_prior_dates,
        )
        if not isinstance(key, str):
            raise TypeError(f"xcom_pull needs the name of an XCom as its key, not {key!r}")
        if task_ids is None:
            task_ids = self._holder_of(key)
        return pull(self._values, task_ids, key, map_indexes, default, dag=self.node.dag)

    def _holder_of(self, key: str) -> str:
        """With no task named, Airflow 3 looks at the task itself, and Airflow 2 at whichever pushed the key last."""
        dialect = self.node.dag.dialect
        others = self.node.iter_relatives(upstream=True) if dialect.is_airflow_2 else ()
        ids = (task.task_id for tasks in ([self.node], others) for task in tasks)
        holder = next((task_id for task_id in ids if self._values(task_id, key, None)), None)
        if holder is None and dialect.is_in_doubt:
            self.log.warning(
                "xcom_pull names no task, so as on Airflow 3 it looked only at this one, which has no %r. "
                "Give task_ids, or set %s=2 if the file was written for Airflow 2",
                key,
                VERSION_VARIABLE,
            )
        return holder or self.task_id

    def _values(self, task_id: str, key: str, map_index: int | None) -> list[Any]:
        is_own = task_id == self.task_id and map_index in (None, self.map_index)
        if is_own and (value := self.outputs.read_back(key)) is not ABSENT:
            return [value]
        return self.inputs.pull(task_id, key, map_index)


def _refuse_other_runs(method: str, **reaches_beyond: bool) -> None:
    if refused := [name for name, does in reaches_beyond.items() if does]:
        raise Unsupported(
            f"{method} reads only its own run, so {' and '.join(refused)} is not supported: "
            "keep what runs share in your own storage"
        )
