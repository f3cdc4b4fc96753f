"""`dag_run` in the context, and the records of task instances that it lists."""

from __future__ import annotations

import copy
import time
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn
from urllib.parse import quote

from kubedag import wire
from kubedag.channel import Channel
from kubedag.definitions.arguments import as_list
from kubedag.definitions.states import DagRunState, DagRunType, TaskInstanceState
from kubedag.exceptions import Unsupported
from kubedag.execution.other_runs import EarlierRun, as_pendulum, at_seconds
from kubedag.wire import RETURN_KEY, RunInfo

if TYPE_CHECKING:
    import uuid

    import jinja2
    import pendulum

    from kubedag.definitions.dag import DAG
    from kubedag.definitions.node import TaskNode
    from kubedag.execution.asset_events import AssetEvent
    from kubedag.execution.task_instance import TaskInstance
    from kubedag.templating.guard import Guard
    from kubedag.templating.outside import Outside

# A state that Airflow has no name for, such as waiting for upstream tasks, is None there.
STATES = {state.value: state for state in TaskInstanceState}


def _moment(seconds: float | None) -> pendulum.DateTime | None:
    return None if seconds is None else at_seconds(seconds)


class TaskInstanceKey(NamedTuple):
    dag_id: str
    task_id: str
    run_id: str
    try_number: int = 1
    map_index: int = -1


class InstanceRecord:
    """A task instance as others see it."""

    started: float | None = None
    ended: float | None = None
    hostname = ""
    """An instance knows only its own."""

    logical_date = execution_date = property(lambda self: self._run.logical_date)
    operator = property(lambda self: self.task.task_type)
    operator_name = property(lambda self: self.task.operator_name)
    task_display_name = property(lambda self: self.task.task_display_name or self.task_id)
    pool = property(lambda self: self.task.pool)
    pool_slots = property(lambda self: self.task.pool_slots)
    queue = property(lambda self: self.task.queue)
    executor_config = property(lambda self: self.task.executor_config)
    prev_attempted_tries = property(lambda self: self.try_number)

    def __init__(self, run: InstanceList, task_id: str, index: Sequence[int], state: str, tries: int) -> None:
        self._run = run
        self.dag_id = run.dag_id
        self.run_id = run.run_id
        self.task_id = task_id
        self.map_indexes = tuple(index)
        """One for each expansion that it is in, outermost first."""
        self.map_index = index[-1] if index else -1
        self.state = STATES.get(state)
        self.try_number = tries

    @cached_property
    def task(self) -> TaskNode:
        return self._run.dag.get_task(self.task_id)

    @cached_property
    def max_tries(self) -> int:
        return self.task.retries or 0

    @property
    def key(self) -> TaskInstanceKey:
        return TaskInstanceKey(self.dag_id, self.task_id, self.run_id, self.try_number, self.map_index)

    @property
    def log_url(self) -> str:
        """Its page in the UI, which also has the buttons that mark it."""
        query = [f"index={','.join(map(str, self.map_indexes))}"] if self.map_indexes else []
        query += [f"try={self.try_number}"] if self.try_number else []
        page = f"/tasks/{quote(self.task_id, safe='')}?{'&'.join(query)}".rstrip("?") if self.task_id else ""
        return self._run.link and self._run.link + page

    mark_success_url = log_url

    @property
    def id(self) -> uuid.UUID:
        import uuid

        name = f"{self.dag_id}/{self.run_id}/{self.task_id}/{self.map_indexes}/{self.try_number}"
        return uuid.uuid5(uuid.NAMESPACE_URL, name)

    @property
    def start_date(self) -> pendulum.DateTime | None:
        return _moment(self.started)

    @property
    def end_date(self) -> pendulum.DateTime | None:
        return _moment(self.ended)

    @property
    def duration(self) -> float | None:
        return None if self.started is None else (self.ended or time.time()) - self.started

    def current_state(self) -> TaskInstanceState | None:
        return self.state

    def xcom_pull(self, task_ids: str | Iterable[str] | None = None, *, key: str = RETURN_KEY, **options: Any) -> Any:
        """With no `task_ids`, its own."""
        if task_ids is None:
            return self._run.xcom_pull(self.task_id, key=key, **{"map_indexes": self.map_index, **options})
        return self._run.xcom_pull(task_ids, key=key, **options)

    def __repr__(self) -> str:
        return (
            f"<TaskInstance: {self.dag_id}.{self.task_id}{list(self.map_indexes) or ''} {self.run_id} [{self.state}]>"
        )


