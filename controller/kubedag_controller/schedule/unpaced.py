"""The schedules that name no times: @once and @continuous."""

from datetime import datetime

from kubedag_controller.schedule.beats import INSTANT
from kubedag_controller.schedule.timetable import Tick, Timetable


class Once(Timetable):
    is_once = True

    def next(self, last: Tick | None, now: datetime, *, since: datetime | None = None) -> Tick | None:
        date = self.limits.start or now
        if last or self.limits.resume_after or (self.limits.end and date > self.limits.end):
            return None
        return Tick(date, date, date)


class Continuous(Timetable):
    one_at_a_time = True

    def next(self, last: Tick | None, now: datetime, *, since: datetime | None = None) -> Tick | None:
        """Each run is about the time since the one before it."""
        limits = self.limits
        taken = max(filter(None, [last and last.start, limits.resume_after]), default=None)
        start = max(filter(None, [limits.start, last and last.end, taken and taken + INSTANT]), default=now)
        end = max(start, now)
        return None if limits.end and end > limits.end else Tick(end, start, end)
