"""Removes expired runs from etcd and the bucket. The decision is journalled first, and each step can be repeated."""

import asyncio
import contextlib
import logging
import time
from typing import Final

from kubedag_controller.catalog.catalog import Catalog
from kubedag_controller.catalog.history import RunRecord, has_ended
from kubedag_controller.catalog.retention import expired
from kubedag_controller.cluster.api import Refused, Unreachable, path
from kubedag_controller.cluster.config import RetentionConfig
from kubedag_controller.cluster.dagrun import Services
from kubedag_controller.cluster.dagruns import DagRuns
from kubedag_controller.cluster.dags import Dags
from kubedag_controller.runs.cache import Cache
from kubedag_controller.runs.run import Run, run_folder
from kubedag_controller.store import Unavailable
from kubedag_controller.store.journal import Damaged

logger = logging.getLogger(__name__)

_SWEEP_SECONDS: Final = 60


class Pruner:
    def __init__(self, services: Services, dags: Dags, runs: DagRuns, cache: Cache, defaults: RetentionConfig) -> None:
        self._services = services
        self._dags = dags
        self._runs = runs
        self._cache = cache
        self._defaults = defaults
        self._due: dict[tuple[str, str], None] = {}
        self._asked = asyncio.Event()

    def consider(self, namespace: str, dag: str) -> None:
        self._due[namespace, dag] = None
        self._asked.set()

    async def run(self) -> None:
        catalogs, swept = self._services.catalogs.open, time.monotonic()
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(swept + _SWEEP_SECONDS - time.monotonic()):
                    await self._asked.wait()
            self._asked.clear()
            if time.monotonic() >= swept + _SWEEP_SECONDS:
                swept = time.monotonic()
                self._due |= {(name, dag): None for name, each in catalogs.items() for dag in each.history.dags}
            due, self._due = self._due, {}
            for namespace, dag in due:
                try:
                    await self._prune(await self._services.catalogs.of(namespace), dag)
                except (Unavailable, Unreachable, Refused) as error:
                    logger.warning(
                        "could not prune the runs of %s/%s: %s",
                        namespace,
                        dag,
                        error,
                        extra={"namespace": namespace, "dag": dag},
                    )

    async def _prune(self, catalog: Catalog, name: str) -> None:
        dag = self._dags.deployed.get((catalog.namespace, name))
        own = catalog.dags.get(name, {}).get("retention", {})
        count, age = int(own.get("runs", self._defaults.runs)), own.get("age", self._defaults.age)
        history = catalog.history
        for uid in expired(history.of(name), count=count, age=age, now=time.time(), keep_latest=dag is not None):
            record = history.runs[uid]
            if has_ended(record) and not self._runs.is_busy(uid):
                history.put(uid, record | {"doomed": True})
                await catalog.commit()
                await history.archive(uid)
                await self._delete_resource(catalog.namespace, record["name"], uid)
                await self._delete_data(catalog.namespace, uid, record)
                history.forget(uid)
        # What a DAG that never had a schedule leaves behind says nothing.
        if dag is None and not history.of(name) and catalog.dags.get(name) == {"paused": False}:
            del catalog.dags[name]

    async def _delete_resource(self, namespace: str, name: str, uid: str) -> None:
        await self._services.conductor.term.confirm()
        try:
            await self._services.kube.fetch("DELETE", path("dagruns", namespace, name), {"preconditions": {"uid": uid}})
        except Refused as error:
            if error.status not in (404, 409):
                raise

    async def _delete_data(self, namespace: str, uid: str, record: RunRecord) -> None:
        conductor = self._services.conductor
        with contextlib.suppress(Damaged):
            if record.get("caches") and (run := await Run.load(conductor.store, namespace, uid)):
                await self._cache.drop(run)
        for each in (*record.get("earlier_uids", ()), uid):
            await conductor.store.delete_folder(run_folder(namespace, each))
        conductor.forget(uid)
