"""`kubedag run`: one DAG to its end, here or on a cluster."""

import asyncio
import contextlib
import json
import os
import signal
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from kubedag.setting_names import GIVEN, VARIABLE
from kubedag_cli.errors import BadInput
from kubedag_cli.runs import local_runs
from kubedag_cli.runs.following import Started, follow
from kubedag_cli.runs.request import run_request, warn_of_misspelt_keys
from kubedag_cli.source import files
from kubedag_cli.source.dag_file import FoundDag, choose_among
from kubedag_cli.source.options import Source
from kubedag_cli.target import Target
from kubedag_cli.terminal import note
from kubedag_controller.local import session
from kubedag_controller.local.launcher import ProcessLauncher
from kubedag_controller.local.single_task import single_task_run
from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.resources.params import resolve_params
from kubedag_controller.resources.problems import Invalid

_MAX_PROCESSES: Final = 64


@dataclass(kw_only=True)
class Options:
    path: Path
    source: Source
    dag: str | None
    task: str | None
    from_run: str | None
    conf: str | None
    logical_date: str | None
    env: list[str]
    cluster: bool
    retry: str | None
    reuse_pods: bool
    target: Target
    logs: bool
    as_json: bool


def run(options: Options) -> bool:
    """Whether the run succeeded."""
    if not options.cluster and any(options.target):
        raise BadInput("--namespace, --context and --kubeconfig need --cluster")
    if options.cluster and options.task is not None:
        raise BadInput("--task takes its inputs from an earlier local run, so it does not go with --cluster")
    if not options.cluster and options.source != Source(options.source.paths):
        raise BadInput("--image, --code-in-image and --parse-in-image need --cluster")
    if options.from_run and options.task is None:
        raise BadInput("--from-run needs --task")
    if options.retry and not options.cluster:
        raise BadInput("--retry needs --cluster. To run one task of a local run again, use --task")
    if options.retry and (options.conf or options.logical_date):
        raise BadInput("a run keeps its conf and logical date, so --retry goes with neither")
    env = _variables(options.env)
    if given := [name for name in env if name.startswith(VARIABLE)]:
        env[GIVEN] = json.dumps(given)
    # A DAG file may read them while it is imported.
    os.environ.update(env)
    source = options.source._replace(settings_of=options.target if options.cluster else None, env_names=tuple(env))
    found = files.read_all(options.path, "files" if options.cluster else "graph", source)
    file, dag = choose_among(found, options.path, options.dag)
    if dag.refusals:
        raise BadInput(file.describe(dag.refusals))
    if not options.cluster and dag.spec.code and dag.spec.code.bundle:
        raise BadInput(f"the code of {dag.dag_id!r} is in a bundle on a cluster: add --cluster, or run its Python file")
    for warning in (*dag.warnings, *dag.left_behind):
        note(f"warning: {warning}")
    try:
        # The flags go over what a DAGRun in the same file asks for.
        asked = next((run.dump() for run in file.runs if run.dag == dag.name), {"dag": dag.name})
        request = run_request(asked, conf=options.conf, logical_date=options.logical_date)
        warn_of_misspelt_keys(request.conf, [param.name for param in dag.spec.params])
        if options.cluster:
            start = _on_cluster(options, dag, request, env)
        else:
            pools = {name: slots for each in (*found, file) for name, slots in each.pools.items()}
            start = _locally(options, file.path, dag, request, env, pools)
        # A script's background job starts with SIGINT ignored, and every other way to stop the run leads through it.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        return asyncio.run(_follow(options, dag, start))
    except Invalid as error:
        raise BadInput("\n".join(error.problems)) from None


def _variables(pairs: list[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair or pair.startswith("="):
            raise BadInput(f"--env takes NAME=VALUE, not {pair!r}")
    return dict(pair.split("=", 1) for pair in pairs)


@contextlib.asynccontextmanager
async def _locally(
    options: Options, file: Path, dag: FoundDag, request: RunSpec, env: dict[str, str], pools: dict[str, int]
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
    paths += [] if spec.code else [file.parent, *options.source.paths]
    if paths:
        os.environ["PYTHONPATH"] = os.pathsep.join(str(path.absolute()) for path in paths)
    if options.task is None:
        new = session.new_run(dag.dag_id, spec, request)
    else:
        new, earlier = await single_task_run(
            store, dag.dag_id, spec, request, task=options.task, earlier_name=options.from_run
        )
        if earlier:
            note(f"Inputs come from run {earlier}")
    with local_runs.attending(new.header.name):
        if spec.code and spec.code.folder and (own := Path(spec.code.folder, spec.code.file)).is_file():
            local_runs.own_file(new.header.name).write_bytes(own.read_bytes())
        async with session.running(
            new, store, ProcessLauncher, max_workers=_MAX_PROCESSES, pools=pools, lineage=True
        ) as started:
            yield started


def _on_cluster(
    options: Options, dag: FoundDag, request: RunSpec, env: dict[str, str]
) -> contextlib.AbstractAsyncContextManager[Started]:
    from kubedag_cli.cluster import trial

    if options.retry:
        return trial.retrying(dag, options.retry, env, reuse_pods=options.reuse_pods, target=options.target)
    resolve_params(dag.spec, request.conf)
    return trial.running(dag, request, env, reuse_pods=options.reuse_pods, target=options.target)


async def _follow(options: Options, dag: FoundDag, start: contextlib.AbstractAsyncContextManager[Started]) -> bool:
    loop = asyncio.get_running_loop()
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            loop.add_signal_handler(number, signal.raise_signal, signal.SIGINT)
    began = time.monotonic()
    async with start as started:
        return await follow(
            started,
            dag.dag_id,
            began=began,
            outlives_us=options.cluster,
            task=options.task,
            logs=options.logs,
            as_json=options.as_json,
        )
