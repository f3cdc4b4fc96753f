"""Workers as Pods: their creation, what becomes of them, and their removal."""

import asyncio
import contextlib
import json
import logging
import secrets
import time
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from typing import Final
from weakref import WeakKeyDictionary

from kubedag.wire import Result
from kubedag_controller.background import Background
from kubedag_controller.backoff import pauses, persist
from kubedag_controller.cluster import labels, pod_status
from kubedag_controller.cluster.api import Body, Kube, Listing, Refused, Unreachable, path
from kubedag_controller.cluster.config import Config
from kubedag_controller.cluster.container import UNUSABLE_ORDER, Container
from kubedag_controller.cluster.container_manifest import container_manifest, container_name, who_runs
from kubedag_controller.cluster.pod_manifest import CONTAINER, pod_manifest, pod_name
from kubedag_controller.engine.instance import Instance
from kubedag_controller.engine.launching import launch_of
from kubedag_controller.runs.conductor import Conductor, Survivor
from kubedag_controller.runs.live import LiveRun, Worker
from kubedag_controller.runs.run import Run
from kubedag_controller.store import Unavailable

logger = logging.getLogger(__name__)

_Key = tuple[str, str]

_LOG_TAIL: Final = 4096
_SLOW_START: Final = 60
_EXIT_SECONDS: Final = 10


