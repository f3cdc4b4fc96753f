"""BaseSensorOperator: a subclass gives `poke`, and this repeats it until it is true or time is up."""

import time
from datetime import UTC, datetime, timedelta
from typing import Any

from kubedag.definitions.arguments import as_duration
from kubedag.definitions.context import Context
from kubedag.definitions.operator import BaseOperator
from kubedag.exceptions import (
    AirflowFailException,
    AirflowRescheduleException,
    AirflowSensorTimeout,
    AirflowSkipException,
    AirflowTaskTimeout,
)
from kubedag.execution.waiting import may_leave_pod
from kubedag.operators.branch import SkipMixin


class PokeReturnValue:
    """What `poke` may return instead of a bool, to give the sensor a result."""

    def __init__(self, is_done: bool, xcom_value: Any = None) -> None:
        self.is_done = is_done
        self.xcom_value = xcom_value

    def __bool__(self) -> bool:
        return bool(self.is_done)


class BaseSensorOperator(BaseOperator, SkipMixin):
    """With `mode="reschedule"` no Pod runs between two pokes."""

    valid_modes = ("poke", "reschedule")

    def __init__(
        self,
        *,
        poke_interval: timedelta | float = 60,
        timeout: timedelta | float | None = None,
        soft_fail: bool = False,
        mode: str = "poke",
        exponential_backoff: bool = False,
        max_wait: timedelta | float | None = None,
        silent_fail: bool = False,
        never_fail: bool = False,
        **kwargs: Any,
    ) -> None:
        if mode not in self.valid_modes:
            raise ValueError(f"mode must be poke or reschedule, not {mode!r}")
        if soft_fail and never_fail:
            raise ValueError("Give soft_fail or never_fail, not both")
        super().__init__(**kwargs)
        self.poke_interval = as_duration(poke_interval).total_seconds()
        self.timeout = as_duration(timedelta(days=7) if timeout is None else timeout).total_seconds()
        self.soft_fail = soft_fail
        self.mode = mode
        self.exponential_backoff = exponential_backoff
        self.max_wait = None if max_wait is None else as_duration(max_wait)
        self.silent_fail = silent_fail
        self.never_fail = never_fail

    @property
    def reschedule(self) -> bool:
        return self.mode == "reschedule"

    def poke(self, context: Context) -> bool | PokeReturnValue:
        raise NotImplementedError(f"{self.task_type} does not define poke()")

    def execute(self, context: Context) -> Any:
        is_direct = self._knows_its_wait() and may_leave_pod(self, BaseSensorOperator, context, asked=self.reschedule)
        began = context["ti"].first_started if self.reschedule or is_direct else time.time()
        while not (answer := self._poke_once(context)):
            waited = time.time() - began
            if waited > self.timeout:
                message = f"Still waiting after {waited:.1f}s, and the sensor's timeout is {self.timeout:g}s"
                raise AirflowSkipException(message) if self.soft_fail else AirflowSensorTimeout(message)
            if is_direct and answer is not None:
                self._wait(context, began + self.timeout)
                continue
            pause = self._pause_between_pokes(context, waited)
            if self.reschedule:
                raise AirflowRescheduleException(datetime.now(UTC) + timedelta(seconds=pause))
            time.sleep(pause)
        return answer.xcom_value if isinstance(answer, PokeReturnValue) else None

    def _knows_its_wait(self) -> bool:
        """Whether `_wait` can tell the controller what `poke` waits for, so that nothing needs to poll."""
        return False

    def _wait(self, context: Context, deadline: float) -> None:
        raise NotImplementedError

    def _pause_between_pokes(self, context: Context, waited: float) -> float:
        if not self.exponential_backoff:
            return self.poke_interval
        # To pause for as long as it has waited doubles each pause, with no count to carry from one Pod to the next.
        pause = min(max(self.poke_interval, waited), self.timeout - waited)
        return min(pause, self.max_wait.total_seconds()) if self.max_wait else pause

    def _poke_once(self, context: Context) -> bool | PokeReturnValue | None:
        """None if it failed silently."""
        try:
            return self.poke(context)
        except (AirflowSkipException, AirflowRescheduleException):
            raise
        except (Exception, AirflowTaskTimeout) as error:
            is_final = isinstance(error, AirflowSensorTimeout | AirflowTaskTimeout | AirflowFailException)
            if self.silent_fail and not is_final:
                self.log.exception("The poke failed, which counts as not yet")
                return None
            if self.never_fail or (self.soft_fail and is_final):
                raise AirflowSkipException(f"The sensor gave up: {error}") from error
            raise
