"""The numbered log of a namespace's asset events."""

import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Final

from kubedag.names import normal_uri
from kubedag.wire import AssetEvent, AssetUpdate
from kubedag_controller.store.tables import Tables

KEPT_PER_ASSET: Final = 1000


def names_of(event: AssetEvent) -> set[str]:
    return {normal_uri(name) for name in (event["asset"], *event.get("also", ()))}


def named(update: AssetUpdate, uris: Mapping[str, str]) -> AssetUpdate:
    """The update under the asset's URI, and under each name that `uris` has for that."""
    uri = normal_uri(uris.get(update["asset"], update["asset"]))
    names = [*update.get("also", ()), *(name for name, each in uris.items() if normal_uri(each) == uri)]
    return {**update, "asset": uri, "also": list(dict.fromkeys(names))}


class AssetLog:
    def __init__(self, tables: Tables) -> None:
        self.on_event: Callable[[set[str]], None] = lambda names: None
        self._events = tables.table("events", AssetEvent)
        self._numbers: defaultdict[str, list[int]] = defaultdict(list)
        self.last = 0
        for number in sorted(map(int, self._events)):
            self._index(number)

    def add(self, event: AssetEvent) -> None:
        self._events[str(self.last + 1)] = event
        self._index(self.last + 1)
        self.on_event(names_of(event))

    def after(self, number: int, name: str) -> list[int]:
        numbers = self._numbers.get(normal_uri(name), [])
        return numbers[bisect.bisect_right(numbers, number) :]

    def get(self, numbers: Iterable[int]) -> list[AssetEvent]:
        """Those that are still kept."""
        return [event for number in numbers if (event := self._events.get(str(number)))]

    def _index(self, number: int) -> None:
        self.last = number
        for name in names_of(self._events[str(number)]):
            numbers = self._numbers[name]
            numbers.append(number)
            if len(numbers) > KEPT_PER_ASSET:
                self._release(numbers.pop(0))

    def _release(self, number: int) -> None:
        """An event stays for as long as it is among the latest under any of its names."""
        if all(self._numbers[name][0] > number for name in names_of(self._events[str(number)])):
            del self._events[str(number)]
