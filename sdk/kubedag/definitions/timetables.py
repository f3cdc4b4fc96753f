"""Timetables, as `schedule` takes them. They only describe: the controller works out the ticks."""

from collections.abc import Iterable, Set
from datetime import datetime, timedelta, tzinfo
from typing import TYPE_CHECKING, Any, TypeAlias

from kubedag.definitions.arguments import as_moment
from kubedag.definitions.assets import AssetAll, BaseAsset

if TYPE_CHECKING:
    from dateutil.relativedelta import relativedelta  # type: ignore[import-untyped]

Delta: TypeAlias = "timedelta | relativedelta"


class Timetable:
    description = ""

    @property
    def summary(self) -> str:
        return type(self).__name__

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


class NullTimetable(Timetable):
    summary = "None"


class OnceTimetable(Timetable):
    summary = "@once"


class ContinuousTimetable(Timetable):
    summary = "@continuous"


class MultipleCronTriggerTimetable(Timetable):
    def __init__(
        self,
        *crons: str,
        timezone: str | tzinfo,
        interval: Delta = timedelta(),
        run_immediately: bool | timedelta = False,
    ) -> None:
        if not crons:
            raise ValueError(f"{type(self).__name__} needs a cron expression")
        self.crons = crons
        self.timezone = timezone
        self.interval = interval
        self.run_immediately = run_immediately

    @property
    def summary(self) -> str:
        return ", ".join(self.crons)


class CronTriggerTimetable(MultipleCronTriggerTimetable):
    def __init__(self, cron: str, **options: Any) -> None:
        super().__init__(cron, **options)


class CronDataIntervalTimetable(Timetable):
    def __init__(self, cron: str, timezone: str | tzinfo) -> None:
        self.cron = cron
        self.timezone = timezone

    @property
    def summary(self) -> str:
        return self.cron


class DeltaTriggerTimetable(Timetable):
    def __init__(self, delta: Delta, *, interval: Delta = timedelta()) -> None:
        self.delta = delta
        self.interval = interval

    @property
    def summary(self) -> str:
        return str(self.delta)


class DeltaDataIntervalTimetable(Timetable):
    def __init__(self, delta: Delta) -> None:
        self.delta = delta

    @property
    def summary(self) -> str:
        return str(self.delta)


class EventsTimetable(Timetable):
    def __init__(
        self,
        event_dates: Iterable[datetime],
        restrict_to_events: bool = False,
        presorted: bool = False,
        description: str | None = None,
    ) -> None:
        self.event_dates = sorted(as_moment(date) for date in event_dates)
        self.restrict_to_events = restrict_to_events
        self.description = description or f"{len(self.event_dates)} events"

    @property
    def summary(self) -> str:
        return self.description


class AssetTriggeredTimetable(Timetable):
    summary = "Asset"

    def __init__(self, assets: BaseAsset | Iterable[BaseAsset]) -> None:
        self.asset_condition = _condition(assets)


class AssetOrTimeSchedule(Timetable):
    def __init__(self, *, timetable: Timetable, assets: Any = None, datasets: Any = None) -> None:
        self.timetable = timetable
        self.asset_condition = _condition(assets or datasets or [])

    @property
    def summary(self) -> str:
        return f"Asset or {self.timetable.summary}"


def timetable_for(schedule: Any, timezone: tzinfo, *, data_intervals: bool) -> Any:
    """What a DAG's `schedule` stands for. A timetable of the user's own class is left as it is."""
    if isinstance(schedule, str):
        if schedule in ("@once", "@continuous"):
            return OnceTimetable() if schedule == "@once" else ContinuousTimetable()
        return (CronDataIntervalTimetable if data_intervals else CronTriggerTimetable)(schedule, timezone=timezone)
    if is_delta(schedule):
        return (DeltaDataIntervalTimetable if data_intervals else DeltaTriggerTimetable)(schedule)
    if isinstance(schedule, Timetable) or hasattr(schedule, "next_dagrun_info"):
        return schedule
    if isinstance(schedule, BaseAsset | list | tuple | set | frozenset | None):
        return AssetTriggeredTimetable(schedule) if schedule else NullTimetable()
    raise TypeError(f"{schedule!r} is not a schedule: give a cron expression, a timedelta, a timetable or assets")


def is_delta(value: object) -> bool:
    return isinstance(value, timedelta) or any(kind.__name__ == "relativedelta" for kind in type(value).__mro__)


def _condition(assets: BaseAsset | Iterable[BaseAsset]) -> BaseAsset:
    if isinstance(assets, BaseAsset):
        return assets
    listed = list(assets)
    if not listed or not all(isinstance(each, BaseAsset) for each in listed):
        raise TypeError(f"A list in a schedule must hold assets, such as Asset('name'), and this is {listed!r}")
    return AssetAll(*(sorted(listed, key=lambda each: str(each.expression())) if isinstance(assets, Set) else listed))
