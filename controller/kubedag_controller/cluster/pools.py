"""Reconciles Pool resources: gives the dispatcher their sizes, and shows their use."""

import asyncio
from collections.abc import Callable
from typing import Final

from kubedag_controller.cluster.api import Body, Kube
from kubedag_controller.cluster.reporting import Reporter
from kubedag_controller.runs.conductor import Conductor

_STATUS_PAUSE: Final = 1


class Pools:
    def __init__(self, kube: Kube, conductor: Conductor, namespaces: list[str]) -> None:
        self.on_change: Callable[[str, str], None] = lambda namespace, name: None
        """Told of each Pool that appears or disappears."""
        self.sizes: dict[tuple[str, str], int] = {}
        self._kube = kube
        self._conductor = conductor
        self._namespaces = namespaces
        self._known: dict[tuple[str, str], Reporter] = {}

    def exists(self, namespace: str, name: str) -> bool:
        return (namespace, name) in self._known

    def observe(self, body: Body, deleted: bool) -> None:
        key = body["metadata"]["namespace"], body["metadata"]["name"]
        known = self._known.get(key)
        is_same = known is not None and known.uid == body["metadata"]["uid"]
        if deleted:
            if is_same:
                self._remove(key)
        elif not (known and is_same and known.generation >= body["metadata"]["generation"]):
            self._known[key] = Reporter(self._kube, self._conductor.term, "Pool", body)
            self.sizes[key] = body["spec"]["slots"]
            self._conductor.resize_pool(*key, self.sizes[key])
            self.on_change(*key)

    async def resync(self) -> None:
        """A watch can miss a deletion."""
        before = dict(self._known)
        listing = await self._kube.everywhere("pools", self._namespaces)
        for body in listing.items:
            self.observe(body, False)
        for key in before.keys() - {
            (body["metadata"]["namespace"], body["metadata"]["name"]) for body in listing.items
        }:
            if listing.covers(key[0]) and self._known.get(key) is before[key]:
                self._remove(key)

    async def report(self) -> None:
        while True:
            for key, reporter in list(self._known.items()):
                used, waiting = self._conductor.pool_use(*key)
                await reporter.write({"used": used, "waiting": waiting})
            await asyncio.sleep(_STATUS_PAUSE)

    def _remove(self, key: tuple[str, str]) -> None:
        del self._known[key], self.sizes[key]
        self._conductor.resize_pool(*key, None)
        self.on_change(*key)
