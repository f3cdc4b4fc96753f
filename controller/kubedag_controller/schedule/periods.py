"""Periods such as 30m or 1mo. As in Airflow they are counted in UTC, so a clock change does not stretch them."""

import calendar
import re
from datetime import UTC, datetime, timedelta
from typing import Final, NamedTuple

from kubedag_controller.resources.problems import Invalid
from kubedag_controller.schedule.beats import Beat

_MONTHS: Final = {"y": 12, "mo": 1}
_SECONDS: Final = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_PART: Final = r"([0-9]+(?=y|mo)|[0-9]+(?:\.[0-9]+)?(?!y|mo))(y|mo|ms|w|d|h|m|s)"
_MAX_YEARS: Final = 100
_EPOCH: Final = datetime(1970, 1, 1, tzinfo=UTC)


class Period(NamedTuple):
    months: int = 0
    rest: timedelta = timedelta()

    def added_to(self, moment: datetime, sign: int = 1) -> datetime:
        if self.months:
            year, month = divmod(moment.year * 12 + moment.month - 1 + sign * self.months, 12)
            day = min(moment.day, calendar.monthrange(year, month + 1)[1])
            moment = moment.replace(year=year, month=month + 1, day=day)
        return moment + sign * self.rest

    def taken_from(self, moment: datetime) -> datetime:
        return self.added_to(moment, -1)


def parse_period(text: str, field: str) -> Period | None:
    """None if the text is something else."""
    if not re.fullmatch(f"(?:{_PART})+", text):
        return None
    parts = re.findall(_PART, text)
    months = sum(float(number) * _MONTHS.get(unit, 0) for number, unit in parts)
    seconds = sum(float(number) * _SECONDS.get(unit, 0) for number, unit in parts)
    if not months / 12 + seconds / (366 * 86400) <= _MAX_YEARS:
        raise Invalid(f"{field}: the period {text!r} is longer than {_MAX_YEARS} years")
    return Period(int(months), timedelta(seconds=seconds))


class Every(Beat):
    def __init__(self, period: Period, anchor: datetime = _EPOCH) -> None:
        self.period = period
        self._anchor = anchor

    def through(self, anchor: datetime) -> "Every":
        return Every(self.period, anchor)

    def after(self, moment: datetime) -> datetime:
        return self._around(moment)[1]

    def before(self, moment: datetime) -> datetime:
        return self._around(moment - timedelta.resolution)[0]

    def _around(self, moment: datetime) -> tuple[datetime, datetime]:
        """The neighbours with low <= moment < high."""
        if not self.period.months:
            low = moment - (moment - self._anchor) % self.period.rest
            return low, low + self.period.rest
        # Months are stepped through, since a short one moves all that follow: 31 January, 28 February, 28 March.
        low = high = self._anchor
        while low > moment:
            low, high = self.period.taken_from(low), low
        while high <= moment:
            low, high = high, self.period.added_to(high)
        return low, high
