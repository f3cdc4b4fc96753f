"""What deferrable operators wait on. `kubedag.execution.deferral` runs them."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from kubedag.logs import LoggingMixin


@dataclass
class TriggerEvent:
    payload: Any


class BaseTrigger(LoggingMixin):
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
