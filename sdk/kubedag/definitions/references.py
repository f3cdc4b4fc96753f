"""References: what a DAG file holds in place of a value that exists only when a task runs."""

from __future__ import annotations

import opcode
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from kubedag.definitions.nesting import contents, rebuild
from kubedag.definitions.sequences import NO_FILL, JoinedItems, MappedItems, ZippedItems, as_items, is_mappable
from kubedag.definitions.setup_teardown import TaskHandle
from kubedag.wire import RETURN_KEY

if TYPE_CHECKING:
    from kubedag.definitions.context import Context
    from kubedag.definitions.node import TaskNode

    # A class that descends from Any fits every parameter, so a typed task accepts a reference in place of a value.
    _StandIn: TypeAlias = Any
else:
    _StandIn = object

Path: TypeAlias = tuple[str | int, ...]


class XComArg(TaskHandle, _StandIn):  # type: ignore[misc]
    """A value to come. Passing one to a task makes that task wait for it. `XComArg(operator, key)` names an XCom."""

    def __new__(cls, *args: Any, **kwargs: Any) -> XComArg:
        return object.__new__(PlainXComArg if cls is XComArg else cls)

    def __init__(self, operator: TaskNode, key: str = RETURN_KEY) -> None:
        raise NotImplementedError

    def resolve(self, context: Context) -> Any:
        raise NotImplementedError

    def resolve_items(self, context: Context) -> Sequence[Any]:
        """The value as a sequence to expand over, which reads as little as it can."""
        return as_items(self.resolve(context))

    def resolve_lists(self, context: Context) -> Sequence[Sequence[Any]]:
        """Each of its items as such a sequence."""
        return MappedItems(self.resolve_items(context), as_items)

    def iter_references(self) -> Iterator[tuple[TaskNode, str]]:
        return ((task, getattr(self, "key", RETURN_KEY)) for task in self.roots)

    def map(self, function: Callable[[Any], Any]) -> XComArg:
        """Each item passed through a plain function. That happens in the task that reads it, not in one of its own."""
        if not callable(function) or hasattr(function, "expand"):
            raise TypeError(f"map() takes a plain function, not {function!r}; to map a task, write task.expand(items)")
        return MapXComArg(self, function)

    def zip(self, *others: Expandable, fillvalue: Any = NO_FILL) -> XComArg:
        """Tuples of items: as many as the shortest has, or with `fillvalue` as the longest has."""
        return ZipXComArg([self, *others], fillvalue)

    def concat(self, *others: Expandable) -> XComArg:
        return ConcatXComArg([self, *others])

    def flatten(self) -> XComArg:
        """Its items, which are lists, joined. For a mapped task those are its instances' results, in index order."""
        return FlatXComArg(self)

    def __getitem__(self, subscript: str | int) -> XComArg:
        if not isinstance(subscript, str | int):
            raise TypeError(f"A task's result takes text or a whole number as a subscript, not {subscript!r}")
        return self._subscript(subscript)

    def _subscript(self, subscript: str | int) -> XComArg:
        return PartXComArg(self, subscript)

    def __iter__(self) -> Iterator[XComArg]:
        # Only the calling instruction knows how many names stand on the left of `a, b = f()`.
        caller = sys._getframe(1)
        operation, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        if opcode.opname[operation] != "UNPACK_SEQUENCE":
            raise TypeError(
                "A task's result does not exist while the DAG is built, so it cannot be iterated over: "
                "pass it to task.expand(), or unpack it into a fixed number of names"
            )
        return iter(self._unpack(count))

    def _unpack(self, count: int) -> list[XComArg]:
        return [self[position] for position in range(count)]


Expandable: TypeAlias = XComArg | Sequence[Any] | Mapping[Any, Any]


