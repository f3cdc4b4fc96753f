"""Airflow's enumerations. Each member equals its text, so DAG files may use either."""

from enum import StrEnum, auto


class TriggerRule(StrEnum):
    ALL_SUCCESS = auto()
    ALL_FAILED = auto()
    ALL_DONE = auto()
    ALL_DONE_MIN_ONE_SUCCESS = auto()
    ALL_DONE_SETUP_SUCCESS = auto()
    ALL_SKIPPED = auto()
    ONE_SUCCESS = auto()
    ONE_FAILED = auto()
    ONE_DONE = auto()
    NONE_FAILED = auto()
    NONE_FAILED_MIN_ONE_SUCCESS = auto()
    NONE_SKIPPED = auto()
    ALWAYS = auto()
    NONE_FAILED_OR_SKIPPED = NONE_FAILED_MIN_ONE_SUCCESS
    DUMMY = ALWAYS

    @classmethod
    def _missing_(cls, value: object) -> "TriggerRule":
        if value in ("none_failed_or_skipped", "dummy"):
            return cls[str(value).upper()]
        raise ValueError(f"{value!r} is not a trigger rule; choose from {', '.join(cls)}")


class WeightRule(StrEnum):
    DOWNSTREAM = auto()
    UPSTREAM = auto()
    ABSOLUTE = auto()


class DagRunType(StrEnum):
    MANUAL = auto()
    SCHEDULED = auto()
    BACKFILL_JOB = "backfill"
    ASSET_TRIGGERED = auto()
    DATASET_TRIGGERED = ASSET_TRIGGERED


class DagRunState(StrEnum):
    QUEUED = auto()
    RUNNING = auto()
    SUCCESS = auto()
    FAILED = auto()


class TaskInstanceState(StrEnum):
    SCHEDULED = auto()
    QUEUED = auto()
    RUNNING = auto()
    SUCCESS = auto()
    FAILED = auto()
    SKIPPED = auto()
    UPSTREAM_FAILED = auto()
    UP_FOR_RETRY = auto()
    UP_FOR_RESCHEDULE = auto()
    DEFERRED = auto()
    RESTARTING = auto()
    REMOVED = auto()


class State:
    """The states of runs and task instances under one name, with the sets that DAG files test against."""

    NONE = None
    SCHEDULED = TaskInstanceState.SCHEDULED
    QUEUED = TaskInstanceState.QUEUED
    RUNNING = TaskInstanceState.RUNNING
    SUCCESS = TaskInstanceState.SUCCESS
    FAILED = TaskInstanceState.FAILED
    SKIPPED = TaskInstanceState.SKIPPED
    UPSTREAM_FAILED = TaskInstanceState.UPSTREAM_FAILED
    UP_FOR_RETRY = TaskInstanceState.UP_FOR_RETRY
    UP_FOR_RESCHEDULE = TaskInstanceState.UP_FOR_RESCHEDULE
    DEFERRED = TaskInstanceState.DEFERRED
    RESTARTING = TaskInstanceState.RESTARTING
    REMOVED = TaskInstanceState.REMOVED

    success_states = frozenset({SUCCESS, SKIPPED})
    failed_states = frozenset({FAILED, UPSTREAM_FAILED})
    finished = success_states | failed_states | {REMOVED}
    unfinished = frozenset({None, *TaskInstanceState}) - finished
    task_states = (None, *TaskInstanceState)
    dag_states = tuple(DagRunState)
