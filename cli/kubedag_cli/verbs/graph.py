"""`kubedag graph`: finds the outline of a file, a deployed DAG or a run, and has it drawn."""

import asyncio
from pathlib import Path

from kubedag_cli.errors import BadInput
from kubedag_cli.runs import local_runs
from kubedag_cli.runs.finding import found_run
from kubedag_cli.runs.found import started
from kubedag_cli.source import files
from kubedag_cli.source.dag_file import SUFFIXES
from kubedag_cli.target import Target
from kubedag_cli.terminal import print_json
from kubedag_cli.verbs import drawing
from kubedag_controller.engine.graph import Graph
from kubedag_controller.runs.reader import Outline, outline_of


def show_graph(target: Target, what: str, form: str, *, dag_id: str | None, run: bool, local: bool) -> None:
    path = Path(what)
    if not (run or local) and (path.is_file() or "/" in what or path.suffix.lower() in SUFFIXES):
        dag = files.read(path).choose(dag_id)
        title, outline = dag.dag_id, outline_of(Graph(dag.spec))
    elif dag_id is not None:
        raise BadInput(f"--dag chooses among the DAGs of a file, and there is no file {what}")
    elif run or local or local_runs.exists(what):
        title, outline = asyncio.run(_of_run(target, what, local))
    else:
        title, outline = asyncio.run(_deployed(target, what))
    if form == "json":
        print_json({"name": title, **outline})
    else:
        print("\n".join(drawing.FORMATS[form](title, outline)))


async def _of_run(target: Target, name: str, local: bool) -> tuple[str, Outline]:
    async with found_run(name, target, local=local) as run:
        return run.name, await started(run).outline()


async def _deployed(target: Target, name: str) -> tuple[str, Outline]:
    from kubedag_cli.cluster import connection, lookup

    async with connection.connected(target) as kube:
        try:
            dag = await lookup.find_dag(kube, name)
        except lookup.Unknown:
            return await _of_run(target, name, False)
    spec = lookup.spec_of(dag)
    return spec.dag_id or dag["metadata"]["name"], outline_of(Graph(spec))
