"""Codecs for dates, times, durations and zones, the standard library's and pendulum's."""

from datetime import date, datetime, time, timedelta, timezone, tzinfo
from typing import Any

from kubedag.xcom.codecs.codec import Codec, first, library, same
from kubedag.xcom.tree import Walker

_DATE = ("year", "month", "day")
_TIME = ("hour", "minute", "second", "microsecond", "tzinfo", "fold")


def write_zone(value: datetime | time, walker: Walker) -> Any:
    """Zones of other libraries become the standard library's: by name if that keeps the offset, else as the offset."""
    zone = value.tzinfo
    if zone is None or _is_storable(zone):
        return walker.tree(zone)
    offset = value.utcoffset()
    twin = _by_name(zone)
    if twin and (isinstance(value, time) or _fold_in(twin, value) is not None):
        return walker.tree(twin)
    return walker.tree(None if offset is None else timezone(offset))


def _is_storable(zone: tzinfo) -> bool:
    if isinstance(zone, timezone) or type(zone).__name__ == "FixedTimezone":
        return True
    return isinstance(zone, library("zoneinfo").ZoneInfo) and zone.key is not None


def _by_name(zone: tzinfo | None) -> tzinfo | None:
    """The standard library's twin of a pytz zone."""
    name = getattr(zone, "zone", None)
    return library("zoneinfo").ZoneInfo(name) if name else None


def _fold_in(twin: tzinfo, value: datetime) -> int | None:
    """The fold that gives the twin the same offset. pytz keeps an offset through arithmetic, so there may be none."""
    clock = datetime.combine(datetime.date(value), datetime.time(value))
    return next((fold for fold in (0, 1) if twin.utcoffset(clock.replace(fold=fold)) == value.utcoffset()), None)


def _write_moment(value: datetime | time, walker: Walker) -> Any:
    if isinstance(value, time):
        return [time.isoformat(value), write_zone(value, walker), value.fold]
    twin = _by_name(value.tzinfo)  # pytz keeps the fold in the zone.
    return [datetime.isoformat(value), write_zone(value, walker), (_fold_in(twin, value) or 0) if twin else value.fold]


def _read_datetime(payload: Any) -> datetime:
    text, zone, fold = payload
    return datetime.fromisoformat(text).replace(tzinfo=zone, fold=fold)


def _read_time(payload: Any) -> time:
    text, zone, fold = payload
    return time.fromisoformat(text).replace(tzinfo=zone, fold=fold)


def _as_pendulum(name: str, value: date | time, fields: tuple[str, ...]) -> Any:
    return getattr(library("pendulum"), name)(**{field: getattr(value, field) for field in fields})


def _write_date(value: date, _: Walker) -> str:
    return date.isoformat(value)


def _write_timedelta(value: timedelta, _: Walker) -> list[int]:
    # Through the base class, as pendulum gives these attributes other meanings.
    return [vars(timedelta)[field].__get__(value) for field in ("days", "seconds", "microseconds")]


def _seconds(payload: Any) -> float:
    return timedelta(*payload[:3]).total_seconds()


def _read_duration(payload: Any) -> Any:
    days, seconds, microseconds, years, months = payload
    days -= years * 365 + months * 30
    return library("pendulum").Duration(days, seconds, microseconds, years=years, months=months)


def _write_timezone(value: timezone, _: Walker) -> Any:
    offset, name = value.utcoffset(None), value.tzname(None)
    return [offset.total_seconds(), *([] if name == timezone(offset).tzname(None) else [name])]


def _read_timezone(payload: Any) -> timezone:
    return timezone(timedelta(seconds=payload[0]), *payload[1:])


def _plain_timezone(payload: Any) -> str:
    return str(_read_timezone(payload))


def _write_key(value: Any, _: Walker) -> str:
    if value.key is None:
        raise ValueError("the zone has no name")
    return str(value.key)


CODECS = [
    Codec("date", ("datetime.date",), _write_date, date.fromisoformat, same),
    Codec("time", ("datetime.time",), _write_moment, _read_time, first),
    Codec("datetime", ("datetime.datetime",), _write_moment, _read_datetime, first),
    Codec("timedelta", ("datetime.timedelta",), _write_timedelta, lambda payload: timedelta(*payload), _seconds),
    Codec("timezone", ("datetime.timezone",), _write_timezone, _read_timezone, _plain_timezone),
    Codec("ZoneInfo", ("zoneinfo.ZoneInfo",), _write_key, lambda key: library("zoneinfo").ZoneInfo(key), same),
    Codec(
        "pendulum.Date",
        ("pendulum.Date",),
        _write_date,
        lambda text: _as_pendulum("Date", date.fromisoformat(text), _DATE),
        same,
    ),
    Codec(
        "pendulum.Time",
        ("pendulum.Time",),
        _write_moment,
        lambda payload: _as_pendulum("Time", _read_time(payload), _TIME),
        first,
    ),
    Codec(
        "pendulum.DateTime",
        ("pendulum.DateTime",),
        _write_moment,
        lambda payload: _as_pendulum("DateTime", _read_datetime(payload), _DATE + _TIME),
        first,
    ),
    Codec(
        "pendulum.Duration",
        ("pendulum.Duration",),
        lambda value, walker: [*_write_timedelta(value, walker), value.years, value.months],
        _read_duration,
        _seconds,
    ),
    Codec(
        "pendulum.Interval",
        ("pendulum.Interval",),
        lambda value, walker: walker.items((value.start, value.end)),
        lambda ends: library("pendulum").Interval(*ends),
        "/".join,
    ),
    Codec("pendulum.Timezone", ("pendulum.Timezone",), _write_key, lambda key: library("pendulum").Timezone(key), same),
    Codec(
        "pendulum.FixedTimezone",
        ("pendulum.FixedTimezone",),
        lambda value, _: [value.offset, value.name],
        lambda payload: library("pendulum").FixedTimezone(*payload),
        lambda payload: payload[1],
    ),
]
