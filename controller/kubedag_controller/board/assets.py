"""The assets that DAGs declare, with their producers, consumers and events."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Final

from pydantic import BaseModel, Field

from kubedag.names import normal_uri
from kubedag.wire import AssetEvent
from kubedag_controller.board.dags import matches
from kubedag_controller.board.shelf import Shelf
from kubedag_controller.runs.summary import brief

_PAGE: Final = 50
_IN_A_ROW: Final = 3
_IN_FULL: Final = 100
_EVENTS: Final = 25


class AssetsQuery(BaseModel):
    search: str = ""
    offset: int = Field(0, ge=0)


class AssetQuery(BaseModel):
    uri: str


@dataclass
class _Asset:
    names: set[str] = field(default_factory=set)
    producers: list[dict[str, str]] = field(default_factory=list)
    consumers: list[dict[str, str]] = field(default_factory=list)


async def list_assets(shelf: Shelf, query: AssetsQuery) -> dict[str, Any]:
    found = [
        (uri, asset)
        for uri, asset in sorted((await _declared(shelf)).items())
        if matches(query.search, uri, *asset.names, *(each["id"] for each in asset.producers + asset.consumers))
    ]
    assets = [_view(shelf, uri, asset, _IN_A_ROW, 1) for uri, asset in found[query.offset :][:_PAGE]]
    return {"assets": assets, "total": len(found), "size": _PAGE}


async def show_asset(shelf: Shelf, query: AssetQuery) -> dict[str, Any] | None:
    asset = (await _declared(shelf)).get(query.uri)
    return _view(shelf, query.uri, asset, _IN_FULL, _EVENTS) if asset else None


async def _declared(shelf: Shelf) -> dict[str, _Asset]:
    cards = sorted((await shelf.cards()).items())
    uris = {name: uri for _, card in cards for name, uri in card.asset_names.items()}
    assets: defaultdict[str, _Asset] = defaultdict(_Asset)
    for name, uri in uris.items():
        assets[normal_uri(uri)].names.add(name)
    for name, card in cards:
        for asset, task in card.produces:
            assets[normal_uri(uris.get(asset, asset))].producers.append({"dag": name, "id": card.id, "task": task})
        for uri in {normal_uri(uris.get(asset, asset)) for asset in card.consumes}:
            assets[uri].consumers.append({"dag": name, "id": card.id})
    return dict(assets)


def _view(shelf: Shelf, uri: str, asset: _Asset, dags: int, events: int) -> dict[str, Any]:
    return {
        "uri": uri,
        "names": [brief(name) for name in sorted(asset.names - {uri})[:dags]],
        "producers": {"shown": asset.producers[:dags], "total": len(asset.producers)},
        "consumers": {"shown": asset.consumers[:dags], "total": len(asset.consumers)},
        "events": [_event(shelf, event) for event in shelf.events(uri, events)],
    }


def _event(shelf: Shelf, event: AssetEvent) -> dict[str, Any]:
    extra, source = event.get("extra"), event.get("source")
    return {
        "at": event["at"],
        "extra": brief(json.dumps(extra, ensure_ascii=False), 1000) if extra else "",
        "source": source
        and {
            "id": source["dag_id"],
            "task": source["task"],
            "index": source["index"],
            "run": shelf.run_named(source["dag_id"], source["run_id"]),
        },
    }
