"""The loose forms in which DAG files give arguments, each brought to one form."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any, Final


class ArgNotSet:
    """The type of a default that must be told apart from None."""

    def __init__(self, name: str = "NOTSET") -> None:
        self._name = name

    def __repr__(self) -> str:
        return self._name

    def __deepcopy__(self, memo: object) -> "ArgNotSet":
        return self


NOTSET: Final[Any] = ArgNotSet()


def as_duration(value: timedelta | float) -> timedelta:
    duration = value if isinstance(value, timedelta) else timedelta(seconds=value)
    if duration < timedelta():
        raise ValueError(f"{value!r} is negative")
    return duration


def as_moment(value: datetime | str) -> datetime:
    """A date without a zone is in UTC."""
    moment = datetime.fromisoformat(value) if isinstance(value, str) else value
    if not isinstance(moment, datetime):
        raise TypeError(f"{value!r} is not a datetime")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def as_list(value: Any) -> list[Any]:
    """For arguments that take none, one or several."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def unknown_arguments(receiver: str, names: Iterable[str], known: Iterable[str]) -> TypeError:
    from difflib import get_close_matches

    choices = list(known)
    described = [
        repr(name) + "".join(f" (did you mean {match!r}?)" for match in get_close_matches(name, choices, 1))
        for name in sorted(names)
    ]
    return TypeError(f"{receiver} takes no argument {', '.join(described)}")
