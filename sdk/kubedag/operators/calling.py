"""Calling a task's function: its own arguments, plus whichever context values its parameters name."""

import inspect
from collections.abc import Callable, Generator, Mapping, Sequence
from typing import Any

from kubedag.definitions.assets import Metadata
from kubedag.definitions.context import Context, get_current_context


def determine_kwargs(func: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `kwargs` that the function takes besides `args`: all of them if it has `**kwargs`."""
    parameters = list(inspect.signature(func).parameters.values())
    positional = [each.name for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
    offered = {*kwargs, *(kwargs.unlisted if isinstance(kwargs, Context) else ())}
    named = [each.name for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
    wanted = [name for name in named if name in offered]
    if any(each.kind is each.VAR_KEYWORD for each in parameters):
        wanted += kwargs
    filled = positional[: len(args)]
    return {name: kwargs[name] for name in wanted if name not in filled}


def call(function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """The function's result, be it plain, a coroutine function or a generator function."""
    result = function(*args, **kwargs)
    if inspect.iscoroutine(result):
        import asyncio

        return asyncio.run(result)
    return _exhaust(result) if inspect.isgeneratorfunction(function) else result


def _exhaust(generator: Generator[object, None, Any]) -> Any:
    """What a task yields describes its assets. Its result is what it returns."""
    while True:
        try:
            item = next(generator)
        except StopIteration as stop:
            return stop.value
        if isinstance(item, Metadata):
            get_current_context()["outlet_events"].note(item)
