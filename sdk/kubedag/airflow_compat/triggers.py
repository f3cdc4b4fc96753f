"""What deferrable operators wait on. `kubedag.execution.deferral` runs them."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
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
