"""Deferrable operators. The trigger runs in the task's own process, so they work, but hold their Pod as they wait."""

import asyncio
from typing import Any

from kubedag.definitions.arguments import as_duration
from kubedag.definitions.context import Context
from kubedag.definitions.operator import BaseOperator
from kubedag.exceptions import TaskDeferralError, TaskDeferred


def resume(operator: BaseOperator, deferred: TaskDeferred, context: Context) -> Any:
    while True:
        event = asyncio.run(_first_event(deferred))
        try:
            return getattr(operator, deferred.method_name)(context, **{**(deferred.kwargs or {}), "event": event})
        except TaskDeferred as again:
            deferred = again


async def _first_event(deferred: TaskDeferred) -> Any:
    seconds = None if deferred.timeout is None else as_duration(deferred.timeout).total_seconds()
    try:
        async with asyncio.timeout(seconds) as limit:
            async for event in deferred.trigger.run():
                return event.payload
    except TimeoutError:
        if limit.expired():
            raise TaskDeferralError(f"The trigger gave no event within {seconds:g}s") from None
        raise
    finally:
        await deferred.trigger.cleanup()
    raise TaskDeferralError("The trigger ended without an event")
