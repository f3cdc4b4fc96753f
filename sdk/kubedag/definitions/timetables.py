"""Timetables, as `schedule` takes them. They are kept on the DAG, and do not start runs yet."""

from datetime import timedelta, tzinfo
from typing import Any


class Timetable:
    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


class MultipleCronTriggerTimetable(Timetable):
    def __init__(
        self,
        *crons: str,
        timezone: str | tzinfo,
        interval: timedelta = timedelta(),
        run_immediately: bool | timedelta = False,
    ) -> None:
        self.crons = crons
        self.timezone = timezone
        self.interval = interval
        self.run_immediately = run_immediately


class CronTriggerTimetable(MultipleCronTriggerTimetable):
    def __init__(self, cron: str, **options: Any) -> None:
        super().__init__(cron, **options)


class CronDataIntervalTimetable(Timetable):
    def __init__(self, cron: str, timezone: str | tzinfo) -> None:
        self.cron = cron
        self.timezone = timezone


class DeltaTriggerTimetable(Timetable):
    def __init__(self, delta: timedelta, *, interval: timedelta = timedelta()) -> None:
        self.delta = delta
        self.interval = interval


class DeltaDataIntervalTimetable(Timetable):
    def __init__(self, delta: timedelta) -> None:
        self.delta = delta


class EventsTimetable(Timetable):
    def __init__(
        self,
        event_dates: Any,
        restrict_to_events: bool = False,
        presorted: bool = False,
        description: str | None = None,
    ) -> None:
        self.event_dates = sorted(event_dates)
        self.restrict_to_events = restrict_to_events
        self.description = description


class AssetOrTimeSchedule(Timetable):
    def __init__(self, *, timetable: Timetable, assets: Any = None, datasets: Any = None) -> None:
        self.timetable = timetable
        self.assets = assets or datasets
