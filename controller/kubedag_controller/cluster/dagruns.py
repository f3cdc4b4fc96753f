"""All DAGRun resources: which are being carried out, the creation of new ones, and the way to change one."""

import asyncio
import contextlib
import json

from kubedag.names import label_value
from kubedag_controller.backoff import persist
from kubedag_controller.catalog.catalog import Catalog, Order
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Refused, Unreachable, path
from kubedag_controller.cluster.dagrun import DagRun, Request, Services, has_ended
from kubedag_controller.resources.base import API_VERSION
from kubedag_controller.resources.problems import Invalid
from kubedag_controller.runs.chronicle import Progress, note_abandoned, note_lost, note_progress
from kubedag_controller.runs.run import Run
from kubedag_controller.runs.survivors import Survivor
from kubedag_controller.store import Unavailable
from kubedag_controller.store.journal import Damaged


class DagRuns:
    def __init__(self, services: Services, namespaces: list[str]) -> None:
        self._services = services
        self._kube = services.kube
        self._namespaces = namespaces
        self._tracked: dict[str, DagRun] = {}

    async def recover(self) -> None:
        """Resume every unfinished run. Afterwards, a Pod that is no worker is not needed."""
        survivors = await self._services.pods.survivors()
        bodies = (await self._kube.everywhere("dagruns", self._namespaces)).items
        resumed = [
            self._track(body, survivors.get(body["metadata"]["uid"], [])).resumed
            for body in bodies
            if not has_ended(body) and not body["metadata"].get("deletionTimestamp")
        ]
        del bodies
        with self._services.conductor.recovery.under_way():
            for event in resumed:
                await event.wait()

    def observe(self, body: Body, deleted: bool) -> None:
        metadata = body["metadata"]
        tracked = self._tracked.get(metadata["uid"])
        if deleted or metadata.get("deletionTimestamp"):
            self._abandon(metadata["namespace"], metadata["uid"])
        elif tracked:
            tracked.saw_end = has_ended(body)
            self._let_go(tracked)
        elif not has_ended(body):
            self._track(body, [])

    async def create(self, namespace: str, order: Order) -> None:
        """Returns once the history has the run. Raises Refused."""
        annotations = {labels.ORIGIN: order["origin"]} if "origin" in order else {}
        if "events" in order:
            annotations[labels.ASSET_EVENTS] = json.dumps(order["events"])
        metadata = {
            "name": order["name"],
            "labels": {labels.DAG: label_value(order["spec"]["dag"]), labels.CREATED_BY: order["created_by"]},
            "annotations": annotations,
        }
        await self.post(namespace, metadata, order["spec"])

    async def post(self, namespace: str, metadata: Body, spec: Body) -> None:
        """As `create`. If the name is taken, that run is the one."""
        run = {"apiVersion": API_VERSION, "kind": "DAGRun", "metadata": metadata, "spec": spec}

        async def post() -> Body | None:
            await self._services.conductor.term.confirm()
            try:
                return await self._kube.call("POST", path("dagruns", namespace), run)
            except Refused as error:
                if error.reason != "AlreadyExists":
                    raise
                return await self._kube.find(path("dagruns", namespace, metadata["name"]))

        body = await persist(post, on=Unreachable)
        if body and not has_ended(body) and not body["metadata"].get("deletionTimestamp"):
            await (self._tracked.get(body["metadata"]["uid"]) or self._track(body, [])).entered.wait()

    async def find(self, namespace: str, name: str) -> Body:
        body = await persist(lambda: self._kube.find(path("dagruns", namespace, name)), on=Unreachable)
        if body is None or body["metadata"].get("deletionTimestamp"):
            raise Invalid(f"there is no DAGRun {name!r} in namespace {namespace}")
        return body

    async def change(self, namespace: str, request: Request) -> None:
        """Returns once the run has taken the request, which it answers later. Raises Invalid."""
        while True:
            busy = set(filter(self.is_busy, self._tracked))
            body = await self.find(namespace, request.change.run)
            tracked = self._tracked.get(uid := body["metadata"]["uid"])
            if tracked and not tracked.task.done():
                await tracked.resumed.wait()
                if tracked.offer(request):
                    return
                await asyncio.wait([tracked.task])
            elif has_ended(body):
                await self._track(body, [], request).resumed.wait()
                return
            elif uid not in busy:  # Otherwise it has ended while it was being read.
                self._track(body, [])

    def is_busy(self, uid: str) -> bool:
        return uid in self._tracked and not self._tracked[uid].task.done()

    async def resync(self) -> None:
        """A watch can miss a deletion."""
        known = {uid: tracked.namespace for uid, tracked in self._tracked.items()}
        for uid in await self._absent(known, self._namespaces):
            self._abandon(known[uid], uid)

    async def audit(self, catalog: Catalog) -> None:
        """DAGRuns may have gone while no controller watched."""
        known = {uid: catalog.namespace for uid, record in catalog.history.runs.items() if not record.get("gone")}
        for uid in await self._absent(known, [catalog.namespace]):
            if uid not in self._tracked:
                note_lost(catalog, uid)
            self._abandon(catalog.namespace, uid)
        for uid in known:
            await self._catch_up(catalog, uid)

    async def _catch_up(self, catalog: Catalog, uid: str) -> None:
        """It may have ended under a controller that could not read the catalog, and so wrote nothing to it."""
        record = catalog.history.runs.get(uid)
        if record is None or "ended" in record or uid in self._tracked:
            return
        body = run = None
        with contextlib.suppress(Refused, Damaged):
            url, store = path("dagruns", catalog.namespace, record["name"]), self._services.conductor.store
            body = await persist(lambda: self._kube.find(url), on=Unreachable)
            run = await persist(lambda: Run.load(store, catalog.namespace, uid), on=Unavailable)
        is_over = body and body["metadata"]["uid"] == uid and has_ended(body)
        if is_over and uid not in self._tracked and catalog.history.runs.get(uid) == record:
            if run:
                note_progress(catalog, run, Progress.stored(run))
            note_abandoned(catalog, uid, gone=False)
            self._services.on_end(catalog.namespace, record["dag"])

    async def _absent(self, known: dict[str, str], namespaces: list[str]) -> list[str]:
        if not known:
            return []
        listing = await self._kube.everywhere("dagruns", namespaces, metadata_only=True)
        present = {body["metadata"]["uid"] for body in listing.items}
        return [uid for uid, namespace in known.items() if uid not in present and listing.covers(namespace)]

    def _abandon(self, namespace: str, uid: str) -> None:
        services = self._services
        if tracked := self._tracked.pop(uid, None):
            tracked.task.cancel()
        if live := services.conductor.runs.get(uid):
            services.conductor.drop(live)

        async def note() -> None:
            catalog = await services.catalogs.of(namespace)
            if (record := catalog.history.runs.get(uid)) and not record.get("doomed"):
                note_abandoned(catalog, uid, gone=True)
                services.on_end(namespace, record["dag"])

        services.background.spawn(note())

    def _track(self, body: Body, survivors: list[Survivor], request: Request | None = None) -> DagRun:
        tracked = self._tracked[body["metadata"]["uid"]] = DagRun(self._services, body, survivors, request)
        tracked.task.add_done_callback(lambda _: self._let_go(tracked))
        return tracked

    def _let_go(self, tracked: DagRun) -> None:
        """A run stays until its final status has come back as an event, so that an older event cannot restart it."""
        if tracked.task.done() and tracked.saw_end and self._tracked.get(tracked.uid) is tracked:
            del self._tracked[tracked.uid]
