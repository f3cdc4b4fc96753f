"""Waiting without a Pod: the attempt ends, and the controller starts another of the same try when the wait is over."""

import time
from datetime import UTC, datetime
from typing import Any, Final

from kubedag.definitions.context import Context
from kubedag.definitions.operator import BaseOperator
from kubedag.exceptions import AirflowRescheduleException
from kubedag.wire import Awaited, Result

WORTH_A_POD: Final = 3.0
"""Seconds. A shorter wait would be over before a new Pod had started."""


class TaskWaiting(AirflowRescheduleException):
    """Unlike a sensor's rescheduling, this stands for a wait inside `execute`, so `execution_timeout` runs on."""

    def __init__(self, until: float, awaits: Awaited | None = None, **memo: Any) -> None:
        super().__init__(datetime.fromtimestamp(until, UTC))
        self.until = until
        self.awaits = awaits
        self.memo = memo

    def result(self, deadline: float | None) -> Result:
        until = self.until if deadline is None else min(self.until, deadline)
        result: Result = {"outcome": "waiting", "until": until, "memo": {"timed": True, **self.memo}}
        if self.awaits is not None:
            result["awaits"] = self.awaits
        return result


def pause(seconds: float) -> None:
    """Return after a short while, or end the attempt for a long one."""
    if seconds > WORTH_A_POD:
        raise TaskWaiting(time.time() + seconds)
    time.sleep(max(0, seconds))


def may_leave_pod(operator: BaseOperator, base: type[BaseOperator], context: Context, *, asked: bool) -> bool:
    """The next attempt starts from the top, which would repeat any code of the user's around `base.execute`.

    That is so for an operator called from inside another task, and for a subclass, unless its author `asked` for it.
    """
    return context["ti"].task is operator and (asked or type(operator).execute is base.execute)
