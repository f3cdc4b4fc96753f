"""The instances of a task that hold one XCom key, fetched from the controller as they are needed."""

from collections.abc import Sequence

from kubedag.channel import Channel
from kubedag.wire import Place, Stored, ValuePage, ValueQuery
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

    def place(self, length_name: str, position: int) -> Place | None:
        """Where an item of the holders' lists lies, if the controller knows their lengths."""
        page = self._channel.values({**self._query(0, 1), "item": (length_name, position)})
        self._keep(page, page["place"]["holder"] if "place" in page else 0)
        return page.get("place")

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
        return self._keep(self._channel.values(self._query(offset, limit)), offset)

    def _query(self, offset: int, limit: int) -> ValueQuery:
        return {"task": self._task, "index": self._index, "key": self.key, "offset": offset, "limit": limit}

    def _keep(self, page: ValuePage, offset: int) -> int:
        self._total, self._offset, self._page = page["total"], offset, page["values"]
        return self._total
