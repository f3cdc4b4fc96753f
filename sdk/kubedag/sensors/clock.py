"""Sensors that wait for a moment. They know when it comes, so in any mode no Pod runs until then."""

import time
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from datetime import time as time_of_day
from typing import Any

from kubedag.definitions.arguments import as_moment
from kubedag.definitions.context import Context
from kubedag.execution.waiting import pause
from kubedag.operators.calendar import Days, WeekDay, moment_for
from kubedag.sensors.base import BaseSensorOperator


class _MomentSensor(BaseSensorOperator):
    deferrable = False
    """A subclass with its own `poke` then frees its Pod too. The two `from_trigger` arguments add nothing to that."""

    def __init__(
        self,
        *,
        deferrable: bool = False,
        start_from_trigger: bool = False,
        end_from_trigger: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if deferrable or self.deferrable:
            self.mode = "reschedule"

    def moment(self, context: Context) -> datetime:
        raise NotImplementedError

    def poke(self, context: Context) -> bool:
        self.log.info("Waiting until %s", self.moment(context).isoformat())
        return datetime.now(UTC) >= self.moment(context)

    def _knows_its_wait(self) -> bool:
        return type(self).poke is _MomentSensor.poke

    def _wait(self, context: Context, deadline: float) -> None:
        pause(min(self.moment(context).timestamp(), deadline) - time.time())

    def _pause_between_pokes(self, context: Context, waited: float) -> float:
        if not self._knows_its_wait():
            return super()._pause_between_pokes(context, waited)
        return max(0, min(self.moment(context).timestamp() - time.time(), self.timeout - waited))


class DateTimeSensor(_MomentSensor):
    template_fields: Collection[str] = ("target_time",)

    def __init__(self, *, target_time: str | datetime, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.target_time = target_time

    def moment(self, context: Context) -> datetime:
        return as_moment(self.target_time)


class TimeSensor(_MomentSensor):
    """Waits for a time of the day on which it starts, in the DAG's time zone."""

    def __init__(self, *, target_time: time_of_day, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.target_time = target_time

    def moment(self, context: Context) -> datetime:
        zone = self.target_time.tzinfo or self.dag.timezone
        return datetime.combine(datetime.fromtimestamp(context["ti"].first_started, zone), self.target_time, zone)


class TimeDeltaSensor(_MomentSensor):
    """Waits until `delta` after the end of the run's data interval."""

    template_fields: Collection[str] = ("delta",)

    def __init__(self, *, delta: timedelta, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.delta = delta

    def moment(self, context: Context) -> datetime:
        return as_moment(context["data_interval_end"] + self.delta)


class WaitSensor(_MomentSensor):
    """Waits for a while from its own start. A number is minutes."""

    template_fields: Collection[str] = ("time_to_wait",)

    def __init__(self, *, time_to_wait: timedelta | int | str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.time_to_wait = time_to_wait

    def moment(self, context: Context) -> datetime:
        wait = self.time_to_wait
        start = datetime.fromtimestamp(context["ti"].first_started, UTC)
        return start + (wait if isinstance(wait, timedelta) else timedelta(minutes=float(wait)))


class DateTimeSensorAsync(DateTimeSensor):
    deferrable = True


class TimeSensorAsync(TimeSensor):
    deferrable = True


class TimeDeltaSensorAsync(TimeDeltaSensor):
    deferrable = True


class DayOfWeekSensor(BaseSensorOperator):
    def __init__(
        self,
        *,
        week_day: Days,
        use_task_logical_date: bool = False,
        use_task_execution_day: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.week_day = WeekDay.validate_week_day(week_day)
        self.use_task_logical_date = use_task_logical_date or use_task_execution_day

    def poke(self, context: Context) -> bool:
        return moment_for(context, logical=self.use_task_logical_date).isoweekday() in self.week_day
