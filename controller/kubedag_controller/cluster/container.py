"""One attempt that is a task's own container. The controller does for it what a runner does for itself."""

import asyncio
import base64
import contextlib
import json
import time
from collections.abc import Awaitable, Callable
from typing import Final

from kubedag.sieve import Sieve
from kubedag.wire import MAX_POD, XCOM_FILE, Ending, Launch, PodOrder, Result
from kubedag_controller.backoff import pauses, persist
from kubedag_controller.cluster import pod_status
from kubedag_controller.cluster.api import Body, Kube, Refused, Unreachable, path
from kubedag_controller.cluster.container_log import ContainerLog
from kubedag_controller.cluster.container_manifest import COLLECTOR, MAX_VALUE, order_from_spec
from kubedag_controller.cluster.container_secret import secret_manifest
from kubedag_controller.cluster.pod_manifest import CONTAINER
from kubedag_controller.engine.instance import State
from kubedag_controller.engine.launching import last_wait, launch_of
from kubedag_controller.resources.problems import Invalid
from kubedag_controller.runs.conductor import Conductor
from kubedag_controller.runs.live import Worker
from kubedag_controller.store import NotFound, Unavailable

# How long a dismissed worker, which no event announces, may go unnoticed.
_RECHECK_SECONDS: Final = 5
_VALUE_TRIES: Final = 10


class _NoValue(Exception):
    pass


