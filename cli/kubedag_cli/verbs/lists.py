"""`kubedag dags`, `runs` and `pools`."""

from collections.abc import Sequence
from typing import Any, Final

from kubedag_cli.errors import BadInput
from kubedag_cli.runs import local_runs
from kubedag_cli.runs.found import FoundRun, as_data
from kubedag_cli.target import Target
from kubedag_cli.terminal import PHASE_STYLES, Cell, age, in_utc, note, print_json, print_table

_SHOWN_RUNS: Final = 50

_Row = dict[str, Cell | None]


async def list_dags(target: Target, *, everywhere: bool, as_json: bool) -> None:
    from kubedag_cli.cluster.lookup import is_trial

    bodies, place = await _fetch(target, "dags", everywhere)
    dags = [_dag_data(body) for body in bodies if not is_trial(body)]
    if as_json:
        return print_json(dags)
    rows: list[_Row] = [
        {
            "NAMESPACE": dag["namespace"],
            "NAME": dag["name"],
            "SCHEDULE": dag["schedule"],
            "PAUSED": ("yes", "yellow") if dag["paused"] else "no",
            "NEXT RUN": dag["next_run"],
            "LAST RUN": dag["last_run"],
            "RESULT": _phase(dag["last_result"]),
            "TASKS": str(dag["tasks"]),
            "MESSAGE": (dag["message"] or "", "red"),
        }
        for dag in dags
    ]
    return _print(rows, f"No DAGs {place}.", everywhere)


async def list_pools(target: Target, *, everywhere: bool, as_json: bool) -> None:
    bodies, place = await _fetch(target, "pools", everywhere)
    pools = [
        {
            "name": body["metadata"]["name"],
            "namespace": body["metadata"]["namespace"],
            "slots": body["spec"]["slots"],
            "used": body.get("status", {}).get("used", 0),
            "waiting": body.get("status", {}).get("waiting", 0),
            "description": body["spec"].get("description"),
        }
        for body in bodies
    ]
    if as_json:
        return print_json(pools)
    columns = ("namespace", "name", "slots", "used", "waiting")
    rows: list[_Row] = [
        {**{key.upper(): str(pool[key]) for key in columns}, "DESCRIPTION": pool["description"] or ""} for pool in pools
    ]
    return _print(rows, f"No pools {place}.", everywhere)


async def list_runs(
    target: Target, dag: str | None, *, limit: int | None, local: bool, everywhere: bool, as_json: bool
) -> None:
    most = limit or (None if as_json else _SHOWN_RUNS)
    runs: Sequence[FoundRun]
    if local:
        if everywhere:
            raise BadInput("local runs have no namespace, so -A does not go with --local")
        names, place = local_runs.names(dag), "on this machine"
        runs, total = [run async for run in local_runs.load(names[:most])], len(names)
    else:
        from kubedag_cli.cluster import connection, lookup
        from kubedag_cli.cluster.runs import ClusterRun

        async with connection.connected(target) as kube:
            bodies = await lookup.runs_of(kube, dag, everywhere=everywhere)
        runs, total = [ClusterRun(kube, body) for body in bodies[:most]], len(bodies)
        place = _place(kube.namespace, everywhere)
    if as_json:
        return print_json([as_data(run) for run in runs])
    _print([_run_row(run) for run in runs], f"No runs{f' of {dag}' if dag else ''} {place}.", everywhere)
    if limit is None and total > _SHOWN_RUNS:
        note(f"These are the newest {_SHOWN_RUNS} of {total:,}; --limit shows more.")
    return None


async def _fetch(target: Target, plural: str, everywhere: bool) -> tuple[list[dict[str, Any]], str]:
    from kubedag_cli.cluster.connection import connected
    from kubedag_controller.cluster.api import path

    async with connected(target) as kube:
        return await kube.items(path(plural, "" if everywhere else kube.namespace)), _place(kube.namespace, everywhere)


def _place(namespace: str, everywhere: bool) -> str:
    return "in any namespace" if everywhere else f"in namespace {namespace}"


def _dag_data(body: dict[str, Any]) -> dict[str, Any]:
    name, spec, status = body["metadata"]["name"], body["spec"], body.get("status", {})
    conditions = {each["type"]: each for each in status.get("conditions", ())}
    # A paused schedule is not being followed either, which has its own column.
    watched = ("Ready",) if status.get("paused") else ("Ready", "Scheduled")
    unmet = [conditions[kind].get("message") for kind in watched if conditions.get(kind, {}).get("status") == "False"]
    return {
        "name": name,
        "namespace": body["metadata"]["namespace"],
        "dag": spec.get("dagId", name),
        "schedule": status.get("schedule") or spec.get("schedule"),
        "paused": status.get("paused", False),
        "next_run": status.get("nextRun"),
        "last_run": status.get("lastRun"),
        "last_result": status.get("lastResult"),
        "tasks": len(spec.get("tasks", ())),
        "tags": spec.get("tags", []),
        "ready": conditions.get("Ready", {}).get("status") == "True",
        "message": next(iter(unmet), None) if conditions else "no controller has seen it yet",
    }


def _run_row(run: FoundRun) -> _Row:
    identity, status = run.identity, run.status
    date = identity["logical_date"]
    return {
        "NAMESPACE": identity["namespace"],
        "NAME": run.name,
        "DAG": identity["dag"],
        "PHASE": _phase(status.phase),
        "PROGRESS": status.progress,
        "LOGICAL DATE": date and in_utc(date),
        "BY": identity["created_by"],
        "DURATION": status.duration,
        "AGE": age(identity["created"]),
        "MESSAGE": status.message or "",
    }


def _phase(phase: str | None) -> Cell | None:
    return (phase, PHASE_STYLES[phase]) if phase else None


def _print(rows: list[_Row], nothing: str, everywhere: bool) -> None:
    if not rows:
        note(nothing)
        return
    columns = [column for column in rows[0] if everywhere or column != "NAMESPACE"]
    cells = [["-" if (cell := row[column]) is None else cell for column in columns] for row in rows]
    print_table([[(column, "bold") for column in columns], *cells])
