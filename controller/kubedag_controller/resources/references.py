"""References inside a task's arguments, and where an expansion's length comes from.

Both are free-form to the API server, whose schemas cannot recurse, so they are checked here.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from kubedag_controller.resources.dag import Expandable
from kubedag_controller.resources.problems import Invalid, did_you_mean


@dataclass(frozen=True)
class Output:
    task: str
    path: tuple[str | int, ...] = ()
    flatten: bool = False


@dataclass(frozen=True)
class ParamValue:
    name: str


@dataclass(frozen=True)
class GroupItem:
    name: str


@dataclass(frozen=True)
class Fixed:
    length: int


@dataclass(frozen=True)
class Joined:
    how: str
    """shortest or longest for a zip, or sum."""
    parts: tuple["Source", ...]


@dataclass(frozen=True)
class Computed:
    """Only a runner can tell the length, once these tasks have ended."""

    tasks: tuple[str, ...]


Reference = Output | ParamValue | GroupItem
Source = Reference | Fixed | Joined | Computed

_COMPANIONS = {"fromTask": {"path", "flatten"}, "fromParam": set(), "fromItem": set()}


def references(value: Any) -> Iterator[Reference]:
    """Every reference at any depth of an argument."""
    if isinstance(value, dict):
        if reference := _reference(value):
            yield reference
        elif set(value) != {"literal"}:
            yield from references(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from references(item)


def _reference(value: dict[str, Any]) -> Reference | None:
    kind = next((key for key in _COMPANIONS if key in value), None)
    if kind is None:
        for key in value:
            if meant := next((known for known in _COMPANIONS if known.lower() == key.lower().replace("_", "")), None):
                raise Invalid(f"{key!r} is spelt {meant!r}; to pass it as data, wrap it in {{literal: ...}}")
        return None
    if not isinstance(name := value[kind], str):
        raise Invalid(f"{kind} must be a name as text, not {name!r}")
    for key in sorted(value.keys() - _COMPANIONS[kind] - {kind}):
        raise Invalid(f"{kind} does not go with {key!r}{did_you_mean(key, _COMPANIONS[kind])}")
    if kind != "fromTask":
        return ParamValue(name) if kind == "fromParam" else GroupItem(name)
    path, flatten = value.get("path", []), value.get("flatten", False)
    if not isinstance(path, list) or any(type(step) not in (str, int) for step in path):
        raise Invalid(f"path must be a list of keys and positions, such as [rows, 0], not {path!r}")
    if not isinstance(flatten, bool):
        raise Invalid(f"flatten must be true or false, not {flatten!r}")
    return Output(name, tuple(path), flatten)


def sources(expandable: Expandable, *, compiled: bool) -> list[Source]:
    """The factors of an expansion's length. There are none if it is not mapped."""
    values = [*expandable.expand.values()] if expandable.expand_kwargs is None else [expandable.expand_kwargs]
    return [_source(value, compiled) for value in values]


def _source(value: Any, compiled: bool) -> Source:
    if isinstance(value, dict) and (reference := _reference(value)):
        return reference
    match value:
        case list():
            return Fixed(len(value))
        case {"literal": list(items) | dict(items), **rest} if not rest:
            return Fixed(len(items))
        case {"zip": [_, *_] as parts, **rest} if rest.keys() <= {"fill"}:
            return Joined("longest" if rest else "shortest", tuple(_source(part, compiled) for part in parts))
        case {"concat": [_, *_] as parts, **rest} if not rest:
            return Joined("sum", tuple(_source(part, compiled) for part in parts))
        case {"length": int(length)} if compiled and length >= 0:
            return Fixed(length)
        case {"computed": list(tasks)} if compiled:
            return Computed(tuple(map(str, tasks)))
    raise Invalid(f"cannot expand over {value!r}: give a list, or one of fromTask, fromParam, fromItem, zip and concat")


def leaves(parts: list[Source] | tuple[Source, ...]) -> Iterator[Source]:
    for part in parts:
        if isinstance(part, Joined):
            yield from leaves(part.parts)
        else:
            yield part


def producers(parts: list[Source] | tuple[Source, ...]) -> list[str]:
    """The tasks whose results these sources read."""
    found: list[str] = []
    for leaf in leaves(parts):
        found += [leaf.task] if isinstance(leaf, Output) else leaf.tasks if isinstance(leaf, Computed) else []
    return found
