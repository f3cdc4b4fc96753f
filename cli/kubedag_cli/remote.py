"""A run on a cluster, through the user's own kube context. Kubernetes RBAC decides what is allowed."""

import asyncio
import contextlib
import json
import time
from collections.abc import AsyncIterator
from typing import Any, Final

from kubedag.names import label_value, slug
from kubedag_cli.errors import BadInput, Trouble
from kubedag_cli.files import FoundDag
from kubedag_controller.backoff import pauses
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Kube, NotConfigured, Refused, Unreachable, path
from kubedag_controller.resources.base import API_VERSION
from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.resources.status import RunStatus
from kubedag_controller.runs.reader import InstanceView
from kubedag_controller.server.user_api import MAX_READ, TOKEN_HEADER

# Long enough for a new controller to take over.
_PATIENCE: Final = 90


class RemoteReader:
    def __init__(self, kube: Kube, run: Body, controller: str) -> None:
        self._kube = kube
        self._namespace = run["metadata"]["namespace"]
        home, _, service = controller.partition("/")
        proxy = f"{path('services', home, f'{service}:http')}/proxy"
        self._url = f"{proxy}/api/v1/namespaces/{self._namespace}/runs/{run['metadata']['uid']}"
        self._token, self._renew_at = "", 0.0

    async def instances(
        self, offset: int, limit: int, *, state: str | None = None, task: str | None = None, callbacks: bool = False
    ) -> list[InstanceView]:
        page: list[InstanceView] = json.loads(
            await self._get("instances", offset=offset, limit=limit, state=state, task=task, callbacks=callbacks)
        )
        return page

    async def log(
        self, task: str, index: list[int], *, callback: int = 0, last_chunks: int = 0
    ) -> AsyncIterator[bytes]:
        if log := await self._get(
            "log", task=task, index=json.dumps(index), callback=callback, last_chunks=last_chunks
        ):
            yield log

    async def read(self, name: str, offset: int, size: int) -> bytes:
        end = offset + size
        starts = range(offset, end, MAX_READ)
        return b"".join(
            [await self._get("object", name=name, offset=at, size=min(MAX_READ, end - at)) for at in starts]
        )

    async def _get(self, call: str, **query: Any) -> bytes:
        deadline, delays = time.monotonic() + _PATIENCE, pauses(2)
        query = {key: value for key, value in query.items() if value is not None}
        while True:
            try:
                headers = {TOKEN_HEADER: await self._fresh_token()}
                return await self._kube.fetch("GET", f"{self._url}/{call}", query=query, headers=headers, timeout=300)
            except Unreachable:
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(next(delays))

    async def _fresh_token(self) -> str:
        if time.monotonic() >= self._renew_at:
            url = f"{path('serviceaccounts', self._namespace, labels.READER_ACCOUNT)}/token"
            request = {"spec": {"audiences": [labels.USER_AUDIENCE], "expirationSeconds": 600}}
            self._token = (await self._kube.call("POST", url, request))["status"]["token"]
            self._renew_at = time.monotonic() + 300
        return self._token


class ClusterRun:
    def __init__(self, kube: Kube, run: Body) -> None:
        self.name: str = run["metadata"]["name"]
        self.namespace: str = run["metadata"]["namespace"]
        self.location = f"kubectl describe dagrun {self.name} -n {self.namespace}"
        self._kube = kube
        self._run = run

    def reader(self) -> RemoteReader:
        return RemoteReader(self._kube, self._run, self._run["status"]["controller"])

    async def statuses(self) -> AsyncIterator[RunStatus]:
        while True:
            try:
                async for event in self._kube.watch(path("dagruns", self.namespace), self.name):
                    if event["type"] == "DELETED":
                        raise Trouble(f"the run {self.name} was deleted")
                    if event["type"] != "ERROR" and (status := self._take(event["object"])):
                        yield status
                        if status.ended:
                            return
            except Unreachable:
                await asyncio.sleep(1)
            with contextlib.suppress(Unreachable):
                if await self._kube.find(path("dagruns", self.namespace, self.name)) is None:
                    raise Trouble(f"the run {self.name} was deleted")

    def _take(self, run: Body) -> RunStatus | None:
        if "status" not in run:
            return None
        self._run = run
        status = RunStatus.model_validate(run["status"], extra="ignore")
        if status.ended and status.started_at is None:
            raise BadInput(f"the controller refused the run: {status.message}")
        return status


@contextlib.asynccontextmanager
async def running(
    dag: FoundDag,
    request: RunSpec,
    env: dict[str, str],
    *,
    reuse_pods: bool,
    namespace: str | None,
    context: str | None,
) -> AsyncIterator[ClusterRun]:
    manifest = _private_copy(dag, env, reuse_pods=reuse_pods)
    try:
        kube = await Kube.from_kubeconfig(context)
    except NotConfigured as error:
        raise BadInput(str(error)) from None
    try:
        async with _created(kube, namespace or dag.namespace or kube.namespace, manifest, request) as run:
            yield ClusterRun(kube, run)
    except (Refused, Unreachable) as error:
        raise Trouble(str(error)) from None
    finally:
        await kube.close()


def _private_copy(dag: FoundDag, env: dict[str, str], *, reuse_pods: bool) -> Body:
    """Trying a file out must not replace the DAG of that name that is deployed, or start its schedule."""
    spec = {key: value for key, value in dag.manifest()["spec"].items() if key != "schedule"}
    defaults = dict(spec.get("defaults") or {})
    if env:
        defaults["env"] = [*defaults.get("env", ()), *({"name": name, "value": text} for name, text in env.items())]
    if reuse_pods:
        defaults["reusePods"] = True
    metadata = {"generateName": f"{slug(dag.name, 50)}-", "labels": {labels.DAG: label_value(dag.name)}}
    spec |= {"dagId": dag.dag_id, "defaults": defaults}
    return {"apiVersion": API_VERSION, "kind": "DAG", "metadata": metadata, "spec": spec}


@contextlib.asynccontextmanager
async def _created(kube: Kube, namespace: str, manifest: Body, request: RunSpec) -> AsyncIterator[Body]:
    """A run of the manifest. The copy of the DAG is owned by the run, and so goes when the run does."""
    try:
        dag = await kube.call("POST", path("dags", namespace), manifest, query={"fieldValidation": "Strict"})
    except Refused as error:
        if error.status == 404 and not error.reason:
            raise BadInput("kubedag is not installed on this cluster") from None
        raise BadInput(str(error)) from None
    name = dag["metadata"]["name"]
    # As text, the conf arrives exactly as it was given.
    spec = request.dump() | {"dag": name} | ({"conf": json.dumps(request.conf)} if request.conf else {})
    metadata = {"name": name, "labels": dag["metadata"]["labels"]}
    run: Body = {"apiVersion": API_VERSION, "kind": "DAGRun", "metadata": metadata, "spec": spec}
    try:
        run = await kube.call("POST", path("dagruns", namespace), run)
    except Refused as error:
        await kube.fetch("DELETE", path("dags", namespace, name))
        raise BadInput(str(error)) from None
    owner = {"apiVersion": API_VERSION, "kind": "DAGRun", "name": name, "uid": run["metadata"]["uid"]}
    patch = [{"op": "add", "path": "/metadata/ownerReferences", "value": [owner]}]
    await kube.patch(path("dags", namespace, name), patch)
    yield run
    # The run has its own copy in its journal, so this one would only clutter `kubectl get dags`.
    with contextlib.suppress(Refused, Unreachable):
        await kube.fetch("DELETE", path("dags", namespace, name))
