"""The controller's life on a cluster: serve, wait for the Lease, recover, lead, and hand over."""

import asyncio
import itertools
import signal
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Final

from aiohttp import web
from aiohttp.typedefs import Handler

from kubedag_controller.background import Background
from kubedag_controller.backoff import persist
from kubedag_controller.catalog.catalog import Catalog, Catalogs
from kubedag_controller.cluster.actions import Actions
from kubedag_controller.cluster.auth import Authenticator
from kubedag_controller.cluster.config import Config
from kubedag_controller.cluster.dagrun import Services
from kubedag_controller.cluster.dagruns import DagRuns
from kubedag_controller.cluster.dags import Dags
from kubedag_controller.cluster.failures import WatchedKube, WatchedStore
from kubedag_controller.cluster.lease import EPOCHS, Lease
from kubedag_controller.cluster.monitoring import Monitoring
from kubedag_controller.cluster.neighbours import ClusterNeighbours
from kubedag_controller.cluster.pods import PodLauncher
from kubedag_controller.cluster.pools import Pools
from kubedag_controller.cluster.pruning import Pruner
from kubedag_controller.cluster.shelf import ClusterShelf
from kubedag_controller.cluster.standby import Standby
from kubedag_controller.cluster.tls import Certificates
from kubedag_controller.cluster.watching import Observer, await_kinds, watch
from kubedag_controller.engine.dispatcher import Dispatcher
from kubedag_controller.runs.cache import Cache
from kubedag_controller.runs.conductor import Conductor
from kubedag_controller.runs.variables import CatalogVariables
from kubedag_controller.server.app import (
    BOARD_PATH,
    BUNDLE_PART_PATH,
    BUNDLE_PATH,
    RUNNER_PATH,
    SETTINGS_PATH,
    USER_PATH,
    serving,
)
from kubedag_controller.server.board_api import BoardApi
from kubedag_controller.server.bundle_api import BundleApi, bundle_parts
from kubedag_controller.server.runner_api import RunnerApi
from kubedag_controller.server.user_api import UserApi
from kubedag_controller.server.variable_api import SettingsApi
from kubedag_controller.store import Unavailable

SWEEP_SECONDS: Final = 5
SWEEPS_PER_RESYNC: Final = 12


