"""What every kind of timed schedule answers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar, NamedTuple

from kubedag_controller.resources.problems import Invalid


class Tick(NamedTuple):
    """One scheduled run, in UTC."""

    due: datetime
    """When the run is created."""
    start: datetime
    """Its logical date, and the start of its data interval."""
    end: datetime
    owed_until: datetime | None = None
    """While it makes up for the time since `resumeAfter`: no tick that was due by then may be left out."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    start: datetime | None = None
    end: datetime | None = None
    catchup: bool = False
    resume_after: datetime | None = None


class Timetable(ABC):
    is_once: ClassVar[bool] = False
    one_at_a_time: ClassVar[bool] = False
    """A tick has to wait for the end of the run before it."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits

    @property
    def floats(self) -> bool:
        """Whether its times depend on when the DAG first ran."""
        return False

    @abstractmethod
    def next(self, last: Tick | None, now: datetime, *, since: datetime | None = None) -> Tick | None:
        """The tick to run after `last`, which may come from another schedule. It may be due later than `now`.

        `since` is when the schedule took effect. With it, a DAG's very first tick survives an outage as later ones do.
        """

    def between(self, first: datetime, last: datetime, ticked: Tick | None = None) -> Iterator[Tick]:
        """The ticks with a logical date in the closed range. A period keeps in step with `ticked`, which has run."""
        raise Invalid(f"a schedule of {'@once' if self.is_once else '@continuous'} has no dates to backfill")

    def upcoming(self, moment: datetime) -> Iterator[Tick]:
        """The ticks that are due after the moment, for a DAG that has missed none."""
        tick = self.next(None, moment)
        return iter([tick] if tick and tick.due > moment else [])

    def interval_for(self, logical_date: datetime) -> tuple[datetime, datetime]:
        """The data interval of a manual run."""
        return logical_date, logical_date

    def around(self, logical_date: datetime) -> tuple[datetime | None, datetime | None]:
        """The logical dates before and after this one."""
        return None, None
