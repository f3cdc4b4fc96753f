"""Airflow's date helpers. A date without a zone is in UTC."""

import datetime as dt
from typing import Any

import pendulum

__all__ = [
    "coerce_datetime",
    "convert_to_utc",
    "datetime",
    "from_timestamp",
    "is_localized",
    "is_naive",
    "make_aware",
    "make_naive",
    "parse",
    "parse_timezone",
    "utc",
    "utc_epoch",
    "utcnow",
]

utc = pendulum.UTC
parse_timezone = pendulum.timezone
from_timestamp = pendulum.from_timestamp


def utcnow() -> dt.datetime:
    return dt.datetime.now(utc)


def utc_epoch() -> dt.datetime:
    return datetime(1970, 1, 1)


def datetime(*args: Any, **kwargs: Any) -> dt.datetime:
    return dt.datetime(*args, **{"tzinfo": utc, **kwargs})


def days_ago(n: int, hour: int = 0, minute: int = 0, second: int = 0, microsecond: int = 0) -> dt.datetime:
    return utcnow().replace(hour=hour, minute=minute, second=second, microsecond=microsecond) - dt.timedelta(days=n)


def is_localized(value: dt.datetime) -> bool:
    return value.utcoffset() is not None


def is_naive(value: dt.datetime) -> bool:
    return value.utcoffset() is None


def make_aware(value: dt.datetime | None, timezone: dt.tzinfo | None = None) -> dt.datetime | None:
    """An hour that the clocks repeat is taken as its second occurrence."""
    if value is None:
        return None
    if is_localized(value):
        raise ValueError(f"{value} already has a time zone")
    return pendulum.instance(value.replace(fold=1), tz=timezone or utc)


def make_naive(value: dt.datetime, timezone: dt.tzinfo | None = None) -> dt.datetime:
    if is_naive(value):
        raise ValueError(f"{value} has no time zone")
    local = value.astimezone(timezone or utc)
    return dt.datetime(*local.timetuple()[:6], microsecond=local.microsecond)


def coerce_datetime(v: dt.datetime | None, tz: dt.tzinfo | None = None) -> pendulum.DateTime | None:
    return None if v is None else pendulum.instance(v, tz=tz or utc)


def convert_to_utc(value: dt.datetime | None) -> pendulum.DateTime | None:
    return None if value is None else pendulum.instance(value).in_timezone(utc)


def parse(string: str, timezone: Any = None, *, strict: bool = False) -> Any:
    return pendulum.parse(string, tz=timezone or utc, strict=strict)
