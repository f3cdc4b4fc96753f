"""A local run of one task alone, which takes its upstream results from an earlier run."""

import os
import shutil
import time
from dataclasses import replace
from pathlib import Path

from kubedag.wire import length_name
from kubedag_controller.engine.graph import Graph, Node
from kubedag_controller.engine.instance import FINAL, Instance, State
from kubedag_controller.local.neighbours import stored_runs
from kubedag_controller.local.session import new_header
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.resources.problems import Invalid, did_you_mean
from kubedag_controller.runs.run import Run, attempt_folder
from kubedag_controller.store.folder import FolderStore
from kubedag_controller.store.journal import Damaged


async def single_task_run(
    store: FolderStore, dag_id: str, spec: DagSpec, request: RunSpec, *, task: str, earlier_name: str | None
) -> tuple[Run, str | None]:
    """The run, and the name of the earlier one. Conf and date that the request leaves out are also that one's."""
    graph = Graph(spec)
    if task not in graph.nodes:
        raise Invalid(f"the DAG has no task {task!r}{did_you_mean(task, graph.nodes)}")
    target = graph.nodes[task]
    earlier = None
    try:
        async for candidate in stored_runs(store, dag_id, earlier_name):
            if earlier_name or _reached(candidate, target):
                earlier = candidate
                break
    except Damaged as error:
        raise Invalid(str(error)) from None
    if earlier is None and (earlier_name or graph.ancestors(target)):
        which = f"named {earlier_name!r}" if earlier_name else f"that got as far as {task!r}: run the whole DAG first"
        raise Invalid(f"there is no earlier local run of {dag_id!r} {which}")

    header = replace(new_header(dag_id, spec, request), only_task=task)
    if earlier:
        dated = header if request.logical_date else earlier.header
        conf = earlier.header.conf | request.conf
        dates = {name: getattr(dated, name) for name in ("logical_date", "interval", "ticks", "next_due")}
        header = replace(header, conf=conf, **dates)
    run = Run.prepare(header, _regardless(spec, task), time.time())
    engine, needed = run.engine, run.engine.graph.ancestors(run.engine.graph.nodes[task])
    for node in engine.graph.ordered:
        if earlier and node in needed:
            engine.attempts_made = earlier.engine.attempts_made
            for instance in _results(earlier, node):
                _link_objects(store.root / earlier.folder, store.root / run.folder, instance)
                engine.restore(instance)
        elif node.id != task:
            engine.restore(Instance(node, (), State.SKIPPED))
    engine.begin()
    return run, earlier.header.name if earlier else None


def _regardless(spec: DagSpec, task: str) -> DagSpec:
    """The task runs whatever became of its upstream, and nothing happens around it."""
    tasks = [each.model_copy(update={"trigger_rule": "always"}) if each.id == task else each for each in spec.tasks]
    return spec.model_copy(update={"tasks": tasks, "callbacks": [], "fail_fast": False, "run_timeout": None})


def _instances(run: Run, task: str) -> list[Instance]:
    node = run.engine.graph.nodes.get(task)
    return run.engine.table.under(node, ()) if node else []


def _reached(run: Run, target: Node) -> bool:
    def succeeded(task: str) -> bool:
        return {instance.state for instance in _instances(run, task)} == {State.SUCCESS}

    tried = any(instance.attempts for instance in _instances(run, target.id))
    return tried or all(succeeded(before.id) for before in target.upstream)


def _results(earlier: Run, node: Node) -> list[Instance]:
    instances = _instances(earlier, node.id)
    lengths = {length_name(path) for path, optional in node.measure.items() if not optional}
    for instance in instances:
        measured = instance.result.get("lengths", {}) if instance.result else {}
        if len(instance.node.scopes) != len(node.scopes) or (instance.state is State.SUCCESS and lengths - {*measured}):
            raise Invalid(f"{node.id!r} is used differently than in run {earlier.header.name}: run the whole DAG again")
    if not instances or any(instance.state not in FINAL for instance in instances):
        raise Invalid(f"run {earlier.header.name} has no result of {node.id!r}: run the whole DAG again")
    # What a branch once ruled out does not bind a task that is asked for by name.
    for instance in instances:
        if instance.result:
            instance.result.pop("skip", None)
    return [replace(instance, node=node) for instance in instances]


def _link_objects(source: Path, destination: Path, instance: Instance) -> None:
    if instance.attempts and (source / (folder := attempt_folder(instance, instance.attempts[-1]))).exists():
        shutil.copytree(source / folder, destination / folder, copy_function=os.link)
