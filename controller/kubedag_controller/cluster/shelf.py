"""A namespace's board, from memory: with a thousand DAGs, listing their runs from Kubernetes would take minutes."""

import heapq
from collections import defaultdict
from dataclasses import replace

from kubedag.wire import AssetEvent
from kubedag_controller.board.shelf import Card
from kubedag_controller.catalog.catalog import Catalogs
from kubedag_controller.catalog.history import Entry, RunRecord
from kubedag_controller.cluster.dags import Dags


class ClusterShelf:
    """For one request."""

    def __init__(self, dags: Dags, catalogs: Catalogs, namespace: str) -> None:
        self._cards = {
            key[1]: dag.card for key, dag in dags.deployed.items() if key[0] == namespace and not dag.is_copy
        }
        self._copies: defaultdict[str, list[str]] = defaultdict(list)
        # It is open if the namespace has anything to show. To open it here would write to the bucket for any reader.
        self._catalog = catalog = catalogs.open.get(namespace)
        if catalog:
            catalog.require_intact()
            for name in catalog.history.dags:
                run = next(iter(catalog.history.of(name).values()))
                if "trial_of" in run and _is_kept(run):
                    self._copies[run["trial_of"]].append(name)
        for name, copies in self._copies.items():
            # A copy is deleted when its run ends.
            copy = dags.deployed.get((namespace, copies[-1]))
            self._cards.setdefault(name, replace(copy.card, deployed=False) if copy else Card(name))

    async def cards(self) -> dict[str, Card]:
        return self._cards

    async def runs(self, dag: str, offset: int, limit: int) -> tuple[list[Entry], int]:
        if self._catalog is None:
            return [], 0
        # Creation times are whole seconds, and a backfill creates several runs in one.
        order = [(run["created"], run["logical_date"], uid) for uid, run in self._kept(dag)]
        newest = heapq.nlargest(offset + limit, reversed(order))[offset:]
        return [self._catalog.history.entry(uid) for *_, uid in newest], len(order)

    def events(self, asset: str, limit: int) -> list[AssetEvent]:
        return (
            self._catalog.assets.get(self._catalog.assets.after(0, asset)[: -limit - 1 : -1]) if self._catalog else []
        )

    def run_named(self, dag_id: str, run_id: str) -> str | None:
        dags = (name for name, card in self._cards.items() if card.id == dag_id)
        return next((run["name"] for dag in dags for _, run in self._kept(dag) if run["run_id"] == run_id), None)

    def _kept(self, dag: str) -> list[tuple[str, RunRecord]]:
        """With the runs that `kubedag run --cluster` made on copies of it."""
        if self._catalog is None:
            return []
        return [
            (uid, run)
            for name in (dag, *self._copies.get(dag, ()))
            for uid, run in self._catalog.history.of(name).items()
            if _is_kept(run)
        ]


def _is_kept(run: RunRecord) -> bool:
    return not run.get("gone") and not run.get("doomed")