class Container:
    def __init__(self, kube: Kube, conductor: Conductor, worker: Worker, delete: Callable[[], Awaitable[object]]):
        assert worker.launch and worker.slot and worker.slot.instance
        self.launch: Launch = worker.launch
        self.body: Body | None = None
        self._kube = kube
        self._conductor = conductor
        self._worker = worker
        self._delete = delete
        self._instance = worker.slot.instance
        self._run = worker.live.run
        self._log_url = f"{path('pods', self._run.header.namespace, worker.name)}/log"
        self._before: Result = last_wait(self._instance) or {"outcome": "waiting"}
        self._secrets: list[str] = []
        self._own_secret: dict[str, str] = {}
        self._changed = asyncio.Event()
        self._is_gone = False
        self._started: float | None = None
        self._ending: Result | None = None

    async def order(self) -> PodOrder:
        if "object" not in self.launch:
            return order_from_spec(self._instance.node.spec)
        key = self._run.folder + self.launch["object"]
        order: PodOrder = json.loads(await persist(lambda: self._conductor.store.get(key, 0, MAX_POD), on=Unavailable))
        self._secrets = sorted(filter(str.strip, order["hidden"]), key=len, reverse=True)
        self._own_secret = order["secret"]
        return order

    def _sieve(self) -> Sieve:
        return Sieve(lambda: self._secrets)

    def explain(self, refusal: str) -> str:
        """Why the API server refused the Pod."""
        if self.launch.get("as_root") and "PodSecurity" in refusal:
            refusal = f"the image runs as root or by a user's name, so set a numeric runAsUser for it: {refusal}"
        return self._mask_text(refusal)

    def _mask_text(self, text: str) -> str:
        sieve = self._sieve()
        return (sieve.feed(text.encode(errors="backslashreplace")) + sieve.rest()).decode(errors="replace")

    def observe(self, body: Body | None, deleted: bool) -> None:
        self.body = body or self.body
        if body and self._ending is None:
            self._started = pod_status.started_at(body)
            self._ending = pod_status.container_ending(body, self.launch["skip_on"])
        if deleted:
            self._is_gone, self._ending = True, self._ending or pod_status.DELETED
        if self._started and (slot := self._worker.slot):
            slot.warm = True
        self._changed.set()

    async def follow(self, on_root: Callable[[], None]) -> None:
        """Sees the attempt through, from the moment that its Pod exists."""
        if self._worker.is_awaited:
            await self._follow(on_root)
        await self._worker.live.journal.commit()
        # The order may hold secrets, so it goes once no attempt can need it.
        wanted = launch_of(self._instance) if self._instance.state in (State.QUEUED, State.RUNNING) else None
        if "object" in self.launch and self.launch["object"] != (wanted and wanted.get("object")):
            with contextlib.suppress(Unavailable):
                await self._conductor.store.delete([self._run.folder + self.launch["object"]])

    async def _follow(self, on_root: Callable[[], None]) -> None:
        worker = self._worker
        if worker.slot and worker.attempt is None:
            self._conductor.begin(worker)
        assert worker.folder
        folder = worker.folder
        await self._make_secret()
        await self._until(lambda: self._started or self._ending or self._needs_root or not worker.is_awaited)
        if self._needs_root and not (self._started or self._ending):
            on_root()
            note = "kubedag: the image does not name a user other than root, so its Pod is made again to allow that\n"
            again = self._before | {"launch": self.launch | {"as_root": True}, "log": note, "log_chunks": 0}
            self._conductor.lost(worker, again)
            return
        log = ContainerLog(
            self._kube,
            self._conductor,
            url=self._log_url,
            folder=f"{self._run.folder}{folder}log/",
            sieve=self._sieve(),
        )
        async with asyncio.TaskGroup() as group:
            if self._started and self.launch["logs"]:
                group.create_task(log.copy(lambda: bool(self._ending) or not worker.is_awaited))
            result = await self._result(folder)
        # An attempt that was given up has its result already.
        await log.close(result, worker.live.inline_limit)
        if worker.slot is None:
            await log.flush()
        self._conductor.lost(worker, result)

    async def _make_secret(self) -> None:
        """It names the Pod as its owner, so it comes second, and the kubelet waits for it. A repeat is refused."""
        worker, namespace, delays = self._worker, self._run.header.namespace, pauses(10)
        while self._own_secret and worker.slot and not (self._started or self._ending):
            await self._conductor.term.confirm()
            try:
                if pod := await self._kube.find(path("pods", namespace, worker.name)):
                    await self._kube.call("POST", path("secrets", namespace), secret_manifest(pod, self._own_secret))
                return
            except Unreachable:
                pass
            except Refused as error:
                if error.reason == "AlreadyExists":
                    return
                if error.reason != "Conflict" and "exceeded quota" not in str(error):
                    why = f"the Secret for its Pod was refused: {self._mask_text(str(error))}"
                    self._conductor.lost(worker, {"outcome": "aborted", "died": True, "error": why})
                    return
            await asyncio.sleep(next(delays))

    @property
    def _needs_root(self) -> bool:
        return not self.launch.get("as_root") and self.body is not None and pod_status.is_refused_as_root(self.body)

    async def _result(self, folder: str) -> Result:
        outcome = await self._outcome()
        ending = Ending(outcome=outcome["outcome"], error=self._mask_text(outcome.get("error", "")))
        if ending["outcome"] == "success" and "value" in self.launch:
            try:
                if data := await (self._last_line() if self.launch["value"] == "log" else self._file()):
                    name = ending["object"] = f"{folder}xcom/container-value"
                    ending["size"] = len(data)
                    await persist(lambda: self._conductor.store.put(self._run.folder + name, data), on=Unavailable)
            except _NoValue as error:
                ending = Ending(outcome="failed", error=f"its container succeeded, but {error}")
        result: Result = {"outcome": ending["outcome"]}
        if ending["outcome"] in self.launch["then"]:
            memo = self._before.get("memo")
            return {"outcome": "waiting", "memo": (memo if isinstance(memo, dict) else {}) | {"ending": ending}}
        if ending["error"]:
            result["error"] = ending["error"]
        if ending["outcome"] == "failed":
            result["died"] = True
        if "xcom" in self._before:
            result["xcom"] = self._before["xcom"]
        if "label" in self._before:
            result["label"] = self._before["label"]
        return result

    async def _outcome(self) -> Result:
        def is_over() -> bool:
            return self._ending is not None or not self._worker.is_awaited

        timeout = self._instance.node.spec.timeout
        if timeout and self._started:
            # Kubernetes gives the start in whole seconds.
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._started + 1 + timeout - time.time()):
                    await self._until(is_over)
            if not is_over():
                # It keeps its slot until it has stopped, so that neither a retry nor a pool overlaps with it.
                await self._delete()
                await self._until(is_over)
                return {"outcome": "failed", "error": f"its container ran for longer than its timeout of {timeout:g}s"}
        await self._until(is_over)
        return self._ending or pod_status.DELETED

    async def _last_line(self) -> bytes:
        # The kubelet counts each 16 KiB of a long line as one.
        return (await self._output(CONTAINER, tailLines=200)).strip().rpartition(b"\n")[2].strip()

    async def _file(self) -> bytes:
        def is_collected() -> bool:
            return self._is_gone or (self.body is not None and pod_status.has_stopped(self.body, COLLECTOR))

        # A container that a webhook has added keeps the Pod running, and with it the collector.
        is_held = self.body is not None and len(self.body["spec"]["containers"]) > 1
        await self._until(lambda: is_held or is_collected() or self._worker.slot is None)
        size, _, text = (await self._output(COLLECTOR, deleting=is_held)).partition(b"\n")
        if size.isdigit() and int(size) > MAX_VALUE:
            raise _NoValue(f"{XCOM_FILE} has {int(size):,} bytes, and at most {MAX_VALUE:,} can be collected")
        with contextlib.suppress(ValueError):
            if int(size) == len(data := base64.b64decode(text)):
                return data
        why = "the sidecar's copy is incomplete" if size.isdigit() or not size else size[:200].decode(errors="replace")
        raise _NoValue(f"{XCOM_FILE} could not be read: {why}")

    async def _output(self, container: str, *, deleting: bool = False, **more: int) -> bytes:
        query, delays = {"container": container, "limitBytes": 2 * MAX_VALUE, **more}, pauses()
        for _ in range(_VALUE_TRIES):
            try:
                if not deleting:
                    return await self._kube.fetch("GET", self._log_url, query=query)
                # The log goes with the Pod, so it is opened first.
                following = query | {"follow": "true"}
                async with self._kube.open("GET", self._log_url, query=following, timeout=3600, unqueued=True) as reply:
                    await self._delete()
                    return await reply.read()
            except (Unreachable, Refused) as error:
                problem = str(error)
            if self._is_gone or self._worker.slot is None:
                break
            await asyncio.sleep(next(delays))
        raise _NoValue(f"its value could not be fetched: {problem}")

    async def _until(self, holds: Callable[[], object]) -> None:
        while not holds():
            self._changed.clear()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_RECHECK_SECONDS):
                    await self._changed.wait()


UNUSABLE_ORDER: Final = (NotFound, Invalid, ValueError, TypeError, LookupError, AttributeError, RecursionError)
"""An order comes from user code, so it may have any shape."""
