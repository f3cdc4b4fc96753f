"""An attempt's log. A short one rides with the result; a long or slow one goes to the bucket in chunks as it grows.

Its rendered fields travel the same two ways.
"""

import contextlib
import json
import os
import queue
import threading
import time
from typing import Final

from kubedag.masking import redact
from kubedag.sieve import Sieve
from kubedag.wire import ARGUMENT_FIELDS, LOG_HEADING, RENDERED, Assignment, Result, log_pause
from kubedag_runner.client import Client, Dismissed, Refused

CHUNK_BYTES: Final = 2**20
# When this many wait for the bucket, the task waits too, so memory stays bounded.
_MAX_WAITING: Final = 8
_INLINE_FIELDS: Final = 4096
_HURRIED_SECONDS: Final = 0.2


def _echo(data: bytes) -> None:
    """The container's output is what `kubectl logs` shows, and where the controller finds a killed runner's log."""
    with contextlib.suppress(OSError):
        while data:
            data = data[os.write(1, data) :]


class Log:
    def __init__(self, client: Client, assignment: Assignment) -> None:
        self._client = client
        self._prefix = f"{assignment['prefix']}log/"
        self._inline_limit = assignment["inline_limit"]
        self._fields_name = assignment["prefix"] + RENDERED
        self._is_crowded = assignment.get("crowded", False)
        self._is_reused = assignment.get("reuse", False)
        self._fields: dict[str, str] = {}
        self._buffer = bytearray()
        self._sieve = Sieve()
        self._chunks = 0
        self._waiting: queue.Queue[tuple[str, bytes] | None] = queue.Queue()
        self._uploader: threading.Thread | None = None
        self._refusal: str | None = None
        self._is_hurried = False
        self.flush_at = float("inf")
        if self._is_reused:
            _echo(b"%s%s\n" % (LOG_HEADING, assignment["prefix"].encode()))

    @property
    def is_backed_up(self) -> bool:
        return self._uploader is not None and self._waiting.qsize() >= _MAX_WAITING

    def hurry(self) -> None:
        """The Pod may go at any moment, and its output with it."""
        self._is_hurried = True
        self.flush()

    def keep_fields(self, fields: dict[str, str]) -> None:
        """They are stored with the first chunk, so those of a long attempt show while it runs and outlive its Pod."""
        self._fields = fields
        self.flush_at = min(self.flush_at, time.monotonic() + log_pause(0))

    def write(self, data: bytes) -> None:
        self._append(self._sieve.feed(data))

    def _append(self, data: bytes) -> None:
        if not data:
            return
        _echo(data)
        if not self._buffer:
            pause = _HURRIED_SECONDS if self._is_hurried else log_pause(self._chunks)
            self.flush_at = min(self.flush_at, time.monotonic() + pause)
        self._buffer += data
        if len(self._buffer) >= CHUNK_BYTES:
            self.flush()

    def flush(self) -> None:
        if fields := self._take_fields():
            self._store(self._fields_name, fields.encode())
        if self._buffer:
            self._store(f"{self._prefix}{self._chunks:08}", bytes(self._buffer))
            self._chunks += 1
            self._buffer.clear()
        self.flush_at = float("inf")

    def close(self, result: Result) -> None:
        """Store what is left, and note in the result where the log is."""
        self._append(self._sieve.rest())
        # The quick successes of a wide map would fill the journal with copies of the list that it maps over.
        is_plain = self._is_reused and result["outcome"] == "success" and self._fields.keys() <= ARGUMENT_FIELDS
        if not is_plain and (fields := self._take_fields()):
            if len(fields) <= _INLINE_FIELDS and not self._is_crowded and result["outcome"] != "interrupted":
                result["rendered"] = fields
            elif not self._is_crowded or result["outcome"] != "success":
                self._store(self._fields_name, fields.encode())
        # The controller may have given up an interrupted attempt, and may not hear its result.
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

    def _take_fields(self) -> str:
        """Masked again, as the task may have read more secrets since it rendered them."""
        fields, self._fields = {name: redact(text) for name, text in self._fields.items()}, {}
        text = json.dumps(fields, ensure_ascii=False, separators=(",", ":")) if fields else ""
        return text.encode(errors="replace").decode()

    def _store(self, name: str, data: bytes) -> None:
        if self._uploader is None:
            self._uploader = threading.Thread(target=self._upload, daemon=True)
            self._uploader.start()
        self._waiting.put((name, data))

    def _upload(self) -> None:
        with contextlib.closing(self._client.copy()) as client:
            while chunk := self._waiting.get():
                try:
                    client.write(chunk[0], [chunk[1]])
                except (Refused, Dismissed) as error:
                    self._refusal = str(error)
