"""Keeps Python's cycle collector out of the way of large values and wide runs."""

import functools
import gc
from collections.abc import Callable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


# A context manager would do, but on Python 3.15 decorating with one imports `inspect` in every task.
def collector_paused(function: Callable[P, T]) -> Callable[P, T]:
    """Making millions of containers sets off full collections that free nothing, and that take most of the time."""

    @functools.wraps(function)
    def paused(*args: P.args, **kwargs: P.kwargs) -> T:
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            return function(*args, **kwargs)
        finally:
            if was_enabled:
                gc.enable()

    return paused
