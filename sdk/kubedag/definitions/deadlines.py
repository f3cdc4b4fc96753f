"""Deadlines: a time by which a run should have ended, and what to call if it has not."""

from __future__ import annotations

import inspect
import pkgutil
from collections.abc import Awaitable, Callable, Mapping
from datetime import datetime, timedelta
from typing import Any, ClassVar, Literal, NoReturn

from kubedag.definitions.arguments import as_moment


class Callback:
    """A function, a notifier class or the dotted path of either, with the arguments to give it."""

    def __init__(self, callback_callable: Callable[..., Any] | str, kwargs: Mapping[str, Any] | None = None) -> None:
        if not callable(callback_callable) and not (isinstance(callback_callable, str) and "." in callback_callable):
            raise TypeError(f"A callback is a function or its dotted path, not {callback_callable!r}")
        self.callback_callable = callback_callable
        self.kwargs = dict(kwargs or {})

    def call(self, context: Mapping[str, Any]) -> Any:
        given = self.callback_callable
        function = pkgutil.resolve_name(given) if isinstance(given, str) else given
        if inspect.isclass(function):
            made = function(**self.kwargs)
            result = made(context) if callable(made) else made
        elif _takes_context(function):
            result = function(**{**self.kwargs, "context": context})
        else:
            result = function(**self.kwargs)
        if inspect.isawaitable(result):
            import asyncio

            return asyncio.run(_awaited(result))
        return result


class AsyncCallback(Callback):
    pass


class SyncCallback(Callback):
    def __init__(
        self,
        callback_callable: Callable[..., Any] | str,
        kwargs: Mapping[str, Any] | None = None,
        executor: str | None = None,
    ) -> None:
        super().__init__(callback_callable, kwargs)
        self.executor = executor


class DeadlineReference:
    """What a deadline is counted from."""

    DAGRUN_QUEUED_AT: ClassVar[DeadlineReference]
    DAGRUN_LOGICAL_DATE: ClassVar[DeadlineReference]

    def __init__(self, since: Literal["created", "logicalDate"] | datetime) -> None:
        self.since = since

    @classmethod
    def FIXED_DATETIME(cls, dt: datetime) -> DeadlineReference:
        return cls(as_moment(dt))

    @classmethod
    def AVERAGE_RUNTIME(cls, max_runs: int = 0, min_runs: int | None = None) -> NoReturn:
        raise ValueError(
            "DeadlineReference.AVERAGE_RUNTIME is not supported: use DAGRUN_QUEUED_AT, "
            "with the longest time that a run should take as the interval"
        )


DeadlineReference.DAGRUN_QUEUED_AT = DeadlineReference("created")
DeadlineReference.DAGRUN_LOGICAL_DATE = DeadlineReference("logicalDate")


class DeadlineAlert:
    def __init__(
        self, reference: DeadlineReference, interval: timedelta, callback: Callback, name: str | None = None
    ) -> None:
        if not isinstance(reference, DeadlineReference):
            raise TypeError(f"A deadline's reference is one of DeadlineReference's, not {reference!r}")
        if not isinstance(interval, timedelta):
            raise TypeError(f"A deadline's interval is a timedelta, not {interval!r}")
        if interval < timedelta() and not isinstance(reference.since, datetime):
            raise ValueError("A deadline's interval can be negative only with DeadlineReference.FIXED_DATETIME")
        if not isinstance(callback, Callback):
            raise TypeError(f"A deadline's callback is an AsyncCallback or a SyncCallback, not {callback!r}")
        self.reference = reference
        self.interval = interval
        self.callback = callback
        self.name = name

    def call(self, context: Mapping[str, Any]) -> Any:
        """Run the callback to its end."""
        return self.callback.call(context)


def _takes_context(function: Callable[..., Any]) -> bool:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # Some built-in functions have no signature.
        return False
    return any(each.name == "context" or each.kind is each.VAR_KEYWORD for each in parameters)


async def _awaited(result: Awaitable[Any]) -> Any:
    return await result
