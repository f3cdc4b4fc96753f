"""Reads a stored value: whole, an item at a time, or in a form for reports."""

import json
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

from kubedag.channel import Objects
from kubedag.collector import collector_paused
from kubedag.wire import Stored
from kubedag.xcom import layout
from kubedag.xcom.errors import Unreadable
from kubedag.xcom.records import RecordReader
from kubedag.xcom.sequences import LazySequence
from kubedag.xcom.tree import paired

_PAGE_BYTES = 8 << 20


def decode(stored: Stored, objects: Objects) -> Any:
    """The value as it was sent, in at most one read."""
    return _whole(stored, objects, RecordReader(plain=False))


def to_plain(stored: Stored, objects: Objects) -> Any:
    """The value as strict JSON can hold it. This loads no class and no library."""
    value = _whole(stored, objects, RecordReader(plain=True))
    with _parsing():
        json.dumps(value, allow_nan=False)  # Damage can leave an attachment with no codec around it.
    return value


def view(stored: Stored, objects: Objects) -> Sequence[Any]:
    """A stored list's or tuple's items, or a dict's (key, value) pairs. Those of a large one are read on demand."""
    if _form(stored) in layout.CONTAINERS:
        return StoredItems(stored, objects, RecordReader(plain=False))
    value = decode(stored, objects)
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, Sequence) and not isinstance(value, str | bytes | bytearray):
        return list(value)
    raise TypeError(f"Expected a list, a tuple or a dict, but the XCom is of type {type(value).__name__}")


class StoredItems(LazySequence):
    """The items of a container that `encode` laid out as records and a table."""

    def __init__(self, stored: Stored, objects: Objects, reader: RecordReader) -> None:
        self._objects = objects
        self._reader = reader
        self._width = 2 if _form(stored) == "dict" else 1
        with _parsing():
            self._name, self._size, self._count = stored["object"], stored["size"], stored["items"]
            self._per_record = layout.items_per_record(self._count)
            self._records = -(-self._count // self._per_record)
            self._table = layout.table_at(self._size, self._count)
            if not 0 < self._count <= self._table:
                raise ValueError("its count of items does not fit its size")

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Any]:
        return self._stream(0, self._records)

    def flat(self) -> list[Any]:
        """Every item, or every key and value in turn, in one read."""
        data = _read(self._objects, self._name, 0, self._size)
        offsets = self._offsets(memoryview(data)[self._table :])
        return [value for at, bounds in _pages(offsets) for value in self._parse(data, at, bounds)]

    def _item(self, position: int) -> Any:
        return self._items(range(position, position + 1))[0]

    def _items(self, positions: range) -> list[Any]:
        if not positions or abs(positions.step) > 64:
            return super()._items(positions)
        low, high = sorted(end // self._per_record for end in (positions[0], positions[-1]))
        items = list(self._stream(low, high + 1))
        return [items[position - low * self._per_record] for position in positions]

    def _stream(self, first: int, stop: int) -> Iterator[Any]:
        """The items of some records: one read for their offsets, then one for each page."""
        entry = layout.ENTRY_SIZE
        table = _read(self._objects, self._name, self._table + first * entry, (stop - first + 1) * entry)
        for at, bounds in _pages(self._offsets(table)):
            start = bounds[0]
            data = _read(self._objects, self._name, start, bounds[-1] - start)
            values = self._parse(data, first + at, [bound - start for bound in bounds])
            yield from paired(values) if self._width == 2 else values

    def _offsets(self, table: bytes | memoryview) -> Sequence[int]:
        offsets = layout.unpack_offsets(table)
        if offsets[-1] > self._table or any(start >= end for start, end in pairwise(offsets)):
            raise _damaged("its table of offsets is out of order")
        return offsets

    def _parse(self, data: bytes, first: int, bounds: Sequence[int]) -> list[Any]:
        with _parsing():
            values = self._reader.records(data, bounds)
        expected = min((len(bounds) - 1) * self._per_record, self._count - first * self._per_record)
        if len(values) != expected * self._width:
            raise _damaged("it holds the wrong number of items")
        return values


def _pages(offsets: Sequence[int]) -> Iterator[tuple[int, Sequence[int]]]:
    """Runs of records that fill a page, each as the position of its first and the bounds of all."""
    first = 0
    while first < len(offsets) - 1:
        last = max(first + 1, bisect_right(offsets, offsets[first] + _PAGE_BYTES) - 1)
        yield first, offsets[first : last + 1]
        first = last


@collector_paused
def _whole(stored: Stored, objects: Objects, reader: RecordReader) -> Any:
    form = _form(stored)
    if form in layout.CONTAINERS:
        flat = StoredItems(stored, objects, reader).flat()
        with _parsing():
            return flat if form == "list" else reader.tag(form, flat)
    with _parsing():
        if "text" in stored:
            return reader.text(stored["text"])
        name, size = stored["object"], stored["size"]
    data = _read(objects, name, 0, size)
    with _parsing():
        if form != layout.SINGLE:
            return reader.tag(form, memoryview(data))
        (value,) = reader.records(data, (0, size))
        return value


def _form(stored: Stored) -> str:
    form, _, version = str(stored.get("format")).rpartition("/")
    if version != str(layout.VERSION):
        raise Unreadable(
            f"An XCom has the format {stored.get('format')!r}, and this kubedag reads version {layout.VERSION}. "
            "If a newer kubedag wrote it, upgrade this one."
        )
    return form


def _read(objects: Objects, name: str, offset: int, size: int) -> bytes:
    """Kept outside `_parsing`, as a store that is away is not damage."""
    data = objects.read(name, offset, size)
    if len(data) != size:
        raise _damaged("its object is cut short")
    return data


def _damaged(reason: str) -> Unreadable:
    return Unreadable(f"A stored XCom is damaged: {reason}")


@contextmanager
def _parsing() -> Iterator[None]:
    """Bad data can make parsers and constructors raise nearly anything."""
    try:
        yield
    except Unreadable:
        raise
    except ImportError as error:
        raise Unreadable(f"An XCom needs a package that this task cannot import: {error}") from error
    except Exception as error:
        message = f"A stored XCom is damaged, or no longer fits its class: {type(error).__name__}: {error}"
        raise Unreadable(message) from error
