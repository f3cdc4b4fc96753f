"""The listener that turns news into events and hands them to the sender."""

import json
import logging
import os
from collections.abc import Mapping
from functools import partial
from typing import Final, Self

from kubedag.wire import AssetEvent
from kubedag_controller.catalog.catalog import Catalog
from kubedag_controller.engine.news import EmptySuccess, News, RunNews
from kubedag_controller.lineage.endpoint import Endpoint
from kubedag_controller.lineage.events import Events, EventType, event_type
from kubedag_controller.lineage.sender import Sender
from kubedag_controller.runs.run import Run

logger = logging.getLogger(__name__)

PATIENCE: Final = 1


class Emitter:
    def __init__(self, endpoint: Endpoint, catalogs: Mapping[str, Catalog]) -> None:
        self.sender = Sender(endpoint)
        self._endpoint = endpoint
        self._catalogs = catalogs

    @classmethod
    def from_environment(cls, catalogs: Mapping[str, Catalog]) -> Self | None:
        endpoint = Endpoint.read(os.environ)
        return cls(endpoint, catalogs) if endpoint else None

    async def close(self) -> None:
        await self.sender.close(PATIENCE)
        fates = self.sender.fates
        if lost := fates.total() - fates["sent"]:
            logger.warning("%d of %d OpenLineage events were dropped: %s", lost, fates.total(), self.sender.problem)

    def hear(self, run: Run, batch: list[News]) -> None:
        namespace = run.header.namespace
        # Under the deployed DAG's name, a trial would replace that job's state and datasets.
        of_jobs = self._endpoint.namespace_for(namespace) + ".trial" * run.header.is_trial
        events = Events(run, of_jobs, partial(self._latest, namespace))
        for news in batch:
            if kind := event_type(news, run):
                is_bulk = not isinstance(news, RunNews) and bool(news.instance.index)
                if isinstance(news, EmptySuccess):
                    self.sender.offer(partial(_encode, events, news, "START"), is_bulk=is_bulk)
                self.sender.offer(partial(_encode, events, news, kind), is_bulk=is_bulk)

    def _latest(self, namespace: str, name: str) -> list[AssetEvent]:
        catalog = self._catalogs.get(namespace)
        return catalog.assets.get(catalog.assets.after(0, name)[-1:]) if catalog else []


def _encode(events: Events, news: News, kind: EventType) -> tuple[str, bytes]:
    event = events.of(news, kind)
    return event["run"]["runId"], json.dumps(event, separators=(",", ":")).encode()
