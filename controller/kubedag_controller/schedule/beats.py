"""A beat is the series of instants that a schedule names, whatever is then run at them."""

import bisect
from abc import ABC, abstractmethod
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Final

INSTANT: Final = timedelta(microseconds=1)


class Beat(ABC):
    """Moments go in and come out in UTC. None means that the series has no such member."""

    @abstractmethod
    def after(self, moment: datetime) -> datetime | None: ...

    @abstractmethod
    def before(self, moment: datetime) -> datetime | None: ...

    def floor(self, moment: datetime) -> datetime | None:
        return self.before(moment + INSTANT)

    def ceiling(self, moment: datetime) -> datetime | None:
        return self.after(moment - INSTANT)

    def through(self, anchor: datetime) -> "Beat":
        """A period has no instants of its own, and is counted from this one. Other beats stay as they are."""
        return self


class Dates(Beat):
    def __init__(self, dates: Iterable[datetime]) -> None:
        self._dates = sorted(set(dates))

    def after(self, moment: datetime) -> datetime | None:
        index = bisect.bisect_right(self._dates, moment)
        return self._dates[index] if index < len(self._dates) else None

    def before(self, moment: datetime) -> datetime | None:
        index = bisect.bisect_left(self._dates, moment)
        return self._dates[index - 1] if index else None


class Union(Beat):
    def __init__(self, beats: Iterable[Beat]) -> None:
        self._beats = list(beats)

    def after(self, moment: datetime) -> datetime | None:
        return min(filter(None, (beat.after(moment) for beat in self._beats)), default=None)

    def before(self, moment: datetime) -> datetime | None:
        return max(filter(None, (beat.before(moment) for beat in self._beats)), default=None)
