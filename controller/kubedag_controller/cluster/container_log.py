"""Copies a container's output to the bucket as it comes.

Each chunk is named for the time of its last line, so the bucket alone tells a new leader where to go on.
"""

import asyncio
import contextlib
import itertools
import re
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, Final

import aiohttp

from kubedag.sieve import Sieve
from kubedag.wire import Result, log_pause
from kubedag_controller.backoff import pauses, persist
from kubedag_controller.cluster.api import Kube, Refused, Unreachable
from kubedag_controller.cluster.pod_manifest import CONTAINER
from kubedag_controller.runs.conductor import Conductor
from kubedag_controller.store import Unavailable

_CHUNK_BYTES: Final = 256 * 1024
_LAST_TRIES: Final = 10
# The kubelet ends a followed log about a second after its container. A lost node never does.
_CLOSING_SECONDS: Final = 5
_FRACTION: Final = re.compile(rb"\.(\d{1,9})")


class ContainerLog:
    def __init__(self, kube: Kube, conductor: Conductor, *, url: str, folder: str, sieve: Sieve):
        self._kube = kube
        self._conductor = conductor
        self._url = url
        self._folder = folder
        self._sieve = sieve
        self._buffer = bytearray()
        self._flush_at = 0.0
        self._chunks = 0
        self._last_chunk = 0
        self._seen = 0
        """The time of the latest line, in nanoseconds."""

    async def copy(self, is_over: Callable[[], bool]) -> None:
        """Until the container has ended, and all that it wrote has been read."""
        keys = await persist(lambda: self._conductor.store.keys(self._folder), on=Unavailable)
        self._chunks = len(keys)
        self._seen = self._last_chunk = int(keys[-1].removeprefix(self._folder)) if keys else 0
        delays, failures, is_whole = pauses(), itertools.count(1), False
        while True:
            is_last = is_over()
            try:
                is_whole = await self._read(None if is_last else is_over)
                if is_last:
                    return
            except (Unreachable, Refused) as error:
                is_gone = isinstance(error, Refused) and error.status == 404
                # A stopped Pod is often gone before the last look, which only matters if its node had not said all.
                is_whole = is_whole and isinstance(error, Refused)
                if is_last and (is_gone or next(failures) == _LAST_TRIES):
                    if not is_whole:
                        await self._add(f"kubedag: the end of this log may be missing: {error}\n".encode())
                    return
            await asyncio.sleep(next(delays) if is_last or not is_over() else 0)

    async def close(self, result: Result, inline_limit: int) -> None:
        """Store what is left, and note in the result where the log is."""
        self._buffer += self._sieve.rest()
        if len(self._buffer) > inline_limit:
            await self.flush()
        result["log_chunks"] = self._chunks
        if self._buffer:
            result["log"] = self._buffer.decode(errors="surrogateescape")

    async def flush(self) -> None:
        if self._buffer:
            self._last_chunk = max(self._seen, self._last_chunk + 1)
            key, data = f"{self._folder}{self._last_chunk:019}", bytes(self._buffer)
            await self._conductor.term.confirm()
            await persist(lambda: self._conductor.store.put(key, data), on=Unavailable)
            self._chunks += 1
            self._buffer.clear()

    async def _read(self, is_over: Callable[[], bool] | None) -> bool:
        """Follows the log until `is_over`, or with None reads what there is. Says whether it came to an end."""
        query: dict[str, Any] = {"container": CONTAINER, "timestamps": "true"}
        if self._seen:
            query["sinceTime"] = f"{datetime.fromtimestamp(self._seen // 10**9, UTC):%Y-%m-%dT%H:%M:%SZ}"
        if is_over:
            query["follow"] = "true"
        async with self._kube.open(
            "GET", self._url, query=query, timeout=3600 if is_over else 120, unqueued=True
        ) as reply:
            is_new, in_line, rest, silences = False, False, b"", itertools.count(1)
            while True:
                if (data := await _next(reply.content)) is None:
                    if is_over and is_over() and next(silences) == _CLOSING_SECONDS:
                        return False
                    if self._is_due and not in_line:
                        await self.flush()
                    continue
                *lines, rest = (rest + data).split(b"\n")
                pieces = [line + b"\n" for line in lines]
                # A line without an end, such as a progress bar, must not fill the memory.
                if rest and (not data or len(rest) > _CHUNK_BYTES):
                    pieces.append(rest)
                    rest = b""
                for piece in pieces:
                    if not in_line:
                        at, piece = _unstamped(piece)
                        # stdout and stderr can be a little out of order, so a chunk ends only before a later line.
                        if at > self._seen:
                            if self._is_due:
                                await self.flush()
                            is_new, self._seen = True, at
                    in_line = not piece.endswith(b"\n")
                    if is_new:
                        await self._add(piece)
                if not data:
                    return True

    async def _add(self, piece: bytes) -> None:
        if len(self._buffer) > 4 * _CHUNK_BYTES:
            await self.flush()
        if not self._buffer:
            self._flush_at = time.monotonic() + log_pause(self._chunks)
        self._buffer += self._sieve.feed(piece)

    @property
    def _is_due(self) -> bool:
        return len(self._buffer) >= _CHUNK_BYTES or time.monotonic() >= self._flush_at


def _unstamped(line: bytes) -> tuple[int, bytes]:
    """Its time in nanoseconds, and its text. The rest of a line that began before `sinceTime` has no time."""
    stamp, _, text = line.partition(b" ")
    try:
        # A datetime would stop at microseconds, which several lines can share.
        seconds = int(datetime.fromisoformat(stamp.decode()).replace(microsecond=0).timestamp())
        fraction = _FRACTION.search(stamp)
        return seconds * 10**9 + int(fraction[1].ljust(9, b"0") if fraction else 0), text
    except (ValueError, OverflowError):
        return 0, line


async def _next(stream: aiohttp.StreamReader) -> bytes | None:
    """None if nothing comes for a second."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(1) as pause:
            return await stream.readany()
    if pause.expired():
        return None
    raise TimeoutError
