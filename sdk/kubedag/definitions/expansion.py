"""One `expand()` or `expand_kwargs()`, of a task or of a group: how many instances it makes, and what each gets."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from kubedag.definitions.references import Collection, DerivedXComArg, Expandable, LiteralValue, XComArg, as_source

if TYPE_CHECKING:
    from kubedag.definitions.context import Context


class Expansion:
    sources: list[XComArg]

    def length(self, context: Context) -> int:
        return math.prod(len(source.resolve_items(context)) for source in self.sources)

    def arguments(self, context: Context, position: int) -> dict[str, Any]:
        """What one instance gets, unrendered: as the DAG file wrote it, or else as a reference, which stays data."""
        raise NotImplementedError

    def check_chosen(self, arguments: Mapping[str, Any]) -> None:
        """Fails if whoever started the run has chosen which of an operator's arguments these are."""

    def check_apart(self, names: Iterable[str], fixed: Iterable[str]) -> None:
        if both := sorted(set(names).intersection(fixed)):
            raise TypeError(f"{', '.join(map(repr, both))} cannot be both fixed by partial() and expanded over")


class Product(Expansion):
    """Every combination of the arguments' items. The last argument varies fastest."""

    def __init__(self, arguments: Mapping[str, Expandable], *, fixed: Iterable[str] = ()) -> None:
        if not arguments:
            raise TypeError("expand() needs at least one argument to expand over")
        self.check_apart(arguments, fixed)
        self.names = list(arguments)
        self.sources = [as_source(value) for value in arguments.values()]

    def arguments(self, context: Context, position: int) -> dict[str, Any]:
        items = []
        for source in reversed(self.sources[1:]):
            position, own = divmod(position, len(source.resolve_items(context)))
            items.append(_item(source, own))
        items.append(_item(self.sources[0], position))
        return dict(zip(self.names, reversed(items), strict=True))


class KeywordSets(Expansion):
    """Each item is a dict of arguments."""

    def __init__(self, sets: Expandable, *, fixed: Iterable[str] = (), strict: bool = True) -> None:
        source = as_source(sets)
        self.sources = [source]
        self._fixed = tuple(fixed) if strict else ()
        for written in source.written if isinstance(source, Collection) else ():
            if not isinstance(written, XComArg):
                self._check(written)

    def arguments(self, context: Context, position: int) -> dict[str, Any]:
        item = _item(self.sources[0], position)
        if not isinstance(item, XComArg):
            return dict(item)
        return {name: LiteralValue(value) for name, value in self._check(item.resolve(context)).items()}

    def check_chosen(self, arguments: Mapping[str, Any]) -> None:
        if all(isinstance(value, LiteralValue) for value in arguments.values()):
            from kubedag.templating.choices import refuse_chosen_arguments

            refuse_chosen_arguments({name: value.value for name, value in arguments.items()})

    def _check(self, item: object) -> Mapping[str, Any]:
        if not isinstance(item, Mapping) or not all(isinstance(name, str) for name in item):
            raise TypeError(f"expand_kwargs() takes dicts of arguments by name, and got this {type(item).__name__}")
        self.check_apart(item, self._fixed)
        return item


def _item(source: XComArg, position: int) -> Any:
    return source.written[position] if isinstance(source, Collection) else _Item(source, position)


class _Item(DerivedXComArg):
    def __init__(self, source: XComArg, position: int) -> None:
        super().__init__([source])
        self._position = position

    def resolve(self, context: Context) -> Any:
        return self.sources[0].resolve_items(context)[self._position]
