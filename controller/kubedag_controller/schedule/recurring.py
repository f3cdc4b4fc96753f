"""Schedules with a beat. They differ in what a run is about: the instant of a beat, or the time between two.

A tick is found by its mark, which is the beat that `startDate` and `endDate` are compared with.
"""

from abc import abstractmethod
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import dropwhile, takewhile
from typing import Final

from kubedag_controller.schedule.beats import Beat, Dates
from kubedag_controller.schedule.periods import Every, Period
from kubedag_controller.schedule.timetable import Limits, Tick, Timetable
from kubedag_controller.schedule.zones import LATEST

_GRACE: Final = timedelta(minutes=5)
# Without it, a first tick would be out of date by the time that anyone woke up for it.
_LEAST_GRACE: Final = timedelta(seconds=30)


class Recurring(Timetable):
    def __init__(self, beat: Beat, limits: Limits) -> None:
        super().__init__(limits)
        self._beat = beat

    @property
    def floats(self) -> bool:
        return isinstance(self._beat, Every) and not (self.limits.catchup or self.limits.resume_after)

    def next(self, last: Tick | None, now: datetime, *, since: datetime | None = None) -> Tick | None:
        limits = self.limits
        owed_until = last.owed_until if last else None
        if limits.resume_after and (last is None or last.start < limits.resume_after):
            last, owed_until = self._dated(limits.resume_after), now

        if last:
            mark = self._following(last)
        elif limits.catchup and limits.start:
            mark = self._from_start()
        else:
            mark = self._first(min(since or now, now))
        if mark and limits.start and mark < limits.start:
            mark = self._from_start()
        if not (tick := self._tick(mark)) or not mark:
            return None

        if owed_until and tick.due <= owed_until:
            tick = tick._replace(owed_until=owed_until)
        elif not limits.catchup and tick.due < now:
            beat = self._beat.through(mark)
            latest = self._latest(beat, now) or mark
            mark = max(mark, (beat.floor(limits.end) or mark) if limits.end and latest > limits.end else latest)
            tick = self._tick(mark)
        return None if limits.end and mark > limits.end else tick

    def between(self, first: datetime, last: datetime, ticked: Tick | None = None) -> Iterator[Tick]:
        mark = self._mark_of(first)
        known = ticked.start if ticked else self.limits.resume_after
        beat = self._beat.through(self._mark_of(known) if known else self.limits.start or mark)
        ticks = dropwhile(lambda tick: tick.start < first, self._series(beat.ceiling(mark)))
        return takewhile(lambda tick: tick.start <= last, ticks)

    def upcoming(self, moment: datetime) -> Iterator[Tick]:
        limits = self.limits
        if limits.resume_after:
            mark = self._following(self._dated(limits.resume_after))
        else:
            mark = self._from_start() or self._first(moment)
        if mark and limits.start and mark < limits.start:
            mark = self._from_start()
        if mark:
            mark = max(mark, self._latest(self._beat.through(mark), moment) or mark)
        return dropwhile(lambda tick: tick.due <= moment, self._series(mark, until=limits.end or LATEST))

    def around(self, logical_date: datetime) -> tuple[datetime | None, datetime | None]:
        mark = self._mark_of(logical_date)
        beat = self._beat.through(mark)
        before, after = self._tick(beat.before(mark)), self._tick(beat.after(mark))
        return before.start if before else None, after.start if after else None

    def _series(self, mark: datetime | None, until: datetime | None = None) -> Iterator[Tick]:
        while mark and not (until and mark > until) and (tick := self._tick(mark)):
            yield tick
            mark = self._following(tick)

    def _from_start(self) -> datetime | None:
        start = self.limits.start
        return start and self._beat.through(start).ceiling(start)

    def _mark_of(self, logical_date: datetime) -> datetime:
        return logical_date

    @abstractmethod
    def _tick(self, mark: datetime | None) -> Tick | None: ...

    @abstractmethod
    def _dated(self, logical_date: datetime) -> Tick:
        """The run that another scheduler made with this date."""

    @abstractmethod
    def _first(self, now: datetime) -> datetime | None:
        """Where a DAG that has never run begins, if it does not catch up."""

    @abstractmethod
    def _following(self, last: Tick) -> datetime | None: ...

    @abstractmethod
    def _latest(self, beat: Beat, now: datetime) -> datetime | None:
        """The mark of the last tick that is due by now."""


