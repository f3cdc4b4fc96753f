"""The stretches of stored lists around the items that this worker's last attempts read.

The next instances of a wide map read the next items. Forks inherit these bytes, and so need no request of their own.
"""

import contextlib
from typing import Final

from kubedag.wire import SMALL_READ
from kubedag_runner.client import Client, Refused

# With larger items, other workers would use up a stretch before this one came back to it.
TINY: Final = 1024
_KEPT: Final = 16


class Nearby:
    def __init__(self) -> None:
        self._stretches: dict[tuple[str, int], bytes] = {}

    def get(self, name: str, offset: int, size: int) -> bytes | None:
        start = offset % SMALL_READ
        data = self._stretches.get((name, offset - start), b"")[start : start + size]
        return data if len(data) == size else None

    def fetch(self, client: Client, name: str, offset: int) -> None:
        key = name, offset - offset % SMALL_READ
        if key not in self._stretches:
            with contextlib.suppress(Refused):
                self._stretches[key] = client.read_some(*key, SMALL_READ)
            if len(self._stretches) > _KEPT:
                del self._stretches[next(iter(self._stretches))]
