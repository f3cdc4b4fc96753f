"""A function's arguments, made fit for another interpreter, which has no kubedag and may have no pendulum."""

from datetime import date, datetime, time, timedelta
from typing import Any

from kubedag.definitions.nesting import rebuild
from kubedag.sketches import package_of
from kubedag.xcom import LazySequence


def portable(arguments: Any, *, has_pendulum: bool) -> Any:
    def change(value: Any) -> Any:
        if isinstance(value, LazySequence):
            return rebuild(list(value), change)
        return value if has_pendulum else _without_pendulum(value)

    return rebuild(arguments, change)


def _without_pendulum(value: Any) -> Any:
    if isinstance(value, timedelta) and package_of(value) == "pendulum":
        return timedelta(seconds=value.total_seconds())
    for kind in (datetime, date, time):
        if isinstance(value, kind) and "pendulum" in (package_of(value), package_of(getattr(value, "tzinfo", None))):
            return kind.fromisoformat(value.isoformat())
    return value
