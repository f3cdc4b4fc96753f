"""A DAGRun, to read or to follow."""

import contextlib
from collections.abc import AsyncIterator
from typing import Any

from kubedag_cli.cluster.connection import versions
from kubedag_cli.cluster.gate import Gate
from kubedag_cli.cluster.reader import RemoteReader
from kubedag_cli.errors import BadInput, Trouble
from kubedag_cli.runs.found import Identity
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Kube, Unreachable, path
from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.resources.problems import parse
from kubedag_controller.resources.status import RunStatus


class ClusterRun:
    abandoned = False

    def __init__(self, kube: Kube, run: Body, gate: Gate | None = None) -> None:
        self.name: str = run["metadata"]["name"]
        self.namespace: str = run["metadata"]["namespace"]
        self.location = f"kubedag status {self.name} -n {self.namespace}"
        self._kube = kube
        self._run = run
        self._reader = RemoteReader(kube, run, gate)

    @property
    def is_trial(self) -> bool:
        """Whether `run --cluster` made it. Its private copy of the DAG has its name, which means nothing to people."""
        return labels.trial_of(self._run) is not None

    @property
    def identity(self) -> Identity:
        metadata, spec = self._run["metadata"], self._run["spec"]
        marks = metadata.get("labels", {})
        dag = marks[labels.DAG] if self.is_trial else spec["dag"]
        return {
            "run": self.name,
            "namespace": self.namespace,
            "dag": dag,
            "run_id": spec.get("runId", self.name),
            "created": metadata["creationTimestamp"],
            "created_by": marks.get(labels.CREATED_BY),
            "logical_date": self.status.logical_date or spec.get("logicalDate"),
        }

    @property
    def status(self) -> RunStatus:
        unseen = {"phase": "Pending", "message": "no controller has seen it yet"}
        return RunStatus.model_validate(self._run.get("status") or unseen, extra="ignore")

    @property
    def conf(self) -> dict[str, Any]:
        return parse(RunSpec, self._run["spec"]).conf

    async def refresh(self) -> None:
        with contextlib.suppress(Unreachable):
            run = await self._kube.find(path("dagruns", self.namespace, self.name))
            if run is None or run["metadata"]["uid"] != self._run["metadata"]["uid"]:
                raise Trouble(f"the run {self.name} was deleted")
            self._run = run

    async def delete(self) -> None:
        await self._kube.fetch("DELETE", path("dagruns", self.namespace, self.name))

    def reader(self) -> RemoteReader:
        return self._reader

    async def statuses(self) -> AsyncIterator[RunStatus]:
        async for run in versions(self._kube, "dagruns", self._run):
            if "status" in run:
                self._run = run
                status = self.status
                if status.ended and status.started_at is None:
                    raise BadInput(f"the controller refused the run: {status.message}")
                yield status
                if status.ended:
                    return
        raise Trouble(f"the run {self.name} was deleted")
