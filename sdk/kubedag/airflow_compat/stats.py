"""Airflow's `Stats`. As in an Airflow with no metrics backend, nothing listens."""

import time
from typing import Any, Self


class Timer:
    duration: float | None = None
    """In milliseconds, once it has stopped."""

    def start(self) -> Self:
        self._started = time.perf_counter()
        return self

    def stop(self, send: bool = True) -> None:
        self.duration = (time.perf_counter() - self._started) * 1000

    __enter__ = start

    def __exit__(self, *error: object) -> None:
        self.stop()


class Stats:
    @staticmethod
    def incr(*args: Any, **kwargs: Any) -> None:
        pass

    decr = gauge = timing = incr

    @staticmethod
    def timer(*args: Any, **kwargs: Any) -> Timer:
        return Timer()