@dataclass
class _Pod:
    worker: Worker
    created: float | None = None
    """None while the request is under way."""
    obstacle: pod_status.Obstacle = pod_status.UNHINDERED
    since: float = 0
    """When this kind of obstacle appeared."""
    deletion_deadline: float | None = None
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when its runner has ended."""
    container: Container | None = None
    """Set if it has no runner."""


class PodLauncher:
    def __init__(self, kube: Kube, config: Config, conductor: Conductor, background: Background) -> None:
        self._kube = kube
        self._config = config
        self._conductor = conductor
        self._background = background
        self._pods: dict[_Key, _Pod] = {}
        self._needing_root: WeakKeyDictionary[Run, set[str]] = WeakKeyDictionary()
        """What a run has found out, so that a wide map does not make each Pod twice."""

    def name(self, run: Run, instance: Instance) -> str:
        return container_name(run, instance) if launch_of(instance) else pod_name(run, instance, secrets.token_hex(4))

    def worker(self, namespace: str, name: str) -> Worker | None:
        return pod.worker if (pod := self._pods.get((namespace, name))) and not pod.container else None

    async def launch(self, worker: Worker, instance: Instance) -> None:
        key = _key(worker)
        delays = pauses(10)
        # A container that was given up while its Pod was being made has left the name to this one.
        while worker.slot and key in self._pods:
            await asyncio.sleep(next(delays))
        if worker.slot is None:
            return
        pod = self._pods[key] = _Pod(worker, container=self._container(worker))
        if pod.container:
            manifest = await self._container_manifest(worker, instance, pod.container)
        else:
            manifest = pod_manifest(worker.name, worker.live.run, instance, self._config)
        while worker.slot and not await self._create(pod, manifest):
            await asyncio.sleep(next(delays))
        pod.created = pod.since = time.time()
        self._hinder(pod)
        if worker.slot is None:
            await self._conductor.retire(worker)
        if pod.container:
            await self._follow(worker, pod.container)

    def _container(self, worker: Worker) -> Container | None:
        delete = partial(self._delete, _key(worker))
        return Container(self._kube, self._conductor, worker, delete) if worker.launch else None

    async def _container_manifest(self, worker: Worker, instance: Instance, container: Container) -> Body:
        run = worker.live.run
        try:
            build = partial(container_manifest, worker.name, run, instance, self._config, order=await container.order())
            if who_runs(build(launch=container.launch)) in self._needing_root.get(run, ()):
                container.launch = container.launch | {"as_root": True}
            return build(launch=container.launch)
        except UNUSABLE_ORDER as error:
            self._refuse(worker, f"its Pod cannot be built: {type(error).__name__}: {error}")
            return {}

    async def _follow(self, worker: Worker, container: Container) -> None:
        def note_root() -> None:
            assert container.body
            self._needing_root.setdefault(worker.live.run, set()).add(who_runs(container.body))

        await container.follow(note_root)

    async def _resume(self, worker: Worker, container: Container) -> None:
        with contextlib.suppress(*UNUSABLE_ORDER):
            await container.order()  # For the secrets to mask.
        await self._follow(worker, container)

    def _refuse(self, worker: Worker, error: str) -> None:
        self._conductor.lost(worker, {"outcome": "aborted", "died": True, "error": error})

    async def _create(self, pod: _Pod, manifest: Body) -> bool:
        """Whether the matter is settled, one way or the other."""
        worker, container = pod.worker, pod.container
        await self._conductor.term.confirm()
        try:
            await self._kube.call("POST", path("pods", _key(worker)[0]), manifest, query={"fieldValidation": "Strict"})
        except (Unreachable, Refused) as error:
            if over_quota := "exceeded quota" in str(error):
                self._conductor.hindered(worker, "quota")
            if isinstance(error, Unreachable) or error.reason == "Conflict" or over_quota:
                _note(worker, str(error))
                return False
            if error.reason != "AlreadyExists":
                why = container.explain(str(error)) if container else error
                self._refuse(worker, f"its Pod was refused: {why}")
            elif container:
                # An earlier leader made it, so its events may have passed.
                with contextlib.suppress(Refused):
                    body = await persist(lambda: self._kube.call("GET", path("pods", *_key(worker))), on=Unreachable)
                    if container.body is None:
                        self.observe(body, False)
        return True

    async def remove(self, worker: Worker) -> None:
        # A Pod that is still being created is removed by `launch`, or the request might overtake this one.
        pod = self._pods.get(_key(worker))
        if pod is None or pod.created is None or pod.worker is not worker:
            return
        if worker.reported and worker.folder is None:
            # It is about to exit by itself, and a Pod that has ended costs its node less to delete.
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_EXIT_SECONDS):
                    await pod.ended.wait()
        if not await self._delete(_key(worker)):
            self._pods.pop(_key(worker), None)

    async def _delete(self, key: _Key) -> bool:
        """Whether there was such a Pod."""
        await self._conductor.term.confirm()
        try:
            await persist(lambda: self._kube.fetch("DELETE", path("pods", *key)), on=Unreachable)
        except Refused as error:
            if error.status == 404:
                return False
            logger.warning("could not delete Pod %s/%s: %s", *key, error)
        return True

    async def survivors(self) -> dict[str, list[Survivor]]:
        """The Pods that an earlier leader left, by their run's UID."""
        found = defaultdict(list)
        for metadata in (pod["metadata"] for pod in (await self._list()).items):
            with contextlib.suppress(LookupError, ValueError, TypeError):
                task, index, serial = json.loads(metadata["annotations"][labels.INSTANCE])
                key = str(task), tuple(map(int, index)), abs(int(serial))
                survivor = Survivor(metadata["name"], key, labels.CONTAINER in metadata["annotations"])
                found[metadata["labels"][labels.RUN_UID]].append(survivor)
        return found

    def adopt(self, live: LiveRun, survivors: list[Survivor]) -> None:
        names = {survivor.name for survivor in survivors}
        for worker in live.workers.values():
            if worker.name in names:
                container = self._container(worker)
                self._pods[_key(worker)] = _Pod(worker, created=time.time(), since=time.time(), container=container)
                if container:
                    self._background.spawn(self._resume(worker, container))

    def observe(self, body: Body, deleted: bool) -> None:
        key = body["metadata"]["namespace"], body["metadata"]["name"]
        pod = self._pods.pop(key, None) if deleted else self._pods.get(key)
        if pod is None or pod.ended.is_set():
            return
        if pod.container:
            pod.container.observe(body, deleted)
        elif result := pod_status.ending(body) or (pod_status.DELETED if deleted else None):
            pod.ended.set()
            if pod.worker.slot:
                self._background.spawn(self._report(pod.worker, result))
            return
        pod.deletion_deadline = pod_status.deletion_deadline(body)
        obstacle = pod_status.obstacle(body)
        if obstacle.grace != pod.obstacle.grace:
            pod.since = time.time()
        if obstacle != pod.obstacle or (pod.container and pod.worker.waiting_for):
            pod.obstacle = obstacle
            self._hinder(pod)

    def _hinder(self, pod: _Pod) -> None:
        self._conductor.hindered(pod.worker, pod.obstacle.lack)
        _note(pod.worker, pod.obstacle.message)

    async def _report(self, worker: Worker, result: Result) -> None:
        if result["outcome"] == "failed" and (log := await self._unstored_log(worker)):
            result = result | {"log": log}
            if worker.attempt is None and (lines := log.strip().splitlines()):
                result["error"] += f": {lines[-1]}"
        self._conductor.lost(worker, result)

    async def _unstored_log(self, worker: Worker) -> str:
        """The end of the container's output, if all of it is this attempt's and none of it is in the bucket."""
        with contextlib.suppress(Unreachable, Refused, Unavailable):
            if worker.folder and (
                worker.node.spec.reuse_pods
                or await self._conductor.store.keys(f"{worker.live.run.folder}{worker.folder}log/")
            ):
                return ""
            query = {"container": CONTAINER, "tailLines": 100, "limitBytes": 2**20}
            log = await self._kube.fetch("GET", f"{path('pods', *_key(worker))}/log", query=query, timeout=5)
            return log[-_LOG_TAIL:].decode(errors="surrogateescape")
        return ""

    def expire(self) -> None:
        """Give up on Pods that have been stuck for too long."""
        now = time.time()
        for pod in list(self._pods.values()):
            worker = pod.worker
            if worker.slot is None or pod.created is None:
                continue
            if pod.deletion_deadline and now > pod.deletion_deadline:
                self._conductor.lost(worker, pod_status.DELETED)
            elif not worker.slot.warm and (worker.attempt is None or worker.launch):
                missing = "its container has not started" if worker.launch else "its runner has not called in"
                why = pod.obstacle.message or f"{missing} (see kubectl describe pod {worker.name})"
                grace = max(pod.obstacle.grace, worker.launch.get("patience", 0) if worker.launch else 0)
                if now - pod.since > grace:
                    error = f"its Pod did not start within {grace:g} s: {why}"
                    self._conductor.lost(worker, {"outcome": "failed", "died": True, "error": error})
                elif now - pod.since > _SLOW_START:
                    _note(worker, why)

    async def resync(self) -> None:
        """A watch can miss a deletion, and an earlier leader can leave Pods that nothing needs."""
        known = {key for key, pod in self._pods.items() if pod.created}
        listing = await self._list()
        listed = {(pod["metadata"]["namespace"], pod["metadata"]["name"]): pod["metadata"] for pod in listing.items}
        for key in known - listed.keys():
            if listing.covers(key[0]) and (pod := self._pods.pop(key, None)):
                if pod.container:
                    pod.container.observe(None, True)
                else:
                    self._conductor.lost(pod.worker, pod_status.DELETED)
        for key, metadata in listed.items():
            if key not in self._pods and key not in known and not metadata.get("deletionTimestamp"):
                await self._delete(key)

    async def _list(self) -> Listing:
        return await self._kube.everywhere("pods", self._config.namespaces, selector=labels.RUN_UID, metadata_only=True)


def _key(worker: Worker) -> _Key:
    return worker.live.run.header.namespace, worker.name


def _note(worker: Worker, waiting_for: str | None) -> None:
    if worker.waiting_for != waiting_for:
        worker.waiting_for = waiting_for
        worker.live.changed.set()
