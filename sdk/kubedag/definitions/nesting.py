"""Walks over a task's arguments, where references and templates may sit at any depth."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

from kubedag.definitions.dependencies import Linkable


def contents(value: Any) -> Iterator[Any]:
    """Everything in an argument that is not itself a container: the places where references and templates can be."""
    if isinstance(value, dict):
        value = list(value.values())
    elif _has_template_fields(value):
        value = [getattr(value, name, None) for name in value.template_fields]
    if isinstance(value, list | tuple | set | frozenset):
        for item in value:
            yield from contents(item)
    else:
        yield value


def _has_template_fields(value: Any) -> bool:
    """Whether an argument asks for some of its attributes to be rendered. Another task is left alone."""
    return not isinstance(value, type | Linkable) and isinstance(
        getattr(value, "template_fields", None), list | tuple | set
    )


def rebuild(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy of an argument with each of its `contents` changed. The original is shared by every attempt."""
    if isinstance(value, dict):
        twin = copy.copy(value)
        for key, item in value.items():
            twin[key] = rebuild(item, change)
        return twin
    if _has_template_fields(value):
        twin = copy.copy(value)
        for name in value.template_fields:
            setattr(twin, name, rebuild(getattr(value, name), change))
        return twin
    if isinstance(value, list | tuple | set | frozenset):
        items = [rebuild(item, change) for item in value]
        if type(value) in (list, tuple, set, frozenset):
            return type(value)(items)
        if all(new is old for new, old in zip(items, value, strict=True)):
            return value
        return getattr(value, "_make", type(value))(items)
    return change(value)
