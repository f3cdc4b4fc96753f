"""Workers as Pods: their creation, what becomes of them, and their removal."""

import asyncio
import contextlib
import heapq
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
from kubedag_controller.cluster.log_tail import output_of, store_tail
from kubedag_controller.cluster.pod_manifest import pod_manifest, pod_name
from kubedag_controller.engine.instance import Instance
from kubedag_controller.engine.launching import launch_of
from kubedag_controller.runs.conductor import Conductor
from kubedag_controller.runs.live import LiveRun, Worker
from kubedag_controller.runs.run import Run
from kubedag_controller.runs.survivors import Survivor

logger = logging.getLogger(__name__)

_Key = tuple[str, str]

_LOG_TAIL: Final = 4096
_SLOW_START: Final = 60
_EXIT_SECONDS: Final = 10
_SLOW_MOUNT: Final = 2
_MOUNTS_PER_SWEEP: Final = 5
# Each holds a container's output in memory.
_SALVAGES_AT_ONCE: Final = 4
_SALVAGE_SECONDS: Final = 30


@dataclass
class _Pod:
    worker: Worker
    created: float | None = None
    """None while the request is under way."""
    answered: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once `launch` has its answer."""
    obstacle: pod_status.Obstacle = pod_status.UNHINDERED
    since: float = 0
    """When this kind of obstacle appeared."""
    deletion_deadline: float | None = None
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when its runner has ended."""
    container: Container | None = None
    """Set if it has no runner."""
    mounting: str | None = None
    """Its UID, while it may be waiting for a volume."""
    looked_into: float = 0


class PodLauncher:
    def __init__(self, kube: Kube, config: Config, conductor: Conductor, background: Background) -> None:
        self._kube = kube
        self._config = config
        self._conductor = conductor
        self._background = background
        self._pods: dict[_Key, _Pod] = {}
        self._salvaging = asyncio.Semaphore(_SALVAGES_AT_ONCE)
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
        pod.answered.set()
        self._hinder(pod)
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
            if "exceeded quota" in str(error):
                self._conductor.hindered(worker, "quota")
            # A quota that was just made has yet to count what there is.
            about_quota = "exceeded quota" in str(error) or "status unknown for quota" in str(error)
            if isinstance(error, Unreachable) or error.reason == "Conflict" or about_quota:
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
        pod = self._pods.get(_key(worker))
        if pod is None or pod.worker is not worker:
            return
        if pod.created is None:
            # The deletion might overtake the request that creates it.
            await pod.answered.wait()
            if self._pods.get(_key(worker)) is not pod:
                return
        if worker.reported and worker.folder is None:
            # It is about to exit by itself, and a Pod that has ended costs its node less to delete.
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_EXIT_SECONDS):
                    await pod.ended.wait()
        if not await self._delete(_key(worker)):
            self._vanished(_key(worker))

    def _vanished(self, key: _Key) -> None:
        if (pod := self._pods.pop(key, None)) and pod.container:
            pod.container.observe(None, True)
        elif pod:
            self._conductor.lost(pod.worker, pod_status.DELETED)

    async def _delete(self, key: _Key) -> bool:
        """Whether there was such a Pod."""
        await self._conductor.term.confirm()
        try:
            await persist(lambda: self._kube.fetch("DELETE", path("pods", *key)), on=Unreachable)
        except Refused as error:
            if error.status == 404:
                return False
            logger.warning("could not delete Pod %s/%s: %s", *key, error, extra={"namespace": key[0], "pod": key[1]})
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
        for worker in (*live.workers.values(), *live.stopping):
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
            pod.mounting = None
            if deleted:
                self._conductor.lost(pod.worker, result)
            elif pod.worker.is_awaited:
                self._background.spawn(self._report(pod.worker, result))
            return
        pod.deletion_deadline = pod_status.deletion_deadline(body)
        obstacle = pod_status.obstacle(body)
        is_mounting = obstacle.message is None and pod_status.awaits_volumes(body)
        was_mounting, pod.mounting = pod.mounting, body["metadata"]["uid"] if is_mounting else None
        self._meet(pod, pod.obstacle if is_mounting and was_mounting else obstacle)

    def _meet(self, pod: _Pod, obstacle: pod_status.Obstacle) -> None:
        if obstacle.is_broken != pod.obstacle.is_broken:
            pod.since = time.time()
        if obstacle != pod.obstacle or (pod.container and pod.worker.waiting_for):
            pod.obstacle = obstacle
            self._hinder(pod)

    def _hinder(self, pod: _Pod) -> None:
        self._conductor.hindered(pod.worker, pod.obstacle.lack)
        _note(pod.worker, pod.obstacle.message)

    async def _report(self, worker: Worker, result: Result) -> None:
        """Of a runner that ended without a word, with what it had printed."""
        if worker.folder or result["outcome"] == "failed":
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_SALVAGE_SECONDS) as patience, self._salvaging:
                    output = await output_of(self._kube, path("pods", *_key(worker)))
                    # Its node may be gone for good, but the bucket is waited for.
                    patience.reschedule(None)
                    result = await self._with_output(worker, result, output) if output else result
        self._conductor.lost(worker, result)

    async def _with_output(self, worker: Worker, result: Result, output: bytes) -> Result:
        if worker.folder:
            store, term = self._conductor.store, self._conductor.term
            chunks = await store_tail(store, term, output, run=worker.live.run.folder, attempt=worker.folder)
            return result | {"log_chunks": chunks}
        log = output[-_LOG_TAIL:].decode(errors="surrogateescape")
        return result | {"log": log, "error": ": ".join([result["error"], *log.strip().splitlines()[-1:]])}

    async def look_into_mounts(self) -> None:
        """Only a few at a time, since each costs the API server a scan of the namespace's Events."""
        now = time.time()
        slow = (pod for pod in self._pods.values() if pod.mounting and now - (pod.created or now) > _SLOW_MOUNT)
        for pod in heapq.nsmallest(_MOUNTS_PER_SWEEP, slow, key=lambda pod: pod.looked_into):
            pod.looked_into = now
            url, query = path("events", _key(pod.worker)[0]), {"fieldSelector": f"involvedObject.uid={pod.mounting}"}
            with contextlib.suppress(Unreachable, Refused):
                events = await self._kube.call("GET", url, query=query, timeout=5)
                if pod.mounting:
                    self._meet(pod, pod_status.told_obstacle(events["items"] or []))

    def expire(self) -> None:
        """Give up on Pods that have been stuck for too long."""
        now = time.time()
        for pod in list(self._pods.values()):
            worker = pod.worker
            if not worker.is_awaited or pod.created is None:
                continue
            if pod.deletion_deadline and now > pod.deletion_deadline:
                self._conductor.lost(worker, pod_status.DELETED)
            elif worker.slot and not worker.slot.warm and (worker.attempt is None or worker.launch):
                missing = "its container has not started" if worker.launch else "its runner has not called in"
                why = pod.obstacle.message or f"{missing} (see kubectl describe pod {worker.name})"
                graces = self._config.start_grace
                grace = graces.broken if pod.obstacle.is_broken else graces.pending
                grace = max(grace, worker.launch.get("patience", 0) if worker.launch else 0)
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
            if listing.covers(key[0]):
                self._vanished(key)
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
