"""A DAG's runs by its tasks."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Final

from pydantic import BaseModel, Field, Json

from kubedag_controller.board.dags import matches, run_view
from kubedag_controller.board.shelf import Card, Shelf

_RUNS: Final = 30
_ROWS: Final = 100


class GridQuery(BaseModel):
    dag: str
    older: int = Field(0, ge=0)
    offset: int = Field(0, ge=0)
    search: str = ""
    failed: bool = False
    closed: Json[list[str]] = []


async def grid(shelf: Shelf, query: GridQuery) -> dict[str, Any]:
    card = (await shelf.cards()).get(query.dag) or Card(query.dag)
    entries, total = await shelf.runs(query.dag, query.older, _RUNS)
    outcomes = [entry.outcome or {} for entry in entries]
    is_filtered = query.failed or query.search.strip()
    rows = list(_tree(card, set() if is_filtered else set(query.closed)))
    # What only earlier versions of the DAG had comes last.
    had: dict[str, list[str]] = {}
    for outcome in outcomes:
        had |= outcome
    rows += [(name, 0) for name in had if name not in card.tasks and name not in card.groups]
    if is_filtered:
        rows = [
            (name, 0)
            for name, _ in rows
            if name not in card.groups
            and matches(query.search, name)
            and (not query.failed or any("failed" in outcome.get(name, ()) for outcome in outcomes))
        ]
    return {
        "runs": [run_view(entry.record) for entry in entries],
        "rows": [
            {
                "id": name,
                "depth": depth,
                "kind": "group"
                if name in card.groups
                else "task"
                if name in card.tasks or not card.tasks
                else "removed",
                "cells": [outcome.get(name) for outcome in outcomes],
            }
            for name, depth in rows[query.offset :][:_ROWS]
        ],
        "total": {"runs": total, "rows": len(rows)},
        "size": {"runs": _RUNS, "rows": _ROWS},
    }


def _tree(card: Card, closed: set[str]) -> Iterator[tuple[str, int]]:
    """Names and depths. A group stands where its first task would."""
    members: defaultdict[str | None, dict[str, None]] = defaultdict(dict)
    for name, group in card.tasks.items():
        members[group][name] = None
        while group is not None:
            members[card.groups[group]][group] = None
            group = card.groups[group]
    waiting = [(name, 0) for name in reversed(members[None])]
    while waiting:
        name, depth = waiting.pop()
        yield name, depth
        if name not in closed:
            waiting += [(member, depth + 1) for member in reversed(members.get(name, {}))]
