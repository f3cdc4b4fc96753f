"""Assets, as `outlets` and `schedule` name them. They are kept on tasks and DAGs, and do not start runs yet."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


class BaseAsset:
    def __and__(self, other: BaseAsset) -> AssetAll:
        return AssetAll(self, other)

    def __or__(self, other: BaseAsset) -> AssetAny:
        return AssetAny(self, other)


class AssetAll(BaseAsset):
    def __init__(self, *objects: BaseAsset) -> None:
        self.objects = objects


class AssetAny(BaseAsset):
    def __init__(self, *objects: BaseAsset) -> None:
        self.objects = objects


class Asset(BaseAsset):
    def __init__(
        self,
        name: str | None = None,
        uri: str | None = None,
        *,
        group: str = "asset",
        extra: Mapping[str, Any] | None = None,
    ) -> None:
        if not (name or uri):
            raise TypeError("An asset needs a name or a uri")
        self.name = name or uri
        self.uri = uri or name
        self.group = group
        self.extra = dict(extra or {})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Asset) and (self.name, self.uri) == (other.name, other.uri)

    def __hash__(self) -> int:
        return hash((self.name, self.uri))

    def __repr__(self) -> str:
        return f"Asset(name={self.name!r}, uri={self.uri!r})"


class Dataset(Asset):
    """Airflow 2's name, whose second argument was `extra`."""

    def __init__(self, uri: str | None = None, extra: Mapping[str, Any] | None = None, *, name: str | None = None):
        super().__init__(name, uri, group="dataset", extra=extra)


class AssetAlias(BaseAsset):
    def __init__(self, name: str, *, group: str = "asset") -> None:
        self.name = name
        self.group = group


class Metadata:
    """What a task yields to describe its update of an asset."""

    def __init__(self, asset: Asset, extra: Mapping[str, Any] | None = None, alias: AssetAlias | None = None) -> None:
        self.asset = asset
        self.extra = dict(extra or {})
        self.alias = alias


class OutletEvent:
    """What `context["outlet_events"][asset]` gives, for a task to describe its update on."""

    def __init__(self) -> None:
        self.extra: dict[str, Any] = {}
        self.aliased: list[Metadata] = []

    def add(self, asset: Asset, extra: Mapping[str, Any] | None = None) -> None:
        self.aliased.append(Metadata(asset, extra))