class Operator:
    def __init__(self, config: Config, *, identity: str, address: str) -> None:
        self._config = config
        self._kube = kube = WatchedKube.in_cluster()
        bucket = config.store
        self._store = WatchedStore(
            bucket=bucket.bucket,
            prefix=bucket.prefix,
            endpoint=bucket.endpoint,
            region=bucket.region,
            authority_file=bucket.authority_file,
        )
        self._background = background = Background()
        self._lease = lease = Lease(
            kube, namespace=config.namespace, name=config.name, identity=identity, address=address
        )
        self._certificates = Certificates(Path(config.tls_folder)) if config.tls_folder else None
        self._standby = Standby(config, self._certificates)
        lease.on_leader = self._standby.follow
        dispatcher = Dispatcher(max_workers=config.max_pods)
        self._conductor = conductor = Conductor(
            store=self._store, term=lease, background=background, dispatcher=dispatcher
        )
        conductor.launcher = self._pods = PodLauncher(kube, config, conductor, background)
        catalogs = Catalogs(self._store, lease, background)
        services = Services(kube, conductor, self._pods, catalogs, background)
        self._cache = Cache(self._store, config.task_defaults)
        self._variables = CatalogVariables(catalogs)
        self._runs = DagRuns(services, config.namespaces)
        self._pools = Pools(kube, conductor, config.namespaces)
        self._dags = Dags(services, self._runs, self._pools)
        self._shelf_of = partial(ClusterShelf, self._dags, catalogs)
        self._actions = Actions(services, self._runs, self._dags, config.namespaces)
        self._pruner = Pruner(services, self._dags, self._runs, self._cache, config.retention)
        services.neighbours = self._neighbours = ClusterNeighbours(catalogs, self._dags, self._runs)
        services.on_end = self._on_run_end
        catalogs.on_open = self._on_catalog
        self._pools.on_change = self._dags.pool_changed
        self._monitoring = Monitoring(
            config, services, kube=kube, store=self._store, dags=self._dags, pools=self._pools, leads=self._leads
        )
        self._ready = False
        self._leading = False

    async def run(self) -> None:
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        tls = self._certificates.server if self._certificates else None
        async with serving(self._routes(), host=None, port=self._config.port, tls=tls):
            try:
                async with self._background.supervising():
                    self._background.spawn(self._lead(stop.set))
                    if self._certificates:
                        self._background.spawn(self._certificates.keep_fresh())
                    await stop.wait()
            finally:
                self._leading = False
                await self._background.cancel()
                await self._lease.release()
                await self._kube.close()
                await self._monitoring.close()

    async def _lead(self, on_stop: Callable[[], None]) -> None:
        if self._config.store.create_bucket:
            await persist(self._store.create_bucket, on=Unavailable)
        await persist(lambda: self._store.keys(EPOCHS), on=Unavailable)
        self._ready = True
        observers: dict[str, Observer] = {
            "dags": self._dags.observe,
            "dagruns": self._runs.observe,
            "dagactions": self._actions.observe,
            "pools": self._pools.observe,
            "pods": self._pods.observe,
        }
        await await_kinds(self._kube, observers)
        await self._lease.acquire(self._store)
        self._background.spawn(self._lease.keep())
        await self._pools.resync()
        await self._runs.recover()
        await self._dags.recover(self._config.namespaces)
        await self._actions.resync(recovering=True)
        self._leading = True
        for work in (self._sweep, self._pools.report, self._pruner.run):
            self._background.spawn(work())
        await watch(self._kube, self._config.namespaces, observers, on_stop=on_stop)

    def _on_catalog(self, catalog: Catalog) -> None:
        catalog.assets.on_event = partial(self._dags.assets_updated, catalog.namespace)
        self._background.spawn(self._runs.audit(catalog))

    def _on_run_end(self, namespace: str, dag: str) -> None:
        self._dags.poke(namespace, dag)
        self._pruner.consider(namespace, dag)

    async def _sweep(self) -> None:
        for count in itertools.count():
            if count % SWEEPS_PER_RESYNC == 0:
                await self._pods.resync()
                await self._runs.resync()
                await self._pools.resync()
                await self._actions.resync()
            await asyncio.sleep(SWEEP_SECONDS)
            await self._lease.confirm()
            await self._pods.look_into_mounts()
            self._pods.expire()

    def _routes(self) -> list[web.RouteDef]:
        auth = Authenticator(self._kube, self._pods, self._config.namespaces)
        bundles = BundleApi(self._store, auth.writer)
        settings = SettingsApi(self._variables, self._config.env_from, auth.writer)
        runners = RunnerApi(
            self._conductor, auth.worker, self._neighbours, self._cache, self._variables, self._config.ui_url
        )

        async def alive(_: web.Request) -> web.Response:
            return web.Response(text="ok")

        async def ready(_: web.Request) -> web.Response:
            # A standby is ready too, or a rolling update would wait for the leader that it is meant to replace.
            return (
                web.Response(text="ok") if self._ready else web.Response(status=503, text="no answer from the bucket")
            )

        return [
            web.get("/healthz", alive),
            web.get("/readyz", ready),
            web.get("/metrics", self._monitoring.metrics.handle),
            web.post(RUNNER_PATH, self._if_leading(runners.handle)),
            web.get(USER_PATH, self._if_leading(UserApi(self._conductor, auth.reader).handle)),
            web.get(BOARD_PATH, self._if_leading(BoardApi(self._shelf_of, auth.reader).handle)),
            web.get(BUNDLE_PATH, self._if_leading(bundles.find)),
            web.get(BUNDLE_PART_PATH, self._if_leading(bundle_parts(self._store, auth.reader))),
            web.put(BUNDLE_PATH, self._if_leading(bundles.take)),
            web.get(SETTINGS_PATH, self._if_leading(settings.show)),
            web.put(SETTINGS_PATH, self._if_leading(settings.forget)),
        ]

    def _leads(self) -> bool:
        return self._leading and self._lease.is_trusted

    def _if_leading(self, handler: Handler) -> Handler:
        async def handle(request: web.Request) -> web.StreamResponse:
            if self._leads():
                return await handler(request)
            return await self._standby.forward(request)

        return handle
