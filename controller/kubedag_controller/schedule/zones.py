"""The DAG's time zone, and the dates that are written in it."""

import re
import zoneinfo
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Final

from kubedag_controller.resources.problems import Invalid, did_you_mean
from kubedag_controller.resources.schedule import Scheduling

_OFFSET: Final = re.compile(r"([+-])([01][0-9]|2[0-3]):([0-5][0-9])")
# DAGs write the years 1 and 9999 for "always". These leave room for arithmetic.
_EARLIEST: Final = datetime(1000, 1, 1, tzinfo=UTC)
LATEST: Final = datetime(9000, 1, 1, tzinfo=UTC)


def zone_of(spec: Scheduling) -> tzinfo:
    name = spec.timezone
    if name.upper() == "UTC":
        return UTC
    if match := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3]))
        return timezone(-offset if match[1] == "-" else offset)
    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        known = sorted(zoneinfo.available_timezones())
        city = name.lower().replace(" ", "_").rpartition("/")[2]
        same_city = [each for each in known if each.lower().rpartition("/")[2] == city]
        hint = f" (did you mean {same_city[0]!r}?)" if same_city else did_you_mean(name, known)
        raise Invalid(
            f"timezone: there is no time zone {name!r}{hint or ': write a name such as Europe/Paris, or +05:30'}"
        ) from None


def in_zone(moment: datetime, spec: Scheduling) -> datetime:
    """The moment in UTC. One without an offset is in the DAG's zone."""
    if not _EARLIEST.year <= moment.year < LATEST.year:
        return _EARLIEST if moment.year < _EARLIEST.year else LATEST
    return moment.astimezone(UTC) if moment.tzinfo else max(readings(moment, zone_of(spec)))


def readings(wall: datetime, zone: tzinfo) -> set[datetime]:
    """A wall-clock time in UTC: twice if a clock change repeats or skips it, by the offsets before and after."""
    return {wall.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1)}
