"""`outlet_events` in the context: what a task says about its updates of assets."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from kubedag.definitions.assets import Asset, AssetAlias, Metadata, SingleAsset, keys_of
from kubedag.exceptions import AirflowException
from kubedag.wire import MAX_EVENT_EXTRA, AssetUpdate

log = logging.getLogger("kubedag.task")

Outlet = SingleAsset | str


class OutletEvent:
    def __init__(self, outlet: Outlet) -> None:
        self.outlet = outlet
        self.extra: dict[str, Any] = {}
        self.added: list[tuple[Outlet, Any]] = []

    def add(self, asset: Outlet, extra: Mapping[str, Any] | None = None) -> None:
        """Update an asset through this alias."""
        if isinstance(self.outlet, Asset):
            raise TypeError(f"add() is for an AssetAlias, and {self.outlet!r} is none: set .extra instead")
        self.added.append((Asset(asset) if isinstance(asset, str) else asset, extra or {}))


class OutletEvents(Mapping[Outlet, OutletEvent]):
    """By an outlet, its name or its URI."""

    def __init__(self, outlets: Sequence[Any]) -> None:
        # Outlets may also hold lineage objects, which are nothing to the scheduler.
        self._declared = [OutletEvent(each) for each in outlets if isinstance(each, SingleAsset | str)]
        self._strays: dict[str, OutletEvent] = {}

    def __getitem__(self, key: Outlet) -> OutletEvent:
        names = keys_of(key)
        # An alias may have the name of an asset.
        events = sorted(self._declared, key=lambda event: event.outlet != key)
        found = next((event for name in names for event in events if name in keys_of(event.outlet)), None)
        return found or self._strays.setdefault(names[0], OutletEvent(key))

    def __contains__(self, key: object) -> bool:
        return isinstance(key, SingleAsset | str) and self[key] in self._declared

    def __iter__(self) -> Iterator[Outlet]:
        return (event.outlet for event in self._declared)

    def __len__(self) -> int:
        return len(self._declared)

    @property
    def is_blank(self) -> bool:
        return not any(event.extra or event.added for event in self._declared)

    def note(self, metadata: Metadata) -> None:
        if metadata.alias is not None:
            self[metadata.alias].add(metadata.asset, metadata.extra)
        if metadata.alias is None or metadata.asset in self:
            self[metadata.asset].extra.update(metadata.extra)

    def updates(self) -> list[AssetUpdate]:
        """What the controller cannot tell from the spec's outlets. The same asset with the same extra is one update."""
        for name, stray in self._strays.items():
            if stray.extra or stray.added:
                log.warning("%r is not among the task's outlets, so it gets no event", name)
        names: dict[tuple[str, str], list[str]] = {}

        def add(asset: Outlet, extra: Any, *aliases: str) -> None:
            key = asset if isinstance(asset, str) else asset.expression()
            own = asset.other_names() if isinstance(asset, Asset) else []
            names.setdefault((key, _as_json(key, extra)), []).extend([*own, *aliases])

        for event in self._declared:
            if not isinstance(event.outlet, AssetAlias):
                add(event.outlet, event.extra)
            for asset, extra in event.added:
                add(asset, extra, keys_of(event.outlet)[0])
        return [
            {"asset": key, "also": list(dict.fromkeys(also)), "extra": json.loads(extra)}
            for (key, extra), also in names.items()
        ]


def _as_json(key: str, extra: Any) -> str:
    subject = f"The extra of the event for the asset {key!r}"
    if not isinstance(extra, Mapping):
        raise AirflowException(f"{subject} must be a dict, not {type(extra).__name__}")
    try:
        text = json.dumps(dict(extra), allow_nan=False)
    except (TypeError, ValueError) as error:
        raise AirflowException(f"{subject} is not JSON: {error}") from None
    if len(text) > MAX_EVENT_EXTRA:
        raise AirflowException(f"{subject} takes {len(text)} bytes of JSON, and the most is {MAX_EVENT_EXTRA}")
    return text
