"""Cron expressions in a time zone.

croniter reads them, as it does for Airflow, and sees only wall-clock times. Clock changes are settled here, so that
the ticks are one fixed set of instants, the same from wherever and in whichever direction they are looked for:

- An expression that names its hours fires once for each time that it names. A repeated time fires on its second
  pass, and a skipped one as much later as the clocks jumped. Airflow picks the same instants.
- One for every hour fires whenever the clock shows a time that fits, so it keeps its pace.
"""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Final

from kubedag_controller.resources.problems import Invalid, did_you_mean
from kubedag_controller.schedule.beats import Beat
from kubedag_controller.schedule.zones import readings

PRESETS: Final = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@quarterly": "0 0 1 */3 *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_FIELDS: Final = ("minute", "hour", "day of the month", "month", "day of the week", "second", "year")
_RANDOM: Final = re.compile(r"[rh](\(.*\))?(/\d+)?", re.IGNORECASE)
_LONGEST_CHANGE: Final = timedelta(hours=3)


class Cron(Beat):
    def __init__(self, text: str, zone: tzinfo) -> None:
        from croniter import croniter

        fields = _fields(text)
        try:
            self._cron = croniter(" ".join(fields), datetime(2000, 1, 1))
        except (ValueError, LookupError) as error:
            raise Invalid(f"schedule: {text!r} is not a cron expression: {_fault(fields) or error}") from None
        self._zone = zone
        self._is_hourly = self._cron.expanded[1] == ["*"] or len(self._cron.expanded[1]) == 24
        # croniter looks 50 years ahead, and a field of years may name any from 1970 to 2099.
        if not any(self._step(datetime(year, 1, 1), forward=True) for year in (2010, 1970, 2050)):
            raise Invalid(f"schedule: {text!r} never fires, since no month that it names has such a day")

    def after(self, moment: datetime) -> datetime | None:
        # Near a clock change, wall-clock order is not the order of instants, so the search starts early and ends late.
        wall: datetime | None = self._walls(moment)[0].replace(microsecond=0)
        best = None
        while wall and (wall := self._step(wall, forward=True)):
            best = min(filter(None, [best, *(each for each in self._instants(wall) if each > moment)]), default=None)
            if best and wall >= self._walls(best)[-1]:
                break
        return best

    def before(self, moment: datetime) -> datetime | None:
        wall: datetime | None = self._walls(moment)[-1].replace(microsecond=0) + timedelta(seconds=1)
        best = None
        while wall and (wall := self._step(wall, forward=False)):
            best = max(filter(None, [best, *(each for each in self._instants(wall) if each < moment)]), default=None)
            if best and wall <= self._walls(best)[0]:
                break
        return best

    def _step(self, wall: datetime, *, forward: bool) -> datetime | None:
        from croniter import CroniterBadDateError

        self._cron.set_current(wall, force=True)
        try:
            return self._cron.get_next(datetime) if forward else self._cron.get_prev(datetime)
        except CroniterBadDateError:
            return None

    def _instants(self, wall: datetime) -> list[datetime]:
        found = readings(wall, self._zone)
        if not self._is_hourly:
            return [max(found)]
        return [each for each in found if each.astimezone(self._zone).replace(tzinfo=None) == wall]

    def _walls(self, moment: datetime) -> list[datetime]:
        """What the clock would show under each offset that holds near the moment, in order."""
        offsets = {(moment + side * _LONGEST_CHANGE).astimezone(self._zone).utcoffset() for side in (-1, 1)}
        return sorted(moment.astimezone(UTC).replace(tzinfo=None) + (each or timedelta()) for each in offsets)


def _fields(text: str) -> list[str]:
    fields = PRESETS.get(text.lower(), text).split()
    if text.startswith("@") and text.lower() not in PRESETS:
        known = [*PRESETS, "@once", "@continuous"]
        if text in known:
            raise Invalid(f"schedule: {text} cannot be combined with another schedule")
        raise Invalid(f"schedule: there is no preset {text!r}{did_you_mean(text, known)}")
    if not 5 <= len(fields) <= len(_FIELDS):
        raise Invalid(
            f"schedule: {text!r} is not a cron expression of five fields, a preset such as @daily, "
            f"or a period such as 30m{did_you_mean(f'@{text}', PRESETS)}"
        )
    if any(_RANDOM.fullmatch(part) for field in fields for part in field.split(",")):
        raise Invalid(f"schedule: {text!r} asks for a random or hashed time: name the time instead")
    return fields


def _fault(fields: list[str]) -> str | None:
    """croniter's own messages seldom say which field is wrong."""
    from croniter import croniter

    for index, field in enumerate(fields):
        if not croniter.is_valid(" ".join(field if at == index else "*" for at in range(len(fields)))):
            return f"{field!r} is not a valid {_FIELDS[index]}"
    return None
