"""A controller for one run, inside the calling process."""

import contextlib
import os
import secrets
import sys
import time
from collections.abc import AsyncIterator, Callable, Mapping
from datetime import UTC, datetime

from aiohttp import web

from kubedag.names import resource_name
from kubedag_controller.background import Background
from kubedag_controller.engine.dispatcher import Dispatcher
from kubedag_controller.local.home import local_home
from kubedag_controller.local.launcher import LocalLauncher
from kubedag_controller.local.neighbours import NAMESPACE as NAMESPACE
from kubedag_controller.local.neighbours import LocalNeighbours
from kubedag_controller.local.settings import SettingsFile, beneath_environment
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.resources.status import RunStatus
from kubedag_controller.runs.cache import Cache
from kubedag_controller.runs.conductor import Conductor
from kubedag_controller.runs.dates import header_dates
from kubedag_controller.runs.live import LiveRun
from kubedag_controller.runs.reader import RunReader
from kubedag_controller.runs.run import Header, Run
from kubedag_controller.runs.waits import follow_waits
from kubedag_controller.server.app import RUNNER_PATH, serving
from kubedag_controller.server.runner_api import RunnerApi
from kubedag_controller.store.folder import FolderStore


class _OnlyWriter:
    epoch = 1

    async def confirm(self) -> None:
        pass


def local_store() -> FolderStore:
    return FolderStore(local_home())


def new_run(dag_id: str, spec: DagSpec, request: RunSpec) -> Run:
    return Run.begin(new_header(dag_id, spec, request), spec, time.time())


def new_header(dag_id: str, spec: DagSpec, request: RunSpec) -> Header:
    name = f"{resource_name(dag_id)}-{secrets.token_hex(4)}"
    return Header(
        namespace=NAMESPACE,
        name=name,
        uid=name,
        dag=resource_name(dag_id),
        dag_id=dag_id,
        run_id=request.run_id or name,
        run_type="manual",
        conf=request.conf,
        **header_dates(spec, request, datetime.now(UTC)),
    )


class LocalRun:
    def __init__(self, live: LiveRun, store: FolderStore) -> None:
        self.name = live.run.header.name
        self.location = str(store.root / live.run.folder)
        self._live = live
        self._store = store

    def reader(self) -> RunReader:
        return RunReader(self._live.run, self._store)

    def statuses(self) -> AsyncIterator[RunStatus]:
        return self._live.views(self._live.status, pause=0.1)


@contextlib.asynccontextmanager
async def running(
    run: Run,
    store: FolderStore,
    launcher: Callable[[Conductor, str], LocalLauncher],
    *,
    max_workers: int,
    pools: Mapping[str, int] | None = None,
    lineage: bool = False,
) -> AsyncIterator[LocalRun]:
    """Carries out the run during the block. Leaving early stops its workers. Other pools than these are unlimited."""
    store.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    background = Background()
    dispatcher = Dispatcher(max_workers=max_workers, undefined_pools=sys.maxsize)
    for name, slots in (pools or {}).items():
        dispatcher.pool(NAMESPACE, name).capacity = slots
    conductor = Conductor(store=store, term=_OnlyWriter(), background=background, dispatcher=dispatcher)
    neighbours, settings = LocalNeighbours(store), SettingsFile(store.root)
    given = settings.load().given

    async def handle(request: web.Request) -> web.StreamResponse:
        return await api.handle(request)

    async with contextlib.AsyncExitStack() as stack:
        if lineage and os.environ.get("OPENLINEAGE_URL"):
            from kubedag_controller.lineage.emitter import Emitter
            from kubedag_controller.runs.herald import Herald

            if emitter := Emitter.from_environment({}):
                stack.push_async_callback(emitter.close)
                conductor.on_open = Herald(background, emitter.hear).follow
        routes = [web.post(RUNNER_PATH, handle), *store.routes()]
        port = await stack.enter_async_context(serving(routes, host="127.0.0.1", port=0))
        store.base_url = f"http://127.0.0.1:{port}"
        conductor.launcher = workers = launcher(conductor, store.base_url)
        api = RunnerApi(conductor, workers.identify, neighbours, Cache(store), settings)
        live = conductor.open(run)
        waits = background.spawn(follow_waits(live, conductor, neighbours))
        try:
            async with background.supervising():
                with beneath_environment(given):
                    yield LocalRun(live, store)
        finally:
            waits.cancel()
            conductor.drop(live)
            await background.drain()
