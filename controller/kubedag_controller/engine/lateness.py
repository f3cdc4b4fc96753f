"""Deadlines and SLAs: times at which a run that has not got far enough is reported as late."""

import bisect
from collections.abc import Iterator
from typing import Final, Literal, NamedTuple

from kubedag_controller.engine.instance import FINAL
from kubedag_controller.engine.table import Table

MAX_REPORTED: Final = 10


class Alarm(NamedTuple):
    at: float
    kind: Literal["sla", "deadline"]
    subject: str
    """The task, or the deadline's position."""
    message: str


class Lateness:
    def __init__(self, alarms: list[Alarm]) -> None:
        self._alarms = sorted(alarms)
        self.checked: float | None = None
        """The time up to which alarms have been looked at."""
        self.missed: list[str] = []

    @property
    def next_at(self) -> float | None:
        position = self._position(self.checked)
        return self._alarms[position].at if position < len(self._alarms) else None

    def ring(self, table: Table, now: float) -> Iterator[Alarm]:
        """The alarms that have come due and find their work unfinished."""
        due, self.checked = self._alarms[self._position(self.checked) : self._position(now)], now
        for alarm in due:
            if alarm.kind == "deadline" or table.states(alarm.subject) - FINAL:
                self.missed = [*self.missed, alarm.message][:MAX_REPORTED]
                yield alarm

    def _position(self, time: float | None) -> int:
        return 0 if time is None else bisect.bisect_right(self._alarms, time, key=lambda alarm: alarm.at)
