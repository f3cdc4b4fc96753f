"""The asset events that a task reads: those that started its run, and the latest of its inlets."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from kubedag import wire
from kubedag.definitions.arguments import as_moment
from kubedag.definitions.assets import Asset, AssetAll, AssetAny, SingleAsset, keys_of
from kubedag.execution.other_runs import SourceRun, at_seconds

if TYPE_CHECKING:
    from kubedag.definitions.dag import DAG


class AssetEvent:
    """One update of an asset. Its `source_*` values are None if it was sent from outside."""

    def __init__(self, event: wire.AssetEvent, known: Mapping[str, Asset]) -> None:
        self.uri = event["asset"]
        self.asset = self.dataset = known.get(self.uri) or Asset(self.uri)
        self.extra = copy.copy(event.get("extra", {}))
        self.timestamp = at_seconds(event["at"])
        self.keys = {self.uri, *event.get("also", ())}
        """All that it can be asked for by."""
        source = event.get("source")
        self.source_dag_run = SourceRun(source) if source else None
        self.source_dag_id = source["dag_id"] if source else None
        self.source_run_id = source["run_id"] if source else None
        self.source_task_id = source["task"] if source else None
        self.source_map_index = (source["index"] or [-1])[-1] if source else None
        self.source_task_instance = source and SimpleNamespace(
            dag_run=self.source_dag_run,
            dag_id=self.source_dag_id,
            run_id=self.source_run_id,
            task_id=self.source_task_id,
            map_index=self.source_map_index,
        )

    def __repr__(self) -> str:
        return f"<AssetEvent: {self.uri} at {self.timestamp.isoformat()}>"


def read_events(events: Iterable[wire.AssetEvent], dag: DAG) -> list[AssetEvent]:
    """An event holds only a URI, so its asset's name and group come from the DAG's own mention of it."""
    mentioned = _assets_in([getattr(dag.timetable, "asset_condition", None), *(task.inlets for task in dag.tasks)])
    known = {asset.uri: asset for asset in mentioned}
    return [AssetEvent(event, known) for event in events]


def _assets_in(value: Any) -> Iterator[Asset]:
    if isinstance(value, Asset):
        yield value
    elif isinstance(value, AssetAll | AssetAny):
        yield from _assets_in(value.objects)
    elif isinstance(value, list | tuple | set):
        for each in value:
            yield from _assets_in(each)


class TriggeringEvents(Mapping[Any, list[AssetEvent]]):
    """Events by asset, or `by_uri` as in Airflow 2. An alias, a reference or text finds them too."""

    def __init__(self, events: Sequence[AssetEvent], *, by_uri: bool = False) -> None:
        self._events = events
        self._keys = dict.fromkeys(event.uri if by_uri else event.asset for event in events)

    def __getitem__(self, key: SingleAsset | str) -> list[AssetEvent]:
        return [event for event in self._events if event.keys.intersection(keys_of(key))]

    def __contains__(self, key: object) -> bool:
        return isinstance(key, SingleAsset | str) and bool(self[key])

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] or default

    def __iter__(self) -> Iterator[Any]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __repr__(self) -> str:
        return repr(dict(self))


class EventList(list[AssetEvent]):
    """Oldest first. Both bounds are inclusive."""

    def after(self, moment: datetime | str) -> EventList:
        return EventList(event for event in self if event.timestamp >= as_moment(moment))

    def before(self, moment: datetime | str) -> EventList:
        return EventList(event for event in self if event.timestamp <= as_moment(moment))

    def ascending(self, ascending: bool = True) -> EventList:
        return EventList(sorted(self, key=lambda event: event.timestamp, reverse=not ascending))

    def limit(self, limit: int) -> EventList:
        return EventList(self[:limit])


class InletEvents(Mapping[Any, EventList]):
    """Each asset's events are fetched when they are first asked for. A number names an inlet by its position."""

    def __init__(self, inlets: Sequence[Any], dag: DAG, fetch: Callable[[str], list[wire.AssetEvent]]) -> None:
        self._inlets = inlets
        self._dag = dag
        self._fetch = fetch
        self._fetched: dict[str, EventList] = {}

    def __getitem__(self, key: SingleAsset | str | int) -> EventList:
        name = keys_of(self._inlets[key] if isinstance(key, int) else key)[0]
        if name not in self._fetched:
            self._fetched[name] = EventList(read_events(self._fetch(name), self._dag))
        return self._fetched[name]

    def __contains__(self, key: object) -> bool:
        return key in self._inlets

    def __iter__(self) -> Iterator[Any]:
        return (each for each in self._inlets if isinstance(each, SingleAsset))

    def __len__(self) -> int:
        return sum(1 for _ in self)
