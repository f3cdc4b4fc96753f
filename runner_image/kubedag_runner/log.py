"""An attempt's log. A short one rides with the result; a long or slow one goes to the bucket in chunks as it grows."""

import contextlib
import os
import queue
import threading
import time
from typing import Final

from kubedag.wire import Assignment, Result
from kubedag_runner.client import Client, Dismissed, Refused
from kubedag_runner.sieve import Sieve

CHUNK_BYTES: Final = 2**20
# When this many wait for the bucket, the task waits too, so memory stays bounded.
_MAX_WAITING: Final = 32


class Log:
    def __init__(self, client: Client, assignment: Assignment) -> None:
        self._client = client
        self._prefix = f"{assignment['prefix']}log/"
        self._inline_limit = assignment["inline_limit"]
        self._buffer = bytearray()
        self._sieve = Sieve()
        self._chunks = 0
        self._waiting: queue.Queue[tuple[str, bytes] | None] = queue.Queue(_MAX_WAITING)
        self._uploader: threading.Thread | None = None
        self._refusal: str | None = None
        self.flush_at = float("inf")

    def write(self, data: bytes) -> None:
        self._append(self._sieve.feed(data))

    def _append(self, data: bytes) -> None:
        if not data:
            return
        # The same bytes go to the container's output, for `kubectl logs`.
        with contextlib.suppress(OSError):
            os.write(1, data)
        if not self._buffer:
            # Less often as a task goes on, so that a day of slow output is not forty thousand objects.
            self.flush_at = time.monotonic() + min(2 + self._chunks / 10, 30)
        self._buffer += data
        if len(self._buffer) >= CHUNK_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._buffer:
            if self._uploader is None:
                self._uploader = threading.Thread(target=self._upload, daemon=True)
                self._uploader.start()
            self._waiting.put((f"{self._prefix}{self._chunks:08}", bytes(self._buffer)))
            self._chunks += 1
            self._buffer.clear()
        self.flush_at = float("inf")

    def close(self, result: Result) -> None:
        """Store what is left, and note in the result where the log is."""
        self._append(self._sieve.rest())
        # The controller may have given up an interrupted attempt, and would then ignore a log in its result.
        if len(self._buffer) > self._inline_limit or result["outcome"] == "interrupted":
            self.flush()
        if self._uploader:
            self._waiting.put(None)
            self._uploader.join()
        if self._refusal:
            self._buffer += f"\nkubedag: part of this log could not be stored: {self._refusal}\n".encode()
        result["log_chunks"] = self._chunks
        if self._buffer:
            result["log"] = self._buffer.decode(errors="surrogateescape")

    def _upload(self) -> None:
        with contextlib.closing(self._client.copy()) as client:
            while chunk := self._waiting.get():
                try:
                    client.write(chunk[0], [chunk[1]])
                except (Refused, Dismissed) as error:
                    self._refusal = str(error)
