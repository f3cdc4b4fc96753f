"""`kubedag run`: one DAG to its end, here or on a cluster."""

import asyncio
import contextlib
import json
import os
import signal
import sys
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Final, Protocol

from kubedag.xcom import to_plain
from kubedag_cli import files, outcome
from kubedag_cli.errors import BadInput
from kubedag_cli.progress import progress
from kubedag_cli.report import task_reports
from kubedag_controller.local import session
from kubedag_controller.local.launcher import ProcessLauncher
from kubedag_controller.local.single_task import single_task_run
from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.resources.params import resolve_params
from kubedag_controller.resources.problems import Invalid, parse
from kubedag_controller.resources.status import RunStatus
from kubedag_controller.runs.reader import Reader

_MAX_PROCESSES: Final = 64
_UNNOTICED_AFTER: Final = 10


@dataclass
class Options:
    file: Path
    dag: str | None
    task: str | None
    from_run: str | None
    conf: str | None
    logical_date: str | None
    env: list[str]
    cluster: bool
    reuse_pods: bool
    namespace: str | None
    context: str | None
    logs: bool
    as_json: bool


class Started(Protocol):
    name: str
    location: str
    """Where to find more about it."""

    def statuses(self) -> AsyncIterator[RunStatus]: ...

    def reader(self) -> Reader: ...


def run(options: Options) -> bool:
    """Whether the run succeeded."""
    if not options.cluster and (options.namespace or options.context):
        raise BadInput("--namespace and --context need --cluster")
    if options.cluster and options.task is not None:
        raise BadInput("--task takes its inputs from an earlier local run, so it does not go with --cluster")
    if options.from_run and options.task is None:
        raise BadInput("--from-run needs --task")
    env = _variables(options.env)
    # A DAG file may read them while it is imported.
    os.environ.update(env)
    file = files.read(options.file)
    dag = file.choose(options.dag)
    for warning in dag.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    try:
        request = _request(options, file, dag)
        start = _on_cluster(options, dag, request, env) if options.cluster else _locally(options, dag, request, env)
        return asyncio.run(_follow(options, dag, start))
    except Invalid as error:
        raise BadInput("\n".join(error.problems)) from None


def _last_tasks(dag: files.FoundDag) -> list[str]:
    followed = {before for task in dag.spec.tasks for before in task.after}
    return [task.id for task in dag.spec.tasks if task.id not in followed]


def _variables(pairs: list[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair or pair.startswith("="):
            raise BadInput(f"--env takes NAME=VALUE, not {pair!r}")
    return dict(pair.split("=", 1) for pair in pairs)


def _request(options: Options, file: files.DagFile, dag: files.FoundDag) -> RunSpec:
    """The flags, over what a DAGRun in the same file asks for."""
    request: dict[str, Any] = next((run.dump() for run in file.runs if run.dag == dag.name), {"dag": dag.name})
    if options.conf is not None:
        request["conf"] = options.conf
    if options.logical_date is not None:
        try:
            date = datetime.fromisoformat(options.logical_date)
        except ValueError:
            example = "2026-01-02 or 2026-01-02T06:00:00+01:00"
            raise BadInput(f"--logical-date takes a date such as {example}, not {options.logical_date!r}") from None
        request["logicalDate"] = date if date.tzinfo else date.replace(tzinfo=UTC)
    return parse(RunSpec, request, "the run")


@contextlib.asynccontextmanager
async def _locally(
    options: Options, dag: files.FoundDag, request: RunSpec, env: dict[str, str]
) -> AsyncIterator[Started]:
    spec, store = dag.spec, session.local_store()
    if spec.defaults:
        # As on a cluster, --env comes after the DAG's variables and before a task's own.
        kept = [variable for variable in spec.defaults.env if variable.name not in env]
        spec = spec.model_copy(update={"defaults": spec.defaults.model_copy(update={"env": kept})})
    if options.reuse_pods:
        tasks = [task.model_copy(update={"reuse_pods": task.reuse_pods is not False}) for task in spec.tasks]
        spec = spec.model_copy(update={"tasks": tasks})
    # Workers start in folders of their own, so paths that lead from here have to be spelt out.
    paths = [Path(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    # What a YAML task imports from the image can lie beside the file instead.
    paths += [] if spec.code else [options.file.parent]
    if paths:
        os.environ["PYTHONPATH"] = os.pathsep.join(str(path.absolute()) for path in paths)
    if options.task is None:
        new = session.new_run(dag.dag_id, spec, request)
    else:
        new, earlier = await single_task_run(
            store, dag.dag_id, spec, request, task=options.task, earlier_name=options.from_run
        )
        if earlier:
            print(f"Inputs come from run {earlier}", file=sys.stderr)
    async with session.running(new, store, ProcessLauncher, max_workers=_MAX_PROCESSES) as started:
        yield started


def _on_cluster(
    options: Options, dag: files.FoundDag, request: RunSpec, env: dict[str, str]
) -> contextlib.AbstractAsyncContextManager[Started]:
    resolve_params(dag.spec, request.conf)
    try:
        from kubedag_cli import remote
    except ModuleNotFoundError as error:
        raise BadInput(f"--cluster needs kubedag's `cluster` extra, and {error.name} is not installed") from None
    return remote.running(
        dag, request, env, reuse_pods=options.reuse_pods, namespace=options.namespace, context=options.context
    )


async def _follow(
    options: Options, dag: files.FoundDag, start: contextlib.AbstractAsyncContextManager[Started]
) -> bool:
    loop = asyncio.get_running_loop()
    for number in (signal.SIGTERM, signal.SIGHUP):
        loop.add_signal_handler(number, signal.raise_signal, signal.SIGINT)
    began = time.monotonic()
    async with start as started:
        with progress(f"run {started.name}") as show:
            hint = "no controller has picked the run up: is kubedag installed, and watching this namespace?"
            unnoticed = loop.call_later(_UNNOTICED_AFTER, show, RunStatus(phase="Pending", message=hint))
            try:
                async for status in started.statuses():
                    unnoticed.cancel()
                    show(status)
            except asyncio.CancelledError:
                fate = "goes on until it ends or is deleted" if options.cluster else "is being stopped"
                print(f"\nThe run {fate}: {started.location}", file=sys.stderr)
                raise
        seconds, state = time.monotonic() - began, "success" if status.phase == "Succeeded" else "failed"
        reader = started.reader()
        if options.logs:
            await outcome.print_logs(reader, options.task)
        if status.failures:
            await outcome.print_failures(reader, options.task)
        if options.as_json:
            report = {"dag": dag.dag_id, "run": started.name, "state": state, "seconds": round(seconds, 3)}
            print(json.dumps(report | {"tasks": await task_reports(reader, to_plain, options.task)}))
        else:
            await outcome.print_results(reader, [options.task] if options.task else _last_tasks(dag))
            sys.stdout.flush()
        why = f": {status.message}" if status.message else ""
        print(f"{status.phase} in {seconds:.1f}s{why}", file=sys.stderr)
    return state == "success"
