"""The lazy sequences behind `.map`, `.zip`, `.concat` and `.flatten`: asking for one item computes only that one."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any, Final

from kubedag.exceptions import UnmappableXComTypePushed
from kubedag.wire import Place
from kubedag.xcom import LazySequence

NO_FILL: Final = object()


def is_mappable(value: object) -> bool:
    return isinstance(value, Sequence | Mapping) and not isinstance(value, str | bytes | bytearray)


def as_items(value: Any) -> Sequence[Any]:
    """What expanding over a value goes through: a list's items, or a dict's (key, value) pairs."""
    if not is_mappable(value):
        raise UnmappableXComTypePushed(f"Expected a list, a tuple or a dict, but got {type(value).__name__}")
    return list(value.items()) if isinstance(value, Mapping) else value


class MappedItems(LazySequence):
    def __init__(self, items: Sequence[Any], function: Callable[[Any], Any]) -> None:
        self._source = items
        self._function = function

    def __len__(self) -> int:
        return len(self._source)

    def __iter__(self) -> Iterator[Any]:
        return (self._function(item) for item in self._source)

    def _item(self, position: int) -> Any:
        return self._function(self._source[position])


class PlacedLists(MappedItems):
    """Lists among which an item may be found without a look at each."""

    def __init__(
        self, items: Sequence[Any], function: Callable[[Any], Any], place: Callable[[int], Place | None]
    ) -> None:
        super().__init__(items, function)
        self.place = place


class ZippedItems(LazySequence):
    def __init__(self, parts: Sequence[Sequence[Any]], fill: object) -> None:
        self._parts = parts
        self._fill = fill

    def __len__(self) -> int:
        return (min if self._fill is NO_FILL else max)(map(len, self._parts))

    def __iter__(self) -> Iterator[Any]:
        if self._fill is NO_FILL:
            return zip(*self._parts, strict=False)
        return zip_longest(*self._parts, fillvalue=self._fill)

    def _item(self, position: int) -> Any:
        return tuple(part[position] if position < len(part) else self._fill for part in self._parts)


class JoinedItems(LazySequence):
    def __init__(self, parts: Sequence[Sequence[Any]]) -> None:
        self._parts = parts
        self._starts = [0]
        self._unmeasured = iter(parts)
        self._has_asked = False
        self._length: int | None = None

    def __len__(self) -> int:
        self._ask(0)
        if self._length is not None:
            return self._length
        self._measure(float("inf"))
        return self._starts[-1]

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self._parts)

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, int) and position >= 0:
            if place := self._ask(position):
                return self._parts[place["holder"]][place["position"]]
            # The whole length would take a look at every part, and those after the item do not matter.
            if self._measure(position):
                return self._item(position)
        return super().__getitem__(position)

    def _item(self, position: int) -> Any:
        self._measure(position)
        part = bisect_right(self._starts, position) - 1
        return self._parts[part][position - self._starts[part]]

    def _ask(self, position: int) -> Place | None:
        """Only once: a mapped instance needs one item, and for many it is quicker to measure the parts."""
        if self._has_asked or not isinstance(self._parts, PlacedLists):
            return None
        self._has_asked = True
        if place := self._parts.place(position):
            self._length = place["items"]
        return place

    def _measure(self, position: float) -> bool:
        """Measure parts until one holds `position`, and say whether one does."""
        while self._starts[-1] <= position:
            if (part := next(self._unmeasured, None)) is None:
                return False
            self._starts.append(self._starts[-1] + len(part))
        return True
