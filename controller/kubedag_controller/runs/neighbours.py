"""What a run can learn of, and do to, the other runs of its namespace."""

import asyncio
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Protocol

from kubedag.wire import AssetEvent, PastRun, RunQuery, Sighting, TriggerReply, TriggerRequest
from kubedag_controller.catalog.history import Entry, Outcome
from kubedag_controller.engine.engine import Engine
from kubedag_controller.resources.resolve import enclosing
from kubedag_controller.runs.run import Run


class Neighbours(Protocol):
    """Each call may raise Unavailable or Damaged."""

    async def look(self, run: Run, query: RunQuery) -> Sighting: ...

    async def predecessor(self, run: Run) -> Entry | None:
        """The run that `dependsOnPast` is about."""

    async def previous(self, run: Run, *, successful: bool) -> PastRun | None: ...

    async def events(self, run: Run, asset: str) -> list[AssetEvent]: ...

    async def trigger(self, run: Run, origin: str, request: TriggerRequest) -> TriggerReply:
        """`origin` is the same for all attempts of the try that asks."""

    def listening(self, run: Run, dag_ids: Iterable[str], listener: asyncio.Event) -> AbstractContextManager[None]:
        """During the block, the event is set when a run of these DAGs, or of the run's own, may have changed."""


def outcome_of(engine: Engine) -> Outcome:
    groups = {group.id: group for group in engine.graph.spec.groups}
    states: dict[str, set[str]] = {}
    for node in engine.graph.ordered:
        for name in (node.id, *(group.id for group in enclosing(node.spec, groups))):
            states.setdefault(name, set()).update(state.value for state in engine.table.states(node.id))
    return {name: sorted(each) for name, each in states.items()}


def sighted(query: RunQuery, runs: Iterable[tuple[str, Outcome | None] | None]) -> list[list[str]]:
    """From the state and the outcome of each run that the query names."""
    states: list[list[str]] = []
    for state, outcome in (run or (None, None) for run in runs):
        states += [(outcome or {}).get(task, []) for task in query["tasks"]] or [[state] if state else []]
    return states
