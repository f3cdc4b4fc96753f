"""The base of sequences that fetch their items on demand, and otherwise pass for lists."""

from abc import abstractmethod
from collections.abc import Sequence
from operator import index
from typing import Any, overload


class LazySequence(Sequence[Any]):
    """Subclasses give `__len__` and `_item`, and `__iter__` if they can read in pages. It is stored as a list."""

    @abstractmethod
    def _item(self, position: int) -> Any:
        """The item at a position that is known to be in `range(len(self))`."""

    @overload
    def __getitem__(self, position: int) -> Any: ...
    @overload
    def __getitem__(self, position: slice) -> list[Any]: ...
    def __getitem__(self, position: int | slice) -> Any:
        size = len(self)
        if isinstance(position, slice):
            return self._items(range(size)[position])
        if not -size <= index(position) < size:
            raise IndexError(f"index {position} is out of range for {size} items")
        return self._item(index(position) % size)

    def _items(self, positions: range) -> list[Any]:
        return [self._item(position) for position in positions]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list | LazySequence):
            return NotImplemented
        return len(self) == len(other) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} items>"
