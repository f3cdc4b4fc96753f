"""`kubedag run --cluster`: a run of a private copy of a file's DAG."""

import contextlib
from collections.abc import AsyncIterator

from kubedag.names import label_value, slug
from kubedag_cli.cluster.actions import create_run
from kubedag_cli.cluster.bundles import upload
from kubedag_cli.cluster.connection import connected, explained
from kubedag_cli.cluster.run_secret import RunSecret
from kubedag_cli.cluster.runs import ClusterRun
from kubedag_cli.errors import BadInput
from kubedag_cli.source.dag_file import FoundDag
from kubedag_cli.target import Target
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Refused, Unreachable, path
from kubedag_controller.resources.base import API_VERSION
from kubedag_controller.resources.dagrun import RunSpec


@contextlib.asynccontextmanager
async def running(
    dag: FoundDag, request: RunSpec, env: dict[str, str], *, reuse_pods: bool, target: Target
) -> AsyncIterator[ClusterRun]:
    """The copy of the DAG is owned by the run, and so goes when the run does."""
    secret = RunSecret(env)
    manifest = _private_copy(dag, secret.variables, reuse_pods=reuse_pods)
    async with connected(target._replace(namespace=target.namespace or dag.namespace)) as kube:
        if dag.bundle:
            await upload(kube, kube.namespace, [dag.bundle])
        try:
            copy = await kube.call("POST", path("dags", kube.namespace), manifest, query={"fieldValidation": "Strict"})
        except Refused as error:
            raise BadInput(str(explained(error))) from None
        name = copy["metadata"]["name"]
        url = path("dags", kube.namespace, name)
        try:
            await secret.create(kube, _as_owner(copy))
            run = await create_run(kube, kube.namespace, request.model_copy(update={"dag": name}), copy_of=dag.name)
        except (Refused, BadInput) as error:
            await kube.fetch("DELETE", url)
            raise BadInput(str(explained(error) if isinstance(error, Refused) else error)) from None
        for each in (url, *secret.urls):
            await kube.patch(each, [{"op": "add", "path": "/metadata/ownerReferences", "value": [_as_owner(run)]}])
        yield ClusterRun(kube, run)
        # The run has its own copy in its journal, so this one would only clutter `kubectl get dags`.
        with contextlib.suppress(Refused, Unreachable):
            await kube.fetch("DELETE", url)


def _as_owner(body: Body) -> Body:
    return {"apiVersion": API_VERSION, "kind": body["kind"]} | {key: body["metadata"][key] for key in ("name", "uid")}


def _private_copy(dag: FoundDag, env: list[Body], *, reuse_pods: bool) -> Body:
    """Trying a file out must not replace the DAG of that name that is deployed, or start its schedule."""
    spec = dag.manifest["spec"]
    defaults = dict(spec.get("defaults") or {})
    if env:
        defaults["env"] = [*defaults.get("env", ()), *env]
    if reuse_pods:
        defaults["reusePods"] = True
    metadata = {"generateName": f"{slug(dag.name, 50)}-", "labels": {labels.DAG: label_value(dag.name)}}
    # The schedule stays, since it gives the run its data interval.
    spec = spec | {"dagId": dag.dag_id, "defaults": defaults, "paused": True}
    return {"apiVersion": API_VERSION, "kind": "DAG", "metadata": metadata, "spec": spec}
