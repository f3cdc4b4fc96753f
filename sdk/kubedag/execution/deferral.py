"""Deferrable operators. A wait for a moment frees the Pod. Any other trigger runs in the task's own process."""

from __future__ import annotations

import asyncio
import json
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn, cast

from kubedag.airflow_compat.triggers import (
    DateTimeTrigger,
    TaskEndEvent,
    TaskFailedEvent,
    TaskSkippedEvent,
    TimeDeltaTrigger,
    TriggerEvent,
)
from kubedag.definitions.arguments import as_duration
from kubedag.definitions.context import Context
from kubedag.definitions.operator import BaseOperator
from kubedag.exceptions import (
    AirflowException,
    AirflowRescheduleException,
    AirflowSensorTimeout,
    AirflowSkipException,
    TaskDeferralError,
    TaskDeferralTimeout,
    TaskDeferred,
)
from kubedag.execution.waiting import WORTH_A_POD, TaskWaiting
from kubedag.sensors.base import BaseSensorOperator
from kubedag.wire import RETURN_KEY, Stored
from kubedag.xcom import Unreadable, Unstorable, decode, encode

if TYPE_CHECKING:
    from kubedag.execution.task_instance import TaskInstance

_MEMO_LIMIT = 60 * 1024


def resume(operator: BaseOperator, deferred: TaskDeferred, context: Context) -> Any:
    """A sensor's `timeout` and `soft_fail` hold for a deferred wait as they do for pokes."""
    try:
        return _resume(operator, deferred, context)
    except AirflowException as error:
        if not isinstance(operator, BaseSensorOperator) or isinstance(
            error, AirflowSkipException | AirflowRescheduleException
        ):
            raise
        if operator.soft_fail or operator.never_fail:
            raise AirflowSkipException(f"The sensor gave up: {error}") from error
        if isinstance(error, TaskDeferralTimeout):
            raise AirflowSensorTimeout(str(error)) from None
        raise


def _resume(operator: BaseOperator, deferred: TaskDeferred, context: Context) -> Any:
    ti = context["ti"]
    while True:
        _leave_pod_if_possible(deferred, ti)
        deferred.trigger.task_instance = ti
        event = asyncio.run(_first_event(deferred))
        if isinstance(event, TaskEndEvent):
            return _end(event, ti)
        arguments = {**(deferred.kwargs or {}), "event": event.payload}
        try:
            return getattr(operator, deferred.method_name)(context, **arguments)
        except TaskDeferred as again:
            deferred = again


def _end(event: TaskEndEvent, ti: TaskInstance) -> Any:
    for key in event.xcoms.keys() - {RETURN_KEY}:
        ti.xcom_push(key, event.xcoms[key])
    if isinstance(event, TaskSkippedEvent):
        raise AirflowSkipException("The trigger skipped the task")
    if isinstance(event, TaskFailedEvent):
        raise TaskDeferralError("The trigger failed the task")
    return event.xcoms.get(RETURN_KEY)


def restore(stored: Stored, ti: TaskInstance) -> TaskDeferred:
    """The deferral with which the last attempt ended. What that attempt had pushed and skipped counts again."""
    kept = decode(stored, _NoObjects())
    ti.skipped.update(kept["skipped"])
    for key, value in kept["xcom"].items():
        ti.xcom_push(key, value)
    left = None if kept["expires"] is None else kept["expires"] - time.time()
    if left is not None and left <= 0:
        raise TaskDeferralTimeout("The trigger gave no event within its timeout")
    trigger = DateTimeTrigger(kept["moment"])
    return TaskDeferred(trigger=trigger, method_name=kept["method"], kwargs=kept["kwargs"], timeout=left)


def _leave_pod_if_possible(deferred: TaskDeferred, ti: TaskInstance) -> None:
    if type(deferred.trigger) not in (DateTimeTrigger, TimeDeltaTrigger):
        return
    now, due = time.time(), deferred.trigger.moment.timestamp()
    until = due if deferred.timeout is None else min(due, now + as_duration(deferred.timeout).total_seconds())
    if until - now <= WORTH_A_POD or not ti.outlet_events.is_blank:
        return
    kept = {
        "method": deferred.method_name,
        "kwargs": deferred.kwargs,
        "moment": deferred.trigger.moment,
        "expires": until if until < due else None,
        "xcom": {key: ti.outputs.read_back(key) for key in sorted(ti.pushed_keys)},
        "skipped": sorted(ti.skipped),
    }
    try:
        stored = encode(kept, objects=_NoObjects(), label="deferral", inline_limit=_MEMO_LIMIT)
        if len(json.dumps(stored)) > _MEMO_LIMIT:
            raise _TooLarge
        decode(stored, _NoObjects())
    except (Unstorable, Unreadable, _TooLarge) as error:
        reason = "they are too large" if isinstance(error, _TooLarge) else error
        ti.log.info("Waiting in this Pod, as the deferral's kwargs and XComs cannot be kept for another: %s", reason)
        return
    raise TaskWaiting(until, deferred=stored)


class _TooLarge(Exception):
    pass


class _NoObjects:
    """A memo has to hold its values itself."""

    def read(self, name: str, offset: int, size: int) -> NoReturn:
        raise _TooLarge

    def write(self, label: str, parts: Sequence[bytes | memoryview]) -> NoReturn:
        raise _TooLarge


async def _first_event(deferred: TaskDeferred) -> TriggerEvent:
    seconds = None if deferred.timeout is None else as_duration(deferred.timeout).total_seconds()
    try:
        async with asyncio.timeout(seconds) as limit:
            async for event in deferred.trigger.run():
                return cast(TriggerEvent, event)
    except TimeoutError:
        if limit.expired():
            raise TaskDeferralTimeout(f"The trigger gave no event within {seconds:g}s") from None
        raise
    finally:
        await deferred.trigger.cleanup()
    raise TaskDeferralError("The trigger ended without an event")
