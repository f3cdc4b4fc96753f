"""DAGs and runs on the test cluster, through the Kubernetes API as any client would use it."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from benchmarks.commands import KUBEDAG, Failed, output
from kubedag_cli.cluster.gate import Gate
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Kube, path
from kubedag_controller.resources.base import API_VERSION

NAMESPACE = "default"
MARK = "kubedag.io/benchmark"
"""The label of all that the benchmarks create."""
PODS, DAGS, RUNS = (path(plural, NAMESPACE) for plural in ("pods", "dags", "dagruns"))

_SILENCE = 180


@dataclass
class Run:
    body: Body
    began: float

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.began

    @property
    def finished_instances(self) -> int:
        return int(self.body.get("status", {}).get("progress", "0").partition("/")[0])


def compiled(file: Path, dag_id: str, *, reuse: bool) -> Body:
    """The spec of a DAG resource."""
    spec: Body = yaml.safe_load(output(KUBEDAG, "compile", file, "--dag", dag_id))["spec"]
    return spec | {"dagId": dag_id, "defaults": spec.get("defaults", {}) | {"reusePods": reuse}}


class Cluster:
    def __init__(self, kube: Kube) -> None:
        self.kube = kube

    async def address(self) -> str:
        """Where Pods reach this process."""
        (node,) = (await self.kube.call("GET", "/api/v1/nodes"))["items"]
        return str(next(each["address"] for each in node["status"]["addresses"] if each["type"] == "InternalIP"))

    async def install(self, spec: Body) -> str:
        """Gives the DAG's name once the controller has seen it."""
        name: str = (await self._create(DAGS, "DAG", spec))["metadata"]["name"]
        async with asyncio.timeout(_SILENCE):
            while "status" not in await self.kube.call("GET", f"{DAGS}/{name}"):
                await asyncio.sleep(0.1)
        return name

    async def start(self, dag: str, **conf: Any) -> Run:
        began = time.monotonic()
        return Run(await self._create(RUNS, "DAGRun", {"dag": dag, "conf": conf}), began)

    async def current(self, run: Run) -> Run:
        return Run(await self.kube.call("GET", f"{RUNS}/{run.body['metadata']['name']}"), run.began)

    async def changes(self, run: Run) -> AsyncIterator[None]:
        """Keeps the run up to date until it has succeeded."""
        changed = time.monotonic()
        while time.monotonic() < changed + _SILENCE:
            async for event in self._watch(run):
                if event["type"] == "ERROR":
                    continue
                if event["object"] != run.body:
                    run.body, changed = event["object"], time.monotonic()
                status = run.body.get("status", {})
                if status.get("phase") == "Failed":
                    raise Failed(f"the run failed: {status}")
                if status.get("phase") == "Succeeded":
                    return
                yield
        raise Failed(f"the run is stuck: {run.body.get('status')}")

    async def finish(self, run: Run) -> float:
        """Seconds since its creation."""
        async for _ in self.changes(run):
            pass
        return run.elapsed

    async def time(self, dag: str, **conf: Any) -> float:
        """One run from a cold start."""
        await self.settle()
        return await self.finish(await self.start(dag, **conf))

    async def log(self, run: Run, task: str) -> str:
        what = f"runs/{run.body['metadata']['uid']}/log"
        log, _ = await Gate(self.kube, NAMESPACE, labels.READER_ACCOUNT).request("GET", what, query={"task": task})
        return log.decode()

    async def settle(self) -> None:
        """The removal of one measurement's Pods must not slow the next."""
        for label in (labels.RUN_UID, MARK):
            async with asyncio.timeout(_SILENCE):
                while (await self.kube.call("GET", PODS, query={"labelSelector": label, "limit": 1}))["items"]:
                    await asyncio.sleep(0.3)
        await asyncio.sleep(1)

    async def remove(self, *collections: str) -> None:
        for url in collections:
            await self.kube.fetch("DELETE", url, query={"labelSelector": MARK}, timeout=_SILENCE)

    async def clear(self) -> None:
        await self.remove(RUNS, DAGS, PODS)

    async def _watch(self, run: Run) -> AsyncIterator[Body]:
        # Asked for the very latest version, an API server refuses the watch until some run changes.
        selector = f"metadata.name={run.body['metadata']['name']}"
        query = {"watch": "true", "resourceVersion": "0", "fieldSelector": selector, "timeoutSeconds": 60}
        async with self.kube.open("GET", RUNS, query=query, timeout=_SILENCE) as response:
            async for line in response.content:
                yield json.loads(line)

    async def _create(self, url: str, kind: str, spec: Body) -> Body:
        metadata = {"generateName": "bench-", "labels": {MARK: ""}}
        return await self.kube.call(
            "POST", url, {"apiVersion": API_VERSION, "kind": kind, "metadata": metadata, "spec": spec}
        )