class Triggers(Recurring):
    """Airflow 3's meaning: a run at each beat, about the `window` that ends there."""

    def __init__(
        self, beat: Beat, limits: Limits, *, window: Period, grace: timedelta | None, snaps: bool = False
    ) -> None:
        super().__init__(beat, limits)
        self._window = window
        self._grace = grace
        self._snaps = snaps

    def interval_for(self, logical_date: datetime) -> tuple[datetime, datetime]:
        end = logical_date
        if self._snaps:
            end = self._beat.floor(end) or self._beat.after(end) or end
        return self._window.taken_from(end), end

    def _mark_of(self, logical_date: datetime) -> datetime:
        return self._window.added_to(logical_date)

    def _tick(self, mark: datetime | None) -> Tick | None:
        return Tick(mark, self._window.taken_from(mark), mark) if mark else None

    def _dated(self, logical_date: datetime) -> Tick:
        end = self._mark_of(logical_date)
        return Tick(end, logical_date, end)

    def _first(self, now: datetime) -> datetime | None:
        if isinstance(self._beat, Every):
            start = self.limits.start
            # A DAG that was waiting for its start must not lose it by waking a moment late.
            return start if start and now < self._beat.period.added_to(start) else now.replace(microsecond=0)
        past, coming = self._beat.floor(now), self._beat.after(now)
        if past is None:
            return coming
        if isinstance(self._beat, Dates):
            grace = _GRACE if self._grace is None else self._grace
        elif self.limits.start:
            return past
        elif self._grace is None:
            grace = max(_GRACE, ((coming or past) - past) / 10)
        else:
            grace = self._grace
        return past if now - past <= max(grace, _LEAST_GRACE) else coming

    def _following(self, last: Tick) -> datetime | None:
        beat = self._beat.through(last.end)
        mark = beat.after(max(last.end, self._mark_of(last.start)))
        # A month before 30 March is the same day as a month before the 29th.
        while mark and self._window.taken_from(mark) <= last.start:
            mark = beat.after(mark)
        return mark

    def _latest(self, beat: Beat, now: datetime) -> datetime | None:
        return beat.floor(now)


class Intervals(Recurring):
    """Airflow 2's meaning: a run at each beat, about the time since the beat before, and dated by that one."""

    def interval_for(self, logical_date: datetime) -> tuple[datetime, datetime]:
        beat = self._beat.through(logical_date)
        end = beat.floor(logical_date) or logical_date
        return beat.before(end) or end, end

    def _tick(self, mark: datetime | None) -> Tick | None:
        end = mark and self._beat.through(mark).after(mark)
        return Tick(end, mark, end) if mark and end else None

    def _dated(self, logical_date: datetime) -> Tick:
        return self._tick(logical_date) or Tick(logical_date, logical_date, logical_date)

    def _first(self, now: datetime) -> datetime | None:
        beat = self._beat
        # Airflow counts a period of fixed length from 1970, which puts days at midnight and hours on the hour.
        if isinstance(beat, Every) and beat.period.months:
            beat = beat.through(self.limits.start or now.replace(microsecond=0))
        return self._latest(beat, now) or beat.floor(now) or beat.after(now)

    def _following(self, last: Tick) -> datetime | None:
        beat = self._beat.through(last.end)
        mark = beat.floor(last.end)
        return mark if mark and mark > last.start else beat.after(last.end)

    def _latest(self, beat: Beat, now: datetime) -> datetime | None:
        end = beat.floor(now)
        return end and beat.before(end)
