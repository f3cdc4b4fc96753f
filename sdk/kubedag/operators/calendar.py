"""Branches on the time of day or the day of the week."""

from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta
from enum import IntEnum
from typing import Any

from kubedag.definitions.arguments import as_list
from kubedag.definitions.context import Context
from kubedag.operators.branch import BaseBranchOperator, Choice


class WeekDay(IntEnum):
    MONDAY = 1
    TUESDAY = 2
    WEDNESDAY = 3
    THURSDAY = 4
    FRIDAY = 5
    SATURDAY = 6
    SUNDAY = 7

    @classmethod
    def validate_week_day(cls, week_day: "Days") -> set["WeekDay"]:
        try:
            return {cls[day.upper()] if isinstance(day, str) else cls(day) for day in as_list(week_day)}
        except KeyError as error:
            raise ValueError(f"{error} is not a day of the week") from None


Days = str | WeekDay | Iterable[str | WeekDay]


def moment_for(context: Context, *, logical: bool) -> datetime:
    """The run's logical date, or else the present, in the DAG's time zone."""
    moment: datetime = context["logical_date"] if logical else datetime.now(UTC)
    return moment.astimezone(context["dag"].timezone)


class _CalendarBranch(BaseBranchOperator):
    def __init__(
        self,
        *,
        follow_task_ids_if_true: Choice,
        follow_task_ids_if_false: Choice,
        use_task_logical_date: bool = False,
        use_task_execution_date: bool = False,
        use_task_execution_day: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.follow_task_ids_if_true = follow_task_ids_if_true
        self.follow_task_ids_if_false = follow_task_ids_if_false
        self.use_task_logical_date = use_task_logical_date or use_task_execution_date or use_task_execution_day

    def holds(self, moment: datetime) -> bool:
        raise NotImplementedError

    def choose_branch(self, context: Context) -> Choice:
        holds = self.holds(moment_for(context, logical=self.use_task_logical_date))
        return self.follow_task_ids_if_true if holds else self.follow_task_ids_if_false


class BranchDayOfWeekOperator(_CalendarBranch):
    def __init__(self, *, week_day: Days, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.week_day = WeekDay.validate_week_day(week_day)

    def holds(self, moment: datetime) -> bool:
        return moment.isoweekday() in self.week_day


class BranchDateTimeOperator(_CalendarBranch):
    """True between two bounds, either of which may be None. Of two times out of order, the upper is tomorrow's."""

    def __init__(
        self, *, target_lower: datetime | time | None, target_upper: datetime | time | None, **kwargs: Any
    ) -> None:
        if target_lower is None and target_upper is None:
            raise ValueError("Give target_lower, target_upper or both")
        super().__init__(**kwargs)
        self.target_lower = target_lower
        self.target_upper = target_upper

    def holds(self, moment: datetime) -> bool:
        lower, upper = (self._on_day_of(moment, bound) for bound in (self.target_lower, self.target_upper))
        if isinstance(self.target_lower, time) and isinstance(self.target_upper, time) and upper < lower:
            upper += timedelta(days=1)
        return lower <= moment <= upper

    def _on_day_of(self, moment: datetime, bound: datetime | time | None) -> datetime:
        if bound is None:
            return moment
        dated = datetime.combine(moment.date(), bound) if isinstance(bound, time) else bound
        return dated if dated.tzinfo else dated.replace(tzinfo=self.dag.timezone)
