"""Every change to runs and schedules, as the request to Kubernetes that makes it. Nothing here prints."""

import json
from collections.abc import AsyncIterator
from typing import Any, Final

from kubedag.names import label_value, resource_name, slug
from kubedag_cli.cluster import lookup
from kubedag_cli.cluster.connection import versions
from kubedag_cli.errors import BadInput, Trouble
from kubedag_cli.runs.request import run_request
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Kube, Refused, path
from kubedag_controller.resources.action import ActionSpec, ActionStatus
from kubedag_controller.resources.base import API_VERSION
from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.resources.params import resolve_params
from kubedag_controller.resources.problems import parse

# Not the manager that deploys, whose next apply would take the field away.
PAUSE_MANAGER: Final = "kubedag-pause"

_PRUNABLE: Final = {labels.CREATED_BY: "cli"}


async def create_action(kube: Kube, namespace: str, kind: str, fields: dict[str, Any]) -> Body:
    """`kind` and `fields` are as in a DAGAction's spec. Raises Invalid."""
    spec = parse(ActionSpec, {kind: fields}, "action").dump()
    if conf := spec[kind].get("conf"):
        spec[kind]["conf"] = json.dumps(conf)
    subject = fields.get("run") or fields.get("dag") or fields.get("asset", namespace)
    metadata = {"generateName": f"{slug(f'{kind}-{subject}', 50)}-", "labels": _PRUNABLE}
    action = {"apiVersion": API_VERSION, "kind": "DAGAction", "metadata": metadata, "spec": spec}
    return await kube.call("POST", path("dagactions", namespace), action)


async def action_statuses(kube: Kube, action: Body) -> AsyncIterator[ActionStatus]:
    """Until the action has ended, or is deleted."""
    async for body in versions(kube, "dagactions", action):
        if "status" in body:
            yield (status := ActionStatus.model_validate(body["status"], extra="ignore"))
            if status.phase != "Running":
                return


async def create_run(kube: Kube, namespace: str, request: RunSpec, *, copy_of: str | None = None) -> Body:
    """With `copy_of`, the request names a private copy of that DAG, whose name the run shares."""
    metadata: Body = {"labels": _PRUNABLE | {labels.DAG: label_value(copy_of or request.dag)}}
    if copy_of:
        metadata["name"] = request.dag
    elif request.run_id:
        # The API server then refuses a second run with this id.
        metadata["name"] = resource_name(f"{request.dag}-{request.run_id}")
    else:
        metadata["generateName"] = f"{slug(request.dag, 50)}-"
    # As text, the conf arrives exactly as it was given.
    spec = request.dump() | ({"conf": json.dumps(request.conf)} if request.conf else {})
    run = {"apiVersion": API_VERSION, "kind": "DAGRun", "metadata": metadata, "spec": spec}
    return await kube.call("POST", path("dagruns", namespace), run)


async def start_run(kube: Kube, dag: Body, *, conf: str | None, logical_date: str | None, run_id: str | None) -> Body:
    """Of a deployed DAG. Raises Invalid, and creates nothing, if the conf does not fit its params."""
    name = dag["metadata"]["name"]
    request = run_request({"dag": name, "runId": run_id}, conf=conf, logical_date=logical_date)
    resolve_params(lookup.spec_of(dag), request.conf)
    try:
        return await create_run(kube, dag["metadata"]["namespace"], request)
    except Refused as error:
        if error.reason == "AlreadyExists" and run_id:
            raise BadInput(f"{name} already has a run with the id {run_id!r}: {error}") from None
        raise


async def set_paused(kube: Kube, namespace: str, dag: str, *, paused: bool) -> Body:
    return await kube.merge(path("dags", namespace, dag), {"spec": {"paused": paused}}, manager=PAUSE_MANAGER)


async def confirm_paused(kube: Kube, dag: Body) -> str:
    """Waits for the controller to follow what `set_paused` gave, and says how the DAG then stands."""
    name, paused = dag["metadata"]["name"], dag["spec"]["paused"]
    async for body in versions(kube, "dags", dag):
        status = body.get("status", {})
        seen = max((each.get("observedGeneration", 0) for each in status.get("conditions", ())), default=0)
        if seen >= dag["metadata"]["generation"]:
            break
    else:
        raise Trouble(f"the DAG {name} was deleted")
    if status.get("paused", False) != paused:
        why = "; ".join(each["message"] for each in status["conditions"] if each["status"] == "False")
        raise Trouble(f"{name} is {'not' if paused else 'still'} paused{f': {why}' if why else ''}")
    upcoming = f"; its next run is at {status['nextRun']}" if status.get("nextRun") else ""
    return f"{name} is paused" if paused else f"{name} is resumed{upcoming}"
