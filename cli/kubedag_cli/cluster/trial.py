"""`kubedag run --cluster`: a run of a private copy of a file's DAG."""

import contextlib
from collections.abc import AsyncIterator

from kubedag.names import label_value, slug
from kubedag_cli.cluster.actions import create_run
from kubedag_cli.cluster.answers import act
from kubedag_cli.cluster.bundles import upload
from kubedag_cli.cluster.connection import connected, explained
from kubedag_cli.cluster.lookup import find_run
from kubedag_cli.cluster.run_secret import RunSecret
from kubedag_cli.cluster.runs import ClusterRun
from kubedag_cli.errors import BadInput, Trouble
from kubedag_cli.source.dag_file import FoundDag
from kubedag_cli.target import Target
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Kube, Refused, Unreachable, path
from kubedag_controller.resources.base import API_VERSION
from kubedag_controller.resources.dagrun import RunSpec


@contextlib.asynccontextmanager
async def running(
    dag: FoundDag, request: RunSpec, env: dict[str, str], *, reuse_pods: bool, target: Target
) -> AsyncIterator[ClusterRun]:
    """The copy of the DAG is owned by the run, and so goes when the run does."""
    async with _prepared(dag, env, reuse_pods, target) as (kube, manifest, secret):
        if dag.bundle:
            await upload(kube, kube.namespace, [dag.bundle])
        copy = await _create(kube, manifest)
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
        await _discard(kube, name)


@contextlib.asynccontextmanager
async def retrying(
    dag: FoundDag, run_name: str, env: dict[str, str], *, reuse_pods: bool, target: Target
) -> AsyncIterator[ClusterRun]:
    """Gives an ended run of `running` a new copy under the old name, and retries it with that as the latest."""
    async with _prepared(dag, env, reuse_pods, target) as (kube, manifest, secret):
        run = ClusterRun(kube, body := await find_run(kube, run_name))
        if not run.is_trial:
            raise BadInput(f"{run.name} is a run of a deployed DAG: deploy, then `kubedag retry {run.name} --latest`")
        if run.identity["dag"] != label_value(dag.name):
            raise BadInput(f"{run.name} is a run of {run.identity['dag']}, not of {dag.name}")
        if not run.status.ended:
            raise BadInput(f"{run.name} has not ended: `kubedag cancel {run.name}` stops it")
        if dag.bundle:
            await upload(kube, kube.namespace, [dag.bundle])
        await _discard(kube, run.name)
        manifest["metadata"] |= {"name": run.name, "ownerReferences": [_as_owner(body)]}
        await _create(kube, manifest)
        await secret.create(kube, _as_owner(body))
        _, status = await act(kube, "retry", {"run": run.name, "latest": True})
        if status.phase == "Failed":
            await _discard(kube, run.name)
            raise Trouble(status.message or "the retry failed")
        yield run
        await _discard(kube, run.name)


@contextlib.asynccontextmanager
async def _prepared(
    dag: FoundDag, env: dict[str, str], reuse_pods: bool, target: Target
) -> AsyncIterator[tuple[Kube, Body, RunSecret]]:
    """A connection, with the copy and its Secret, of which neither is created yet."""
    secret = RunSecret(env)
    manifest = _private_copy(dag, secret.variables, reuse_pods=reuse_pods)
    async with connected(target._replace(namespace=target.namespace or dag.namespace)) as kube:
        yield kube, manifest, secret


async def _create(kube: Kube, manifest: Body) -> Body:
    try:
        return await kube.call("POST", path("dags", kube.namespace), manifest, query={"fieldValidation": "Strict"})
    except Refused as error:
        raise BadInput(str(explained(error))) from None


async def _discard(kube: Kube, name: str) -> None:
    """The run has its own copy in its journal, so this one would only clutter `kubectl get dags`."""
    with contextlib.suppress(Refused, Unreachable):
        await kube.fetch("DELETE", path("dags", kube.namespace, name))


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
