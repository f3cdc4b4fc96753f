"""The instances of a task that hold one XCom key, fetched from the controller as they are needed."""

from collections.abc import Sequence

from kubedag.channel import Channel
from kubedag.wire import Stored
from kubedag.xcom import LazySequence

_PAGE = 500


class Holders(LazySequence):
    """Each item is an instance's index and its stored value. One item costs one small request; a scan goes by pages."""

    def __init__(self, channel: Channel, task: str, index: Sequence[int], key: str) -> None:
        self.key = key
        self._channel = channel
        self._task = task
        self._index = list(index)
        self._total: int | None = None
        self._offset = 0
        self._page: list[tuple[list[int], Stored]] = []
        self._last: int | None = None

    def __len__(self) -> int:
        return self._fetch(0, 1) if self._total is None else self._total

    def _item(self, position: int) -> tuple[list[int], Stored]:
        if not self._offset <= position < self._offset + len(self._page):
            forwards, backwards = self._last == position - 1, self._last == position + 1
            start = max(0, position + 1 - _PAGE) if backwards else position
            self._fetch(start, _PAGE if forwards or backwards else 1)
            if position >= self._offset + len(self._page):  # A page of large values comes back short.
                self._fetch(position, 1)
        self._last = position
        return self._page[position - self._offset]

    def _fetch(self, offset: int, limit: int) -> int:
        page = self._channel.values(
            {"task": self._task, "index": self._index, "key": self.key, "offset": offset, "limit": limit}
        )
        self._total, self._offset, self._page = page["total"], offset, page["values"]
        return self._total