class InstanceList:
    """A run, as far as it can be asked about its task instances."""

    dag: DAG
    dag_id: str
    run_id: str
    link = ""
    """Its page in the UI."""

    def _instances(self, task_id: str | None) -> list[InstanceRecord]:
        raise NotImplementedError

    def xcom_pull(self, task_ids: str | Iterable[str], key: str = RETURN_KEY) -> Any:
        raise NotImplementedError

    def get_task_instances(self, state: str | Iterable[str | None] | None = None) -> list[InstanceRecord]:
        wanted = as_list(state)
        return [each for each in self._instances(None) if not wanted or each.state in wanted]

    def get_task_instance(self, task_id: str, *, map_index: int | Sequence[int] = -1) -> InstanceRecord | None:
        index = () if map_index == -1 else tuple(as_list(map_index))
        return next((each for each in self._instances(task_id) if each.map_indexes == index), None)


class DagRun(InstanceList):
    ti: TaskInstance
    """The instance through which this attempt reads XComs."""
    end_date = note = partition_key = triggering_user_name = None
    clear_number = 0

    def __init__(self, dag: DAG, run: RunInfo, channel: Channel) -> None:
        self.dag = dag
        self.dag_id = run["dag_id"]
        self.run_id = run["run_id"]
        self.link = run.get("link", "")
        self.run_type = DagRunType(run["run_type"])
        self.external_trigger = self.run_type == DagRunType.MANUAL
        self.conf = copy.deepcopy(run["conf"])
        self.state = DagRunState.RUNNING
        self.moment = datetime.fromisoformat(run["logical_date"]).astimezone(UTC)
        """The logical date, without the import that a pendulum date costs."""
        self.created = run["created"]
        self.ticks = run.get("ticks", (None, None))
        self.next_due = run.get("next_due")
        """The logical dates before and after its own on the schedule, as text."""
        self._interval = run.get("interval", (run["logical_date"], run["logical_date"]))
        self._events = run.get("events", [])
        self._earlier: dict[bool, EarlierRun | None] = {}
        self._inlet_events: dict[str, list[wire.AssetEvent]] = {}
        self.rendered: dict[str, tuple[jinja2.Environment, str]] = {}
        """The template behind each text that was rendered for a field that is not code."""
        self._given_conf = run["conf"]
        self._outside: tuple[int, Outside] | None = None
        self._channel = channel

    @cached_property
    def logical_date(self) -> pendulum.DateTime:
        return as_pendulum(self.moment)

    @cached_property
    def start_date(self) -> pendulum.DateTime:
        return as_pendulum(self.created)

    @cached_property
    def data_interval_start(self) -> pendulum.DateTime:
        return as_pendulum(self._interval[0])

    @cached_property
    def data_interval_end(self) -> pendulum.DateTime:
        return as_pendulum(self._interval[1])

    @property
    def run_after(self) -> pendulum.DateTime:
        """When it was due."""
        is_timed = self.run_type in (DagRunType.SCHEDULED, DagRunType.BACKFILL_JOB)
        return self.data_interval_end if is_timed else self.start_date

    @cached_property
    def consumed_asset_events(self) -> list[AssetEvent]:
        if not self._events:
            return []
        from kubedag.execution.asset_events import read_events

        return read_events(self._events, self.dag)

    execution_date = property(lambda self: self.logical_date)
    queued_at = property(lambda self: self.start_date)
    consumed_dataset_events = property(lambda self: self.consumed_asset_events)
    is_backfill = property(lambda self: self.run_type == DagRunType.BACKFILL_JOB)

    def get_previous_dagrun(self, state: str | None = None) -> EarlierRun | None:
        """The run with the latest logical date before this one's: of all, or of those that succeeded."""
        if state not in (None, DagRunState.SUCCESS):
            raise ValueError(f"get_previous_dagrun takes the state success or none, not {str(state)!r}")
        if (successful := state is not None) not in self._earlier:
            found = self._channel.previous(successful=successful)
            self._earlier[successful] = EarlierRun(self.dag_id, found) if found else None
        return self._earlier[successful]

    @staticmethod
    def find(*args: Any, **kwargs: Any) -> NoReturn:
        raise Unsupported(
            "DagRun.find queries Airflow's database, and kubedag has none: use dag_run.get_previous_dagrun(), "
            "an ExternalTaskSensor or an asset"
        )

    def events_of(self, asset: str) -> list[wire.AssetEvent]:
        if asset not in self._inlet_events:
            self._inlet_events[asset] = self._channel.events(asset)
        return self._inlet_events[asset]

    @property
    def has_input(self) -> bool:
        """False if `outside` is sure to hold only a name, which spares a plain task from looking."""
        return bool(self._given_conf or self._events) or not self.run_id.replace("-", "").isalnum()

    @property
    def outside(self) -> Outside:
        """What the attempt has seen so far that the DAG's author did not write."""
        fetched = len(self._earlier) + len(self._inlet_events)
        if self._outside is None or self._outside[0] != fetched:
            from kubedag.templating.outside import Outside

            others: list[Any] = [run.run_id for run in (self, *self._earlier.values()) if run]
            for event in chain(self._events, *self._inlet_events.values()):
                extra = event.get("extra", {})
                others += [event["source"]["run_id"]] if "source" in event else [extra]
            self._outside = fetched, Outside(self._given_conf, self.ti.node.params, others)
        return self._outside[1]

    @cached_property
    def guard(self) -> Guard:
        from kubedag.templating.guard import Guard

        return Guard()

    @property
    def guard_in_use(self) -> Guard | None:
        return vars(self).get("guard")

    def with_stand_ins(self, conf: dict[str, Any], stand_in: Callable[..., Any]) -> DagRun:
        """A twin in which everything that `outside` lists is replaced."""

        def of_run(run: Any) -> Any:
            if twin := copy.copy(run):
                twin.run_id = stand_in(run.run_id)
            return twin

        def of_event(event: Any) -> Any:
            if "source" in event:
                return event | {"source": event["source"] | {"run_id": stand_in(event["source"]["run_id"])}}
            return event | {"extra": stand_in(event.get("extra", {}), is_expected=True)}

        twin: DagRun = of_run(self)
        twin.conf = conf
        twin._earlier = {key: of_run(run) for key, run in self._earlier.items()}
        twin._events = list(map(of_event, self._events))
        twin._inlet_events = {asset: list(map(of_event, events)) for asset, events in self._inlet_events.items()}
        vars(twin).pop("consumed_asset_events", None)
        return twin

    def get_state(self) -> DagRunState:
        return self.state

    def get_dag(self) -> DAG:
        return self.dag

    def xcom_pull(self, task_ids: str | Iterable[str], key: str = RETURN_KEY, **options: Any) -> Any:
        return self.ti.xcom_pull(task_ids, key=key, **options)

    def _instances(self, task_id: str | None) -> list[InstanceRecord]:
        records = []
        for each in self._channel.states(task_id):
            record = InstanceRecord(self, each["task"], each["index"], each["state"], each["tries"])
            record.started, record.ended = each.get("started"), each.get("ended")
            records.append(record)
        return records

    def __repr__(self) -> str:
        return f"<DagRun: {self.dag_id} {self.run_id}>"
