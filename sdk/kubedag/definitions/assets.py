"""Assets, as `outlets`, `inlets` and `schedule` name them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

from kubedag.names import normal_uri

Expression: TypeAlias = "str | dict[str, list[Expression]]"


class BaseAsset:
    def expression(self) -> Expression:
        """As a DAG resource writes it: one asset's key, or {"all": [...]} or {"any": [...]}."""
        raise NotImplementedError

    def names(self) -> dict[str, str]:
        """The URI for each name that differs from it."""
        return {}

    def __and__(self, other: BaseAsset) -> AssetAll:
        return AssetAll(self, other)

    def __or__(self, other: BaseAsset) -> AssetAny:
        return AssetAny(self, other)


class _Condition(BaseAsset):
    word: ClassVar[str]

    def __init__(self, *objects: BaseAsset) -> None:
        if not objects:
            raise TypeError(f"{type(self).__name__} needs at least one asset")
        for each in objects:
            if not isinstance(each, BaseAsset):
                raise TypeError(f"{type(self).__name__} joins assets, and {each!r} is none")
        self.objects = objects

    def expression(self) -> Expression:
        parts: list[Expression] = []
        for each in self.objects:
            inner = each.expression()
            for part in inner.get(self.word, [inner]) if isinstance(inner, dict) else [inner]:
                if part not in parts:
                    parts.append(part)
        return parts[0] if len(parts) == 1 else {self.word: parts}

    def names(self) -> dict[str, str]:
        return {name: uri for each in self.objects for name, uri in each.names().items()}


class AssetAll(_Condition):
    word = "all"


class AssetAny(_Condition):
    word = "any"


class SingleAsset(BaseAsset):
    def expression(self) -> str:
        """The key under which its events are kept."""
        raise NotImplementedError


class Asset(SingleAsset):
    def __init__(
        self,
        name: str | None = None,
        uri: str | None = None,
        *,
        group: str = "asset",
        extra: Mapping[str, Any] | None = None,
    ) -> None:
        if name is None and uri is None:
            raise TypeError("An asset needs a name or a uri")
        self.name = _checked("name", str(uri) if name is None else name)
        self.uri = normal_uri(_checked("uri", self.name if uri is None else str(uri)))
        if self.uri.startswith("airflow:"):
            raise ValueError(f"The scheme of the asset {self.uri!r} is reserved")
        self.group = group
        self.extra = dict(extra or {})

    @staticmethod
    def ref(*, name: str | None = None, uri: str | None = None) -> AssetRef:
        """Names an asset that is defined elsewhere."""
        if (name is None) == (uri is None):
            raise TypeError("Asset.ref takes either name or uri")
        return AssetNameRef(_checked("name", name)) if uri is None else AssetUriRef(_checked("uri", uri))

    def expression(self) -> str:
        return self.uri

    def other_names(self) -> list[str]:
        """What else a schedule may know it by. A name that is the URI as written may hold that URI's password."""
        is_private = "@" in self.name and "@" not in self.uri and "://" in self.name
        return [] if self.name == self.uri or is_private else [self.name]

    def names(self) -> dict[str, str]:
        return dict.fromkeys(self.other_names(), self.uri)

    def __fspath__(self) -> str:
        return self.uri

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


class AssetRef(SingleAsset):
    """What `Asset.ref` gives."""


@dataclass(frozen=True)
class AssetNameRef(AssetRef):
    name: str

    def expression(self) -> str:
        return self.name


@dataclass(frozen=True)
class AssetUriRef(AssetRef):
    uri: str

    def expression(self) -> str:
        return normal_uri(self.uri)


@dataclass(frozen=True)
class AssetAlias(SingleAsset):
    """Stands for whichever assets a task adds to it as it runs."""

    name: str
    group: str = "asset"

    def __post_init__(self) -> None:
        _checked("name", self.name)

    def expression(self) -> str:
        return self.name


class Metadata:
    """What a task yields to describe its update of an asset."""

    def __init__(
        self, asset: Asset | str, extra: Mapping[str, Any] | None = None, alias: AssetAlias | str | None = None
    ) -> None:
        self.asset = asset
        self.extra = dict(extra or {})
        self.alias = alias


def keys_of(asset: SingleAsset | str) -> list[str]:
    """The texts that may stand for it, its key first."""
    if isinstance(asset, str):
        return [normal_uri(asset), asset]
    if not isinstance(asset, SingleAsset):
        raise TypeError(f"Expected an asset, an alias, or the name or URI of one, but got {asset!r}")
    return [asset.uri, asset.name] if isinstance(asset, Asset) else [asset.expression()]


def _checked(field: str, text: object) -> str:
    if not isinstance(text, str) or not text.strip():
        raise ValueError(f"An asset's {field} must be text that is not blank, not {text!r}")
    return text
