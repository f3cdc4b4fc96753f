"""The list of DAGs, each with its recent runs."""

from collections import Counter
from typing import Any, Final, Literal

from pydantic import BaseModel, Field

from kubedag_controller.board.shelf import Card, Shelf
from kubedag_controller.catalog.history import RunRecord, has_ended

_PAGE: Final = 50
_RECENT: Final = 12
_MAX_TAGS: Final = 500
_MAX_SEARCH: Final = 300


class DagsQuery(BaseModel):
    search: str = ""
    tag: str = ""
    show: Literal["all", "failed", "running", "paused"] = "all"
    offset: int = Field(0, ge=0)


class DagQuery(BaseModel):
    dag: str


async def list_dags(shelf: Shelf, query: DagsQuery) -> dict[str, Any]:
    cards = await shelf.cards()
    kinds: dict[str, list[tuple[str, list[RunRecord]]]] = {"all": [], "failed": [], "running": [], "paused": []}
    for name, card in sorted(cards.items(), key=lambda item: (item[1].id.casefold(), item[0])):
        if query.tag in ("", *card.tags) and matches(query.search, name, card.id, card.description, *card.tags):
            runs = await _recent(shelf, name)
            running = not all(map(has_ended, runs))
            for kind, holds in {
                "all": True,
                "failed": _failed(runs),
                "running": running,
                "paused": card.paused,
            }.items():
                if holds:
                    kinds[kind].append((name, runs))
    tags = Counter(tag for card in cards.values() for tag in card.tags)
    return {
        "dags": [_view(name, cards[name], runs) for name, runs in kinds[query.show][query.offset :][:_PAGE]],
        "counts": {kind: len(dags) for kind, dags in kinds.items()},
        "tags": sorted(tag for tag, _ in tags.most_common(_MAX_TAGS)),
        "size": _PAGE,
    }


async def show_dag(shelf: Shelf, query: DagQuery) -> dict[str, Any] | None:
    card, runs = (await shelf.cards()).get(query.dag), await _recent(shelf, query.dag)
    return _view(query.dag, card or Card(query.dag), runs) if card or runs else None


def matches(search: str, *texts: str) -> bool:
    """Each word occurs somewhere."""
    text = "\n".join(texts).casefold()
    return all(word in text for word in search[:_MAX_SEARCH].casefold().split())


def run_view(record: RunRecord) -> dict[str, Any]:
    shown = ("name", "run_type", "logical_date", "created", "started", "ended", "state", "failure")
    return {key: record.get(key) for key in shown}


async def _recent(shelf: Shelf, dag: str) -> list[RunRecord]:
    return [entry.record for entry in (await shelf.runs(dag, 0, _RECENT))[0]]


def _failed(runs: list[RunRecord]) -> RunRecord | None:
    """The newest that has ended, if it failed."""
    last = next(filter(has_ended, runs), None)
    return last if last and last["state"] == "failed" else None


def _view(name: str, card: Card, runs: list[RunRecord]) -> dict[str, Any]:
    shown = ("id", "deployed", "description", "tags", "schedule", "paused", "next_run", "problem")
    return {
        "name": name,
        **{key: getattr(card, key) for key in shown},
        "tasks": len(card.tasks),
        "runs": [run_view(run) | {"failure": None} for run in runs],
        "failed": (failed := _failed(runs)) and run_view(failed),
    }
