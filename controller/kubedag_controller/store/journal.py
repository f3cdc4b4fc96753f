"""An append-only history in the store, safe without conditional writes.

A journal is a folder of objects named by the writer's epoch and a sequence number. Each is a snapshot or a batch of
records, as gzipped JSON, whose checksum gzip provides. The history is the snapshot with the highest name, and the
batches that follow it in the same epoch. A new leader's first object is a snapshot of what it read. That seals the
older epochs: whatever their writers still manage to add is never read, and they acknowledged none of it, since a
writer confirms its term between a write and the acknowledgement.
"""

import asyncio
import contextlib
import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Final, Protocol

from kubedag_controller.background import Background
from kubedag_controller.backoff import persist
from kubedag_controller.store import NotFound, Store, Unavailable

FORMAT: Final = 1
BATCHES_PER_SNAPSHOT: Final = 1000

_GZIP: Final = 16 + zlib.MAX_WBITS
_SLICE: Final = 500
_dump: Final = json.JSONEncoder(separators=(",", ":")).encode
_NAME: Final = re.compile(r".*/(\d{10})-(\d{10})\.(snapshot|batch)\.json\.gz")


class Damaged(Exception):
    pass


class Term(Protocol):
    """The right to write."""

    @property
    def epoch(self) -> int:
        """Higher than that of any earlier writer."""

    async def confirm(self) -> None:
        """Returns only once it is certain that no other writer has taken over."""


@dataclass
class History:
    snapshot: Any
    records: list[Any]
    keys: list[str]
    """Every object of the journal, read or not."""


async def read(store: Store, folder: str) -> History | None:
    gone = None
    while keys := [key for key in await store.keys(folder) if _NAME.fullmatch(key)]:
        try:
            first, *batches = await asyncio.gather(*(_read_object(store, key) for key in _current(keys)))
        except NotFound as error:
            # A writer has just replaced these with a snapshot, unless the same listing comes back.
            if keys == gone:
                raise Damaged(f"{error} is listed but cannot be read") from None
            gone = keys
        else:
            if not all(isinstance(batch, list) for batch in batches):
                raise Damaged(f"a batch in {folder} is not a list of records")
            return History(first, [record for batch in batches for record in batch], keys)
    return None


def _current(keys: list[str]) -> list[str]:
    names = [(int(m[1]), int(m[2]), m[3], m[0]) for m in map(_NAME.fullmatch, keys) if m]
    start = max((position for position, name in enumerate(names) if name[2] == "snapshot"), default=None)
    if start is None:
        raise Damaged(f"the snapshot before {keys[0]} is missing")
    epoch, first, *_ = names[start]
    for offset, (later_epoch, number, _, key) in enumerate(names[start:]):
        if (later_epoch, number) != (epoch, first + offset):
            raise Damaged(f"the object before {key} is missing")
    return [name[3] for name in names[start:]]


async def _read_object(store: Store, key: str) -> Any:
    data = await store.get(key)
    try:
        document = json.loads(gzip.decompress(data))
        version, content = document["format"], document["content"]
    except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, RecursionError) as error:
        raise Damaged(f"{key} is damaged: {error}") from None
    if version != FORMAT:
        raise Damaged(f"{key} has format {version}, which only a newer kubedag can read")
    return content


def _encode(content: Any) -> bytes:
    packer = zlib.compressobj(level=1, wbits=_GZIP)
    packed = [packer.compress(piece.encode()) for piece in _pieces({"format": FORMAT, "content": content})]
    return b"".join([*packed, packer.flush()])


def _pieces(value: Any, depth: int = 3) -> Iterator[str]:
    """Its JSON, with long lists near the top in slices: a wide run's whole text would take tens of megabytes twice."""
    if isinstance(value, dict) and value and depth and all(isinstance(key, str) for key in value):
        for position, (key, member) in enumerate(value.items()):
            yield f"{',' if position else '{'}{_dump(key)}:"
            yield from _pieces(member, depth - 1)
        yield "}"
    elif isinstance(value, list) and len(value) > _SLICE:
        for start in range(0, len(value), _SLICE):
            yield ("," if start else "[") + _dump(value[start : start + _SLICE])[1:-1]
        yield "]"
    else:
        yield _dump(value)


class Journal:
    """The writing end. Records that arrive during one write share the next."""

    def __init__(
        self,
        store: Store,
        folder: str,
        *,
        term: Term,
        background: Background,
        snapshot: Callable[[], Any],
        existing: list[str],
    ) -> None:
        """`snapshot` gives the state after every record appended so far. `existing` are the history's keys."""
        self._store = store
        self._folder = folder
        self._term = term
        self._background = background
        self._snapshot = snapshot
        self._superseded = list(existing)
        # Within one term a journal may be opened again, and no name may be used twice.
        mine = [int(m[2]) for m in map(_NAME.fullmatch, self._superseded) if m and int(m[1]) == term.epoch]
        self._number = max(mine, default=-1) + 1
        self._pending: list[Any] = []
        self._wants_snapshot = False
        self._writing = False
        self._written = asyncio.Event()
        self._durable = 0
        self.position = 0
        """Grows with each change. See `commit`."""
        self.checkpoint()

    def append(self, record: Any) -> None:
        self._pending.append(record)
        self._changed()

    def checkpoint(self) -> None:
        """Make the next object a snapshot."""
        self._wants_snapshot = True
        self._changed()

    async def commit(self, position: int | None = None) -> None:
        """Waits until everything up to now, or up to an earlier position, is durable."""
        target = self.position if position is None else position
        while self._durable < target:
            await self._written.wait()

    def _changed(self) -> None:
        self.position += 1
        if not self._writing:
            self._writing = True
            self._background.spawn(self._write_all())

    async def _write_all(self) -> None:
        while self._durable < self.position:
            position, records, self._pending = self.position, self._pending, []
            if self._wants_snapshot or len(self._superseded) > BATCHES_PER_SNAPSHOT:
                self._wants_snapshot = False
                key = await self._write("snapshot", _encode(self._snapshot()))
                self._background.spawn(self._tidy(self._superseded))
                self._superseded = []
            else:
                key = await self._write("batch", _encode(records))
            self._superseded.append(key)
            self._durable = position
            self._written.set()
            self._written.clear()
        self._writing = False

    async def _write(self, kind: str, data: bytes) -> str:
        key = f"{self._folder}{self._term.epoch:010}-{self._number:010}.{kind}.json.gz"
        self._number += 1

        async def put() -> None:
            await self._term.confirm()
            await self._store.put(key, data)
            await self._term.confirm()

        await persist(put, on=Unavailable)
        return key

    async def _tidy(self, keys: list[str]) -> None:
        # What stays behind is only wasted space: readers start at the newest snapshot.
        with contextlib.suppress(Unavailable):
            await self._store.delete(keys)
