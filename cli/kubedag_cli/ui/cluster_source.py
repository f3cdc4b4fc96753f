"""A cluster, as one user may see it."""

import json
from typing import Final

from kubedag_cli.cluster import bundles, lookup
from kubedag_cli.cluster.gate import Gate
from kubedag_cli.cluster.runs import ClusterRun
from kubedag_cli.ui.source import Missing
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Kube, path
from kubedag_controller.resources.base import GROUP, is_name
from kubedag_controller.resources.dag import DagSpec

# The page says so at once if the controller is away, and asks again.
_PATIENCE: Final = 2
# Whoever may edit a namespace's reader account can name any Service as its controller.
_MAX_REPLY: Final = 64 * 2**20
_REVIEWS: Final = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"


class ClusterSource:
    local = False

    def __init__(self, kube: Kube, title: str) -> None:
        self.kube = kube
        self._title = title
        self._gates: dict[str, Gate] = {}

    async def session(self) -> dict[str, object]:
        return {"title": self._title, "namespace": self.kube.namespace}

    async def namespaces(self) -> list[str]:
        """Those with DAGs, for a user who may list them in all."""
        found = {self.kube.namespace}
        if await self.may("list", "dags", ""):
            dags = await self.kube.items(path("dags", ""), metadata_only=True)
            found.update(dag["metadata"]["namespace"] for dag in dags)
        return sorted(found)

    async def may(self, verb: str, plural: str, namespace: str, name: str = "") -> bool:
        asked = {"group": GROUP, "resource": plural, "verb": verb, "namespace": namespace, "name": name}
        review = await self.kube.call("POST", _REVIEWS, {"spec": {"resourceAttributes": asked}})
        return bool(review["status"]["allowed"])

    async def board(self, namespace: str, call: str, query: dict[str, str]) -> object:
        return json.loads((await self.gate(namespace).request("GET", f"board/{call}", query=query))[0])

    def gate(self, namespace: str) -> Gate:
        """One for all requests, so that they share its token."""
        if namespace not in self._gates:
            self._gates[namespace] = Gate(
                self.kube, namespace, labels.READER_ACCOUNT, patience=_PATIENCE, max_reply=_MAX_REPLY
            )
        return self._gates[namespace]

    async def run(self, namespace: str, name: str) -> ClusterRun:
        return ClusterRun(self.kube, await self._get("dagruns", "run", namespace, name), self.gate(namespace))

    async def dag(self, namespace: str, name: str) -> Body:
        return await self._get("dags", "DAG", namespace, name)

    async def spec(self, namespace: str, dag: str) -> DagSpec:
        return lookup.spec_of(await self.dag(namespace, dag))

    async def bundle(self, namespace: str, digest: str) -> bytes:
        return await bundles.download(self.gate(namespace), digest)

    async def _get(self, plural: str, noun: str, namespace: str, name: str) -> Body:
        if is_name(name) and (body := await self.kube.find(path(plural, namespace, name))):
            return body
        raise Missing(f"there is no {noun} {name!r} in namespace {namespace}")
