"""The stored logs of attempts: read on from a chunk, or as a small span from any place in either direction."""

import time
from collections.abc import Callable
from typing import Final, NamedTuple

from kubedag_controller.engine.instance import Attempt, Instance
from kubedag_controller.runs.run import Run, attempt_folder
from kubedag_controller.store import Store

PAGE_BYTES: Final = 4 * 2**20
PAGE_CHUNKS: Final = 64
# Runners write about 1 MiB, but a task can put gigabytes under a chunk's name.
MAX_CHUNK: Final = 8 * 2**20
SPAN_BYTES: Final = 128 * 1024
SPAN_LINES: Final = 600
SPAN_REQUESTS: Final = 24
# A runner that is told to stop stores the end of its log after its attempt has been given up.
LATE_LOG_SECONDS: Final = 5


class LogPage(NamedTuple):
    data: bytes
    offset: int
    """Where to go on. Offsets count stored chunks, since a store's listing gives no sizes."""
    complete: bool
    """Nothing follows, now or later."""


class Mark(NamedTuple):
    """A place in the log of a try, which may have several attempts."""

    attempt: int
    chunk: int
    byte: int

    def __str__(self) -> str:
        return ".".join(map(str, self))


MARK: Final = r"^\d{1,19}\.\d{1,19}\.\d{1,9}$"
"""As text, since a chunk's number can be too large for JavaScript."""
START: Final = str(Mark(0, 0, 0))


class LogSpan(NamedTuple):
    data: bytes
    start: str
    end: str
    more: bool
    """More may be stored already, in the direction that was asked for."""
    complete: bool
    """Nothing follows `end`, unless the try makes another attempt."""


class _Chunks(NamedTuple):
    sources: list[tuple[int, str | bytes]]
    """By number, the key of each. The end that rode in the result comes last, as it is."""
    over: bool


class Logs:
    def __init__(self, run: Run, store: Store, is_stopping: Callable[[int], bool]) -> None:
        self._run = run
        self._store = store
        self._is_stopping = is_stopping

    async def page(self, instance: Instance, attempt: Attempt, offset: int) -> LogPage:
        sources, over = await self._chunks(instance, attempt)
        chunks = [(number, key) for number, key in sources if isinstance(key, str)]
        chunks = chunks[offset:] if offset < 0 else [chunk for chunk in chunks if chunk[0] >= offset]
        data, offset = bytearray(), max(offset, 0)
        for count, (number, key) in enumerate(chunks):
            if len(data) >= PAGE_BYTES or count == PAGE_CHUNKS:
                return LogPage(bytes(data), offset, False)
            data += await self._read(key)
            offset = number + 1
        return LogPage(b"".join([data, *(end for _, end in sources if isinstance(end, bytes))]), offset, over)

    async def after(self, instance: Instance, attempts: list[Attempt], mark: str) -> LogSpan:
        start = at = _parse(mark)
        data, requests = b"", 0
        for attempt in (each for each in attempts if each.id >= start.attempt):
            at = max(at, Mark(attempt.id, 0, 0))
            if (requests := requests + 1) > SPAN_REQUESTS:
                return LogSpan(data, mark, str(at), True, False)
            sources, over = await self._chunks(instance, attempt)
            for number, source in sources:
                if number < at.chunk:
                    continue
                skip = at.byte if number == at.chunk else 0
                rest = (await self._read(source))[skip:]
                piece = _head(rest, data)
                data, requests = data + piece, requests + 1
                if len(piece) < len(rest):
                    return LogSpan(data, mark, str(Mark(attempt.id, number, skip + len(piece))), True, False)
                at = Mark(attempt.id, number + 1, 0)
                if requests > SPAN_REQUESTS:
                    return LogSpan(data, mark, str(at), True, False)
            if not over:
                return LogSpan(data, mark, str(at), False, False)
        return LogSpan(data, mark, str(at), False, True)

    async def before(self, instance: Instance, attempts: list[Attempt], mark: str | None) -> LogSpan:
        """With no mark, the end of what is stored."""
        end = at = _parse(mark) if mark else None
        data, requests, complete = b"", 0, mark is None
        for attempt in reversed(attempts):
            if at and at <= (attempt.id, 0, 0):
                continue
            if at and (requests := requests + 1) > SPAN_REQUESTS:
                return LogSpan(data, str(at), str(end), True, complete)
            sources, over = await self._chunks(instance, attempt)
            if at is None:
                end = at = Mark(attempt.id, sources[-1][0] + 1 if sources else 0, 0)
                complete = over
            for number, source in reversed(sources):
                if at <= (attempt.id, number, 0):
                    continue
                if (requests := requests + 1) > SPAN_REQUESTS:
                    return LogSpan(data, str(at), str(end), True, complete)
                rest = (await self._read(source))[: at.byte if at[:2] == (attempt.id, number) else None]
                piece = _tail(rest, data)
                data, at = piece + data, Mark(attempt.id, number, len(rest) - len(piece))
                if at.byte:
                    return LogSpan(data, str(at), str(end), True, complete)
            at = Mark(attempt.id, 0, 0)
        return LogSpan(data, str(at or START), str(end or START), False, complete)

    async def _read(self, source: str | bytes) -> bytes:
        return source if isinstance(source, bytes) else await self._store.get(source, 0, MAX_CHUNK)

    async def _chunks(self, instance: Instance, attempt: Attempt) -> _Chunks:
        # Judged before the listing: every chunk of an attempt that has reported is then in it.
        result = attempt.result or {"outcome": "interrupted"}
        reported = "log_chunks" in result or "log" in result
        over = reported or (attempt.ended is not None and time.time() > attempt.ended + LATE_LOG_SECONDS)
        over = over and not self._is_stopping(attempt.id)
        folder = f"{self._run.folder}{attempt_folder(instance, attempt)}log/"
        keys = [] if result.get("log_chunks") == 0 else await self._store.keys(folder)
        sources: list[tuple[int, str | bytes]]
        sources = [(int(name), key) for key in keys if (name := key.removeprefix(folder)).isdecimal()]
        if end := result.get("log"):
            sources.append((sources[-1][0] + 1 if sources else 0, end.encode(errors="surrogateescape")))
        return _Chunks(sources, over)


def _parse(mark: str) -> Mark:
    return Mark(*map(int, mark.split(".")))


def _head(data: bytes, taken: bytes) -> bytes:
    """As much of its start as a span still has room for."""
    data, lines = data[: SPAN_BYTES - len(taken)], SPAN_LINES - taken.count(b"\n")
    parts = data.split(b"\n", lines)
    return data if len(parts) <= lines else data[: len(data) - len(parts[-1])]


def _tail(data: bytes, taken: bytes) -> bytes:
    return _head(data[-SPAN_BYTES:][::-1], taken)[::-1]
