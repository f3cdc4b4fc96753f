"""Waiting for a run of another DAG in the same namespace, or for some of its tasks."""

from collections.abc import Callable, Collection, Iterable
from datetime import datetime, timedelta
from typing import Any

from kubedag.definitions.arguments import as_list, as_moment
from kubedag.definitions.context import Context
from kubedag.definitions.states import DagRunState, TaskInstanceState
from kubedag.exceptions import AirflowException, AirflowSkipException
from kubedag.execution.waiting import TaskWaiting
from kubedag.operators.calling import determine_kwargs
from kubedag.operators.empty import EmptyOperator
from kubedag.sensors.base import BaseSensorOperator
from kubedag.wire import Awaited, is_settled


class ExternalTaskSensor(BaseSensorOperator):
    """Looks at the run with the same logical date, unless `execution_delta` or `execution_date_fn` gives others."""

    template_fields: Collection[str] = (
        *("external_dag_id", "external_task_id", "external_task_ids", "external_task_group_id"),
    )

    def __init__(
        self,
        *,
        external_dag_id: str,
        external_task_id: str | None = None,
        external_task_ids: Collection[str] | None = None,
        external_task_group_id: str | None = None,
        allowed_states: Iterable[str] | None = None,
        skipped_states: Iterable[str] | None = None,
        failed_states: Iterable[str] | None = None,
        execution_delta: timedelta | None = None,
        execution_date_fn: Callable[..., Any] | None = None,
        check_existence: bool = False,
        poll_interval: float | None = None,
        deferrable: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        targets = [each for each in (external_task_id, external_task_ids, external_task_group_id) if each]
        if len(targets) > 1:
            raise ValueError("Give only one of external_task_id, external_task_ids and external_task_group_id")
        if execution_delta is not None and execution_date_fn is not None:
            raise ValueError("Give execution_delta or execution_date_fn, not both")
        self.external_dag_id = external_dag_id
        self.external_task_id = external_task_id
        self.external_task_ids = external_task_ids
        self.external_task_group_id = external_task_group_id
        known = [state.value for state in (TaskInstanceState if targets else DagRunState)]
        self.allowed_states = _states(allowed_states, known) or ["success"]
        self.skipped_states = _states(skipped_states, known)
        self.failed_states = _states(failed_states, known)
        given = [*self.allowed_states, *self.skipped_states, *self.failed_states]
        if twice := sorted({state for state in given if given.count(state) > 1}):
            raise ValueError(f"{', '.join(twice)} is in more than one of allowed, skipped and failed states")
        self.execution_delta = execution_delta
        self.execution_date_fn = execution_date_fn
        self.check_existence = check_existence
        self.deferrable = deferrable
        if deferrable:
            self.mode = "reschedule"

    def poke(self, context: Context) -> bool:
        self._awaited = awaited = Awaited(
            dag_id=self.external_dag_id,
            dates=[as_moment(date).isoformat() for date in self._get_dttm_filter(context)],
            tasks=as_list(self.external_task_id or self.external_task_group_id or self.external_task_ids),
            allowed=self.allowed_states,
            decisive=[*self.failed_states, *self.skipped_states],
        )
        if not awaited["dates"]:
            return True
        tasks = f"{', '.join(awaited['tasks'])} in " if awaited["tasks"] else ""
        subject = f"{tasks}the DAG {self.external_dag_id} at {', '.join(awaited['dates'])}"
        self.log.info("Looking at %s", subject)
        sighting = context["ti"].look(awaited)
        if missing := sighting.get("missing"):
            if self.check_existence:
                raise AirflowException(missing)
            self.log.warning("%s", missing)
        seen = {state for each in sighting["states"] for state in each}
        if failed := seen.intersection(self.failed_states):
            raise (AirflowSkipException if self.soft_fail else AirflowException)(f"Found {min(failed)}: {subject}")
        if skipped := seen.intersection(self.skipped_states):
            raise AirflowSkipException(f"Found {min(skipped)}: {subject}")
        return bool(sighting["states"]) and is_settled(sighting["states"], allowed=self.allowed_states, decisive=())

    def _get_dttm_filter(self, context: Context) -> list[datetime]:
        """Under Airflow's name, as subclasses override it."""
        date = context["logical_date"]
        if self.execution_date_fn is None:
            return [date - self.execution_delta if self.execution_delta else date]
        offered = context.copy()
        for name in ("logical_date", "execution_date"):
            offered.pop(name, None)
        dates = self.execution_date_fn(date, **determine_kwargs(self.execution_date_fn, [date], offered))
        if dates is None:
            raise ValueError("execution_date_fn must give a datetime or a list of them, and gave None")
        return as_list(dates)

    def _knows_its_wait(self) -> bool:
        return type(self).poke is ExternalTaskSensor.poke

    def _wait(self, context: Context, deadline: float) -> None:
        raise TaskWaiting(deadline, self._awaited)


class ExternalTaskMarker(EmptyOperator):
    """An empty task. Clearing it does not reach into the other DAG."""

    template_fields: Collection[str] = ("external_dag_id", "external_task_id", "logical_date")

    def __init__(
        self,
        *,
        external_dag_id: str,
        external_task_id: str,
        logical_date: str | datetime | None = None,
        execution_date: str | datetime | None = None,
        recursion_depth: int = 10,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.external_dag_id = external_dag_id
        self.external_task_id = external_task_id
        self.logical_date = logical_date or execution_date
        self.recursion_depth = recursion_depth


def _states(given: Iterable[str] | None, known: list[str]) -> list[str]:
    states = list(dict.fromkeys(map(str, as_list(given))))
    if unknown := [state for state in states if state not in known]:
        raise ValueError(f"{unknown[0]!r} is not a state to wait for; choose from {', '.join(known)}")
    return states
