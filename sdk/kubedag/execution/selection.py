"""What a path means among one instance's XComs. Producers measure by this rule and consumers read by it."""

import re
from collections.abc import Callable, Mapping
from typing import Any, Final

from kubedag.definitions.node import TaskNode
from kubedag.definitions.references import element_key
from kubedag.exceptions import XComNotFound
from kubedag.wire import RETURN_KEY, Subscripts

ABSENT: Final = object()
Read = Callable[[str], Any]
"""Gives the value of one key, or ABSENT."""

_ELEMENT = re.compile(rf"{RETURN_KEY}__([0-9]+)")


def select(producer: TaskNode, path: Subscripts, read: Read) -> Any:
    """A first text subscript names an XCom key, or failing that a key of the returned dict. It may be ABSENT."""
    if path and isinstance(key := path[0], str):
        value, rest = read(key), path[1:]
        if value is ABSENT and key != RETURN_KEY:
            returned = read(RETURN_KEY)
            value = returned.get(key, ABSENT) if isinstance(returned, Mapping) else tuple_element(returned, key)
    else:
        value, rest = read(RETURN_KEY), path
        if producer.unpacked and value is not ABSENT:
            value = (value, *(read(element_key(position)) for position in range(1, producer.unpacked)))
    for step in () if value is ABSENT else rest:
        try:
            value = value[step]
        except (LookupError, TypeError) as error:
            raise XComNotFound(f"{describe(producer, path)} does not exist: {error!r}") from None
    return value


def require(producer: TaskNode, path: Subscripts, value: Any) -> Any:
    """An absent result is None, but an absent key that the task never promised is a mistake."""
    if value is not ABSENT:
        return value
    if path and isinstance(key := path[0], str):
        is_promised = key == RETURN_KEY or producer.multiple_outputs or (producer.unpacked and names_element(key))
        if not is_promised:
            raise XComNotFound(f"Task {producer.task_id!r} pushed no XCom {key!r}, and returned no dict that holds it")
    return None


def names_element(key: str) -> bool:
    return _ELEMENT.fullmatch(key) is not None


def tuple_element(returned: Any, key: str) -> Any:
    """`return_value__1` of a tuple that was stored whole."""
    match = _ELEMENT.fullmatch(key)
    return (
        returned[int(match[1])] if match and isinstance(returned, tuple) and int(match[1]) < len(returned) else ABSENT
    )


def describe(producer: TaskNode, path: Subscripts) -> str:
    part = "".join(f"[{step!r}]" for step in path)
    return f"The result of task {producer.task_id!r}" + (f" at {part}" if part else "")
