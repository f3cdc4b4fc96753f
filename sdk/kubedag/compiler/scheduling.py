"""The fields of the spec that say when a DAG runs."""

import contextlib
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, Final

from kubedag.compiler.moving_dates import moves
from kubedag.compiler.options import duration
from kubedag.definitions import timetables as kinds
from kubedag.definitions.assets import BaseAsset
from kubedag.definitions.dag import DAG
from kubedag.definitions.node import TaskNode

_ANY_AGE: Final = "36500d"
_TICK_METHODS: Final = ("next_dagrun_info", "next_dagrun_info_v2", "_get_next", "_get_prev", "_skip_to_latest")
_CALENDAR_PARTS: Final = ("year", "month", "day", "weekday", "hour", "minute", "second", "microsecond")


class Unsupported(Exception):
    """The spec cannot say this schedule."""


class Scheduling:
    def __init__(self, dag: DAG) -> None:
        self._dag = dag
        self.warnings: list[str] = []
        self.refusals: list[str] = []
        self.fields: dict[str, Any] = {}
        """Those that are empty are left out of the spec."""
        try:
            self.fields = _timetable_fields(dag.timetable)
        except Unsupported as error:
            self.refusals.append(str(error))
            self.warnings.append(f"a cluster cannot follow {error}")

        assets = [
            getattr(dag.timetable, "asset_condition", None),
            *(each for task in dag.tasks for each in task.outlets),
        ]
        names = (pair for each in assets if isinstance(each, BaseAsset) for pair in each.names().items())
        self.fields["assetNames"] = dict(sorted(names))

        # As in Airflow, the tasks' dates stand in for those that the DAG lacks.
        ends = [task.end_date for task in dag.tasks if task.end_date]
        self._start = dag.start_date or min(filter(None, (task.start_date for task in dag.tasks)), default=None)
        self._end = dag.end_date or (max(ends) if ends and len(ends) == len(dag.tasks) else None)
        self._is_timed = bool(self.fields.get("schedule") or self.fields.get("dates"))
        if self._is_timed:
            # The ticks of a schedule that is not cron do not depend on the zone, which is then only for people.
            with contextlib.suppress(Unsupported):
                self.fields.setdefault("timezone", _zone(dag.timezone))
            self._add_dates()

    def task_fields(self, task: TaskNode) -> dict[str, Any]:
        """The task's dates, where they are narrower than those of the DAG."""
        dag = self._dag
        start, end = (self._start, self._end) if self._is_timed else (dag.start_date, dag.end_date)
        fields = {}
        # One that is read from the clock would keep the task out of every run that is dated before the last deploy.
        if task.start_date and not (start and task.start_date <= start) and not moves(task.start_date, dag):
            fields["startDate"] = task.start_date.isoformat()
        if task.end_date and not (end and task.end_date >= end):
            fields["endDate"] = task.end_date.isoformat()
        return fields

    def _add_dates(self) -> None:
        dag, start = self._dag, self._start
        catchup = dag.catchup and self.fields.get("schedule") not in ("@once", "@continuous")
        if start and moves(start, dag):
            start = self._settled(start, catchup=catchup)
        elif start:
            self.fields.pop("firstRunWithin", None)
        dates = {"startDate": start, "endDate": self._end, "resumeAfter": dag.resume_after}
        self.fields |= {name: date and date.isoformat() for name, date in dates.items()} | {"catchup": catchup}

    def _settled(self, start: datetime, *, catchup: bool) -> datetime | None:
        age = datetime.now(UTC) - start
        if catchup or age < timedelta():
            self.warnings.append(
                "start_date is read from the clock, so each deploy moves it, and ticks before it are not run: "
                "write a fixed date"
            )
            return start.replace(microsecond=0)
        self.warnings.append("start_date is read from the clock, so it is left out: write a fixed date, or none")
        # All that a past date does without catchup is to let the tick before the first deploy run.
        reach = timedelta(minutes=age // timedelta(minutes=1)) if start.microsecond else timedelta(days=age.days + 1)
        if reach and "firstRunWithin" in self.fields:
            self.fields["firstRunWithin"] = duration(reach)
        return None


def _timetable_fields(timetable: Any) -> dict[str, Any]:
    match None if any(hasattr(timetable, name) for name in _TICK_METHODS) else timetable:
        case kinds.NullTimetable():
            return {}
        case kinds.OnceTimetable() | kinds.ContinuousTimetable():
            return {"schedule": "@once" if isinstance(timetable, kinds.OnceTimetable) else "@continuous"}
        case kinds.MultipleCronTriggerTimetable(run_immediately=within):
            return {
                "schedule": "; ".join(timetable.crons),
                "timezone": _zone(timetable.timezone),
                "dataWindow": _period(timetable.interval) if timetable.interval else None,
                "firstRunWithin": duration(within) if isinstance(within, timedelta) else within and _ANY_AGE,
            }
        case kinds.CronDataIntervalTimetable():
            return {"schedule": timetable.cron, "timezone": _zone(timetable.timezone), "dataIntervals": True}
        case kinds.DeltaTriggerTimetable():
            window = _period(timetable.interval) if timetable.interval else None
            return {"schedule": _period(timetable.delta), "dataWindow": window}
        case kinds.DeltaDataIntervalTimetable():
            return {"schedule": _period(timetable.delta), "dataIntervals": True}
        case kinds.EventsTimetable():
            dates = [date.isoformat() for date in timetable.event_dates]
            return {"dates": dates, "restrictToDates": timetable.restrict_to_events}
        case kinds.AssetTriggeredTimetable():
            return {"assets": timetable.asset_condition.expression()}
        case kinds.AssetOrTimeSchedule():
            return _timetable_fields(timetable.timetable) | {"assets": timetable.asset_condition.expression()}
    raise Unsupported(
        f"the timetable class {type(timetable).__name__} (the controller runs no user code: use cron expressions, "
        "list the dates in an EventsTimetable, or run more often and let a first task skip the rest)"
    )


def _period(delta: Any) -> str:
    if not kinds.is_delta(delta):
        raise Unsupported(f"the period {delta!r} (give a timedelta or a relativedelta)")
    # pendulum's Duration is a timedelta that counts a month as 30 days, and so does Airflow once it has stored one.
    months, rest = 0, delta
    if not isinstance(delta, timedelta):
        if delta.leapdays or any(getattr(delta, part) is not None for part in _CALENDAR_PARTS):
            raise Unsupported(f"{delta!r} (write a fixed day or time as a cron expression)")
        months = delta.years * 12 + delta.months
        rest = timedelta(delta.days, delta.seconds, delta.microseconds, minutes=delta.minutes, hours=delta.hours)
    if months < 0 or rest < timedelta():
        raise Unsupported(f"the period {delta!r} (it must not be negative)")
    return (f"{months}mo" if months else "") + (f"{duration(rest)}" if rest or not months else "")


def _zone(zone: str | int | tzinfo) -> str | None:
    """Its name, however the library that made it keeps that. None for UTC."""
    if isinstance(zone, str):
        name = zone
    elif isinstance(zone, int):
        name = _offset(timedelta(seconds=zone))
    elif named := getattr(zone, "key", None) or getattr(zone, "zone", None):
        name = named
    elif file := getattr(zone, "_filename", None):
        name = file.rpartition("zoneinfo/")[2]
    elif (offset := zone.utcoffset(None)) is not None:
        name = _offset(offset)
    else:
        raise Unsupported(f"the time zone {zone!r} (it has no name: use one such as ZoneInfo('Europe/Paris'))")
    return None if name.upper() in ("UTC", "+00:00") else name


def _offset(offset: timedelta) -> str:
    hours, minutes = divmod(abs(offset) // timedelta(minutes=1), 60)
    return f"{'-' if offset < timedelta() else '+'}{hours:02}:{minutes:02}"
