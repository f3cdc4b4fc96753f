"""The exceptions that DAG files raise and catch. They keep Airflow's names and ancestry, so `except` clauses hold."""

from datetime import datetime, timedelta
from typing import Any


class AirflowException(Exception):
    """The base of the errors that kubedag raises on purpose. Raised in a task, it fails the try like any other."""


class Unsupported(AirflowException):
    """Code uses a part of Airflow that kubedag lacks. The message says what to do instead."""


class AirflowSkipException(AirflowException):
    """Ends the task as skipped."""


class AirflowFailException(AirflowException):
    """Fails the task and gives up its remaining retries."""


class UnsafeText(AirflowFailException):
    """Text from whoever started the run would be taken as code. Another try would do the same."""


class AirflowSensorTimeout(AirflowException):
    """A sensor ran out of time. It is not retried."""


class AirflowRescheduleException(AirflowException):
    """Frees the Pod, and asks to run the same try again at `reschedule_date`."""

    def __init__(self, reschedule_date: datetime) -> None:
        super().__init__(reschedule_date)
        self.reschedule_date = reschedule_date


class AirflowTaskTimeout(BaseException):
    """The try ran past `execution_timeout`. It is no `Exception`, so that a task's broad handler cannot swallow it."""


class AirflowTaskTerminated(BaseException):
    """The task's process was told to stop."""


class AirflowNotFoundException(AirflowException):
    """A connection or another named thing does not exist."""


class AirflowBadRequest(AirflowException):
    """A request to another service was malformed."""


class AirflowConfigException(AirflowException):
    """A setting is missing or wrong."""


class AirflowOptionalProviderFeatureException(AirflowException):
    """A provider's feature needs a package that is not installed."""


class AirflowDagCycleException(AirflowException):
    """Tasks depend on each other in a circle."""


class AirflowTimetableInvalid(AirflowException):
    """A schedule cannot be understood."""


class DuplicateTaskIdFound(AirflowException):
    """Two tasks or groups of one DAG have the same id."""


class TaskAlreadyInTaskGroup(AirflowException):
    """A task was added to a second group."""


class TaskNotFound(AirflowException):
    """The DAG has no task with that id."""


class DagNotFound(AirflowNotFoundException):
    """No DAG has that id."""


class DagRunAlreadyExists(AirflowBadRequest, AirflowFailException):
    """A task tried to start a run whose id is taken. It is not retried."""


class ParamValidationError(AirflowException, ValueError):
    """A param has no value, or one that does not fit its schema."""


class XComNotFound(AirflowException):
    """A task asked for an XCom key that its producer did not push."""


class UnmappableXComTypePushed(AirflowException):
    """A task returned something other than a list or dict, and another task expands over it."""


class XComForMappingNotPushed(AirflowException):
    """A task returned nothing, and another task expands over it."""


class TaskDeferred(BaseException):
    """An operator waits for its trigger's first event, and then carries on in the named method."""

    def __init__(
        self,
        *,
        trigger: Any,
        method_name: str,
        kwargs: dict[str, Any] | None = None,
        timeout: timedelta | float | None = None,
    ) -> None:
        super().__init__()
        self.trigger = trigger
        self.method_name = method_name
        self.kwargs = kwargs
        self.timeout = timeout


class TaskDeferralError(AirflowException):
    """A deferred task could not be resumed."""


class TaskDeferralTimeout(TaskDeferralError):
    """A trigger gave no event in time."""


class AirflowProviderDeprecationWarning(DeprecationWarning):
    """Providers warn with this about their own old names."""


class RemovedInAirflow3Warning(DeprecationWarning):
    """Providers warn with this about forms from Airflow 2."""


class RemovedInAirflow4Warning(DeprecationWarning):
    """Providers warn with this about forms from Airflow 3."""
