"""From the fields of a spec to a timetable, or to the reason why they make none."""

from dataclasses import replace
from datetime import datetime, time, timedelta

from kubedag_controller.resources.problems import Invalid
from kubedag_controller.resources.schedule import Scheduling
from kubedag_controller.schedule.assets import asset_names, assets_text
from kubedag_controller.schedule.beats import Beat, Dates, Union
from kubedag_controller.schedule.cron import Cron
from kubedag_controller.schedule.periods import Every, Period, parse_period
from kubedag_controller.schedule.recurring import Intervals, Recurring, Triggers
from kubedag_controller.schedule.timetable import Limits, Timetable
from kubedag_controller.schedule.unpaced import Continuous, Once
from kubedag_controller.schedule.zones import in_zone, zone_of

_UNPACED: dict[str, type[Once | Continuous]] = {"@once": Once, "@continuous": Continuous}
_DESCRIPTION_LIMIT = 60


def check(spec: Scheduling) -> None:
    """Raise `Invalid` for whatever is wrong with when the DAG runs."""
    zone_of(spec)
    _limits(spec)
    timetable_of(spec)
    asset_names(spec)


def timetable_of(spec: Scheduling) -> Timetable | None:
    timetable = _timetable(spec)
    if isinstance(timetable, Recurring) and (resume := timetable.limits.resume_after):
        local = resume.astimezone(zone_of(spec))
        # Someone who names a day on which the tick is at 06:00 means that tick, and must not get it again.
        if local.time() == time.min and not any(timetable.between(resume, resume)):
            day_end = in_zone(datetime.combine(local, time.max), spec)
            timetable.limits = replace(timetable.limits, resume_after=day_end)
    return timetable


def _timetable(spec: Scheduling) -> Timetable | None:
    if spec.schedule is None and not spec.dates:
        return None
    if spec.schedule is not None and spec.dates:
        raise Invalid("give schedule or dates, not both")
    limits = _limits(spec)
    if unpaced := _UNPACED.get((spec.schedule or "").strip()):
        return unpaced(limits)
    beat = _beat(spec)
    if spec.catchup and not (limits.start or limits.resume_after):
        if not spec.dates:
            raise Invalid("catchup needs a startDate or resumeAfter to catch up from")
        limits = Limits(start=min(in_zone(date, spec) for date in spec.dates), end=limits.end, catchup=True)
    if spec.data_intervals:
        if spec.data_window is not None:
            raise Invalid("give dataIntervals or dataWindow, not both")
        return Intervals(beat, limits)
    window = Period() if spec.data_window is None else parse_period(spec.data_window, "dataWindow")
    if window is None:
        raise Invalid(f"dataWindow: {spec.data_window!r} is not a period such as 90m, 7d or 1mo")
    grace = None
    if spec.first_run_within is not None:
        grace = timedelta(seconds=min(spec.first_run_within, timedelta.max.days * 86400))
    return Triggers(beat, limits, window=window, grace=grace, snaps=spec.restrict_to_dates)


def describe(spec: Scheduling) -> str:
    """A few words for a table."""
    timed = " ".join((spec.schedule or "").split())
    if spec.dates:
        timed = f"{len(spec.dates)} date{'s' * (len(spec.dates) > 1)}"
    elif timed[:1].isdigit() and " " not in timed:
        timed = f"every {timed}"
    elif timed and timed not in _UNPACED and spec.timezone != "UTC":
        timed += f" ({spec.timezone})"
    text = " or ".join(filter(None, [timed, spec.assets and f"on {assets_text(spec.assets)}"]))
    return text if len(text) <= _DESCRIPTION_LIMIT else text[: _DESCRIPTION_LIMIT - 3] + "..."


def _limits(spec: Scheduling) -> Limits:
    start, end, resume = (date and in_zone(date, spec) for date in (spec.start_date, spec.end_date, spec.resume_after))
    if start and end and end < start:
        raise Invalid(f"endDate {end.isoformat()} is before startDate {start.isoformat()}")
    return Limits(start=start, end=end, catchup=spec.catchup, resume_after=resume)


def _beat(spec: Scheduling) -> Beat:
    zone = zone_of(spec)
    if spec.schedule is None:
        return Dates(in_zone(date, spec) for date in spec.dates)
    if period := parse_period(spec.schedule.strip(), "schedule"):
        if not period.months and period.rest < timedelta(seconds=1):
            raise Invalid(f"schedule: the period {spec.schedule!r} must be at least one second")
        return Every(period)
    crons = [Cron(text.strip(), zone) for text in spec.schedule.split(";")]
    return crons[0] if len(crons) == 1 else Union(crons)
