"""The verbs that change something: each asks, waits for the controller's answer, and prints it."""

import json
import time
from typing import Any

from kubedag_cli.cluster import actions, lookup
from kubedag_cli.cluster.answers import act, answered_in_time, withdrawal
from kubedag_cli.cluster.connection import connected
from kubedag_cli.cluster.gate import warn_if_unserved
from kubedag_cli.cluster.runs import ClusterRun
from kubedag_cli.errors import BadInput, Trouble
from kubedag_cli.runs import local_runs
from kubedag_cli.runs.following import follow
from kubedag_cli.runs.found import as_data
from kubedag_cli.runs.request import run_request, warn_of_misspelt_keys
from kubedag_cli.target import Target
from kubedag_cli.terminal import clean, note, print_json
from kubedag_controller.cluster.api import Body
from kubedag_controller.resources.action import ActionStatus


async def trigger(
    target: Target,
    name: str,
    *,
    conf: str | None,
    logical_date: str | None,
    run_id: str | None,
    wait: bool,
    as_json: bool,
) -> bool:
    async with connected(target) as kube:
        dag = await lookup.find_dag(kube, name)
        if "status" not in dag:
            await warn_if_unserved(kube, kube.namespace)
        began = time.monotonic()
        run = ClusterRun(kube, await actions.start_run(kube, dag, conf=conf, logical_date=logical_date, run_id=run_id))
        given = run_request({"dag": dag["metadata"]["name"]}, conf=conf, logical_date=None).conf
        warn_of_misspelt_keys(given, [param["name"] for param in dag["spec"].get("params", [])])
        if wait:
            dag_id = dag["spec"].get("dagId", dag["metadata"]["name"])
            return await follow(run, dag_id, began=began, outlives_us=True, as_json=as_json)
    if as_json:
        print_json(as_data(run))
    else:
        print(run.name)
    return True


async def set_paused(target: Target, name: str, *, paused: bool) -> None:
    async with connected(target) as kube:
        name = (await lookup.find_dag(kube, name))["metadata"]["name"]
        dag = await actions.set_paused(kube, kube.namespace, name, paused=paused)
        async with answered_in_time(f"{name} has spec.paused: {str(paused).lower()}"):
            print(await actions.confirm_paused(kube, dag))


async def change_run(
    target: Target, name: str, kind: str, fields: dict[str, Any], *, wait: bool = False, as_json: bool
) -> bool:
    if local_runs.exists(name):
        raise BadInput(f"{name} is a local run, and {kind} is for those on a cluster: see `kubedag run --task`")
    if fields.get("index") and not fields.get("task"):
        raise BadInput("--index needs a task")
    async with connected(target) as kube:
        run, began = ClusterRun(kube, await lookup.find_run(kube, name)), time.monotonic()
        if run.name != name:
            note(f"run {run.name}")
        with_changes = f"`kubedag run FILE --cluster --retry {run.name}`" if run.is_trial else "--latest"
        if run.is_trial and fields.get("latest"):
            raise BadInput(f"{run.name} ran a file, not a deployed DAG: {with_changes} goes on with the file as it is")
        action, status = await act(kube, kind, fields | {"run": run.name})
        if not wait or status.phase == "Failed":
            return _report(action, status, as_json)
        note(status.message or status.phase)
        succeeded = await follow(run, run.identity["dag"], began=began, outlives_us=True, as_json=as_json)
    if not succeeded and not fields.get("latest"):
        note(f"The run has kept its version of the DAG. If you have changed that since, use {with_changes}.")
    return succeeded


async def backfill(target: Target, name: str, fields: dict[str, Any], *, wait: bool, as_json: bool) -> bool:
    async with connected(target) as kube:
        dag = (await lookup.find_dag(kube, name))["metadata"]["name"]
        action, status = await act(kube, "backfill", fields | {"dag": dag}, to_end=wait or fields["dryRun"])
    if fields["dryRun"] and status.phase == "Succeeded" and not as_json:
        print("".join(f"{date}\n" for date in status.dates), end="")
        note(status.message or "")
        return True
    succeeded = _report(action, status, as_json)
    if status.phase == "Running":
        note(f"`kubedag runs {name}` shows its runs, and `{withdrawal(action)}` stops it from starting more.")
    return succeeded


async def emit(target: Target, asset: str, extra: str, *, as_json: bool) -> bool:
    try:
        details = json.loads(extra)
    except ValueError as error:
        raise BadInput(f"--extra is not JSON: {error}") from None
    if not isinstance(details, dict):
        raise BadInput('--extra must be an object such as {"rows": 3}')
    async with connected(target) as kube:
        return _report(*await act(kube, "emit", {"asset": asset, "extra": details}), as_json)


async def restore(target: Target, *, as_json: bool) -> bool:
    async with connected(target) as kube:
        return _report(*await act(kube, "restore", {}), as_json)


def _report(action: Body, status: ActionStatus, as_json: bool) -> bool:
    if as_json:
        dates = {"dates": status.dates} if action["spec"].get("backfill", {}).get("dryRun") else {}
        print_json({"action": action["metadata"]["name"], "phase": status.phase, "message": status.message} | dates)
    elif status.phase == "Failed":
        raise Trouble(status.message or "the action failed")
    else:
        print(clean(status.message or status.phase))
    return status.phase != "Failed"