class PlainXComArg(XComArg):
    """One task's output, or a part of it."""

    def __init__(self, operator: TaskNode, key: str = RETURN_KEY, *, path: Path = ()) -> None:
        self.operator = operator
        self.path = path if key == RETURN_KEY else (key, *path)

    @property
    def key(self) -> str:
        return self.path[0] if self.path and isinstance(self.path[0], str) else RETURN_KEY

    @property
    def roots(self) -> list[TaskNode]:
        return [self.operator]

    def resolve(self, context: Context) -> Any:
        return context["ti"].inputs.value(self)

    def resolve_items(self, context: Context) -> Sequence[Any]:
        items: Sequence[Any] = context["ti"].inputs.items(self)
        return items

    def resolve_lists(self, context: Context) -> Sequence[Sequence[Any]]:
        lists: Sequence[Sequence[Any]] = context["ti"].inputs.lists(self)
        return lists

    def _subscript(self, subscript: str | int) -> XComArg:
        return PlainXComArg(self.operator, path=(*self.path, subscript))

    def _unpack(self, count: int) -> list[XComArg]:
        if self.path:
            return super()._unpack(count)
        if self.operator.unpacked not in (None, count):
            raise ValueError(f"Task {self.operator.task_id!r} is unpacked into {self.operator.unpacked} and {count}")
        self.operator.unpacked = count
        return [self[element_key(position)] for position in range(count)]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PlainXComArg) and (self.operator, self.path) == (other.operator, other.path)

    def __hash__(self) -> int:
        return hash((self.operator, self.path))

    def __repr__(self) -> str:
        return f"XComArg({self.operator!r})" + "".join(f"[{step!r}]" for step in self.path)

    def __str__(self) -> str:
        """A template that pulls the value, so that a reference works inside an f-string."""
        rest = self.path[1:] if self.path[:1] == (self.key,) else self.path
        pull = f"task_instance.xcom_pull(task_ids={self.operator.task_id!r}, key={self.key!r})"
        return "{{ " + pull + "".join(f"[{step!r}]" for step in rest) + " }}"


def element_key(position: int) -> str:
    """The XCom key of one element of an unpacked tuple."""
    return f"{RETURN_KEY}__{position}" if position else RETURN_KEY


class LiteralValue(XComArg):
    """A value that reaches the task as it is, never rendered as a template."""

    def __init__(self, value: Any) -> None:
        self.value = value

    @property
    def roots(self) -> list[TaskNode]:
        return []

    def resolve(self, context: Context) -> Any:
        return self.value


def literal(value: Any) -> LiteralValue:
    """Keep Jinja away from a value: braces in it stay, and a name such as `run.sh` is not looked up as a file."""
    return LiteralValue(value)


class Collection(XComArg):
    """A list or dict, written out in the DAG file, that is expanded over. It may hold references."""

    def __init__(self, value: Sequence[Any] | Mapping[Any, Any]) -> None:
        self.written = as_items(value)

    @property
    def roots(self) -> list[TaskNode]:
        return producers_in(self.written)

    def resolve(self, context: Context) -> Any:
        return MappedItems(self.written, lambda item: resolve_all(item, context))


def as_source(value: Expandable) -> XComArg:
    if isinstance(value, XComArg):
        return value
    if not is_mappable(value):
        raise ValueError(f"Cannot expand over {type(value).__name__}: give a list, a dict or a task's result")
    return Collection(value)


class DerivedXComArg(XComArg):
    """A value computed from other references, by whichever task reads it."""

    def __init__(self, sources: Sequence[Expandable]) -> None:
        self.sources = [as_source(source) for source in sources]

    @property
    def roots(self) -> list[TaskNode]:
        return producers_in(self.sources)


class MapXComArg(DerivedXComArg):
    def __init__(self, source: XComArg, function: Callable[[Any], Any]) -> None:
        super().__init__([source])
        self.function = function

    def resolve(self, context: Context) -> Any:
        return MappedItems(self.sources[0].resolve_items(context), self.function)


class ZipXComArg(DerivedXComArg):
    def __init__(self, sources: Sequence[Expandable], fillvalue: Any = NO_FILL) -> None:
        super().__init__(sources)
        self.fillvalue = fillvalue

    def resolve(self, context: Context) -> Any:
        return ZippedItems([source.resolve_items(context) for source in self.sources], self.fillvalue)


class ConcatXComArg(DerivedXComArg):
    def resolve(self, context: Context) -> Any:
        return JoinedItems([source.resolve_items(context) for source in self.sources])


class FlatXComArg(DerivedXComArg):
    def __init__(self, source: XComArg) -> None:
        super().__init__([source])

    def resolve(self, context: Context) -> Any:
        return JoinedItems(self.sources[0].resolve_lists(context))


class PartXComArg(DerivedXComArg):
    def __init__(self, source: XComArg, subscript: str | int) -> None:
        super().__init__([source])
        self.subscript = subscript

    def resolve(self, context: Context) -> Any:
        return self.sources[0].resolve(context)[self.subscript]


def producers_in(value: Any) -> list[TaskNode]:
    return list(dict.fromkeys(task for item in contents(value) if isinstance(item, XComArg) for task in item.roots))


def resolve_all(value: Any, context: Context) -> Any:
    return rebuild(value, lambda item: item.resolve(context) if isinstance(item, XComArg) else item)
