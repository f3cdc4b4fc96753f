"""A value as a file of its own: one line of JSON that describes it, then its object as it is stored."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

from kubedag.wire import Stored
from kubedag.xcom.errors import Unreadable
from kubedag.xcom.reading import decode


def file_head(stored: Stored) -> bytes:
    return json.dumps({name: each for name, each in stored.items() if "preview" not in name}).encode() + b"\n"


def load(path: str | os.PathLike[str]) -> Any:
    """The value in an .xcom file that was downloaded from the UI."""
    with Path(path).open("rb") as file:
        try:
            stored: Any = dict(json.loads(file.readline(2**20)))
        except (ValueError, TypeError):
            raise Unreadable(f"{path} is not an .xcom file") from None
        return decode(stored, _Rest(file))


class _Rest:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._start = file.tell()

    def read(self, name: str, offset: int, size: int) -> bytes:
        self._file.seek(self._start + offset)
        return self._file.read(size)

    def write(self, label: str, parts: Sequence[bytes | memoryview]) -> str:
        raise PermissionError("a downloaded value cannot be written to")
