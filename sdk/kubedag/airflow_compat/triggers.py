"""What deferrable operators wait on. `kubedag.execution.deferral` runs them."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from kubedag.logs import LoggingMixin


@dataclass
class TriggerEvent:
    payload: Any


class TaskEndEvent(TriggerEvent):
    """Ends the task, which is not resumed."""

    def __init__(self, *, xcoms: dict[str, Any] | None = None) -> None:
        super().__init__(None)
        self.xcoms = xcoms or {}


class TaskSuccessEvent(TaskEndEvent):
    pass


class TaskFailedEvent(TaskEndEvent):
    pass


class TaskSkippedEvent(TaskEndEvent):
    pass


@dataclass
class StartTriggerArgs:
    """Lets Airflow start a task at its trigger. Here such a task starts at `execute`, which then defers."""

    trigger_cls: str
    next_method: str
    trigger_kwargs: dict[str, Any] | None = None
    next_kwargs: dict[str, Any] | None = None
    timeout: timedelta | None = None


class BaseTrigger(LoggingMixin):
    task_instance: Any = None

    def __init__(self, **kwargs: Any) -> None:
        super().__init__()

    def run(self) -> AsyncIterator[TriggerEvent]:
        """An async generator. Its first event resumes the task."""
        raise NotImplementedError(f"{type(self).__name__} does not define run()")

    async def cleanup(self) -> None:
        """Called once the trigger has stopped, however that came about."""


class DateTimeTrigger(BaseTrigger):
    """Its event is the moment that it waited for."""

    def __init__(self, moment: datetime) -> None:
        super().__init__()
        if moment.tzinfo is None:
            raise ValueError("DateTimeTrigger needs a moment with a time zone")
        self.moment = moment

    async def run(self) -> AsyncIterator[TriggerEvent]:
        import asyncio

        while (left := (self.moment - datetime.now(UTC)).total_seconds()) > 0:
            await asyncio.sleep(left)
        yield TriggerEvent(self.moment)


class TimeDeltaTrigger(DateTimeTrigger):
    def __init__(self, delta: timedelta) -> None:
        super().__init__(datetime.now(UTC) + delta)
