"""From what people call a DAG or a run to its resource."""

from kubedag.names import label_value, resource_name
from kubedag_cli.errors import BadInput
from kubedag_cli.terminal import in_utc
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Kube, path
from kubedag_controller.resources.base import is_name
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.resources.problems import Invalid, did_you_mean
from kubedag_controller.resources.resolve import read_dag


class Unknown(BadInput):
    pass


def is_trial(dag: Body) -> bool:
    """Whether it is the private copy that `run --cluster` makes."""
    return "generateName" in dag["metadata"] and labels.DAG in dag["metadata"].get("labels", {})


def spec_of(dag: Body) -> DagSpec:
    try:
        return read_dag(dag)
    except Invalid as error:
        raise BadInput(f"the DAG {dag['metadata']['name']} is not valid: {error}") from None


async def find_dag(kube: Kube, name: str) -> Body:
    """By resource name or id."""
    for candidate in filter(is_name, dict.fromkeys((name, resource_name(name)))):
        if dag := await kube.find(path("dags", kube.namespace, candidate)):
            return dag
    dags = await _deployed(kube, kube.namespace)
    match [dag for dag in dags if name in _names(dag)]:
        case [dag]:
            return dag
        case []:
            known = {each for dag in dags for each in _names(dag)}
            hint = did_you_mean(name, known) or ": `kubedag dags -A` lists those that are deployed"
            raise Unknown(f"there is no DAG {name!r} in namespace {kube.namespace}{hint}")
        case several:
            names = ", ".join(dag["metadata"]["name"] for dag in several)
            raise BadInput(f"several DAGs have the id {name!r}, so name one: {names}")


async def find_run(kube: Kube, name: str) -> Body:
    """By name, as the latest of a DAG, or by run id."""
    if is_name(name) and (run := await kube.find(path("dagruns", kube.namespace, name))):
        return run
    runs = await runs_of(kube, None)
    if found := _belonging(runs, {name, resource_name(name)}):
        return found[0]
    dags = await _deployed(kube, kube.namespace)
    if named := {dag["metadata"]["name"] for dag in dags if name in _names(dag)}:
        if found := _belonging(runs, named):
            return found[0]
        raise BadInput(f"the DAG {name} has no runs: `kubedag trigger {name}` starts one")
    match [run for run in runs if run["spec"].get("runId") == name]:
        case [run]:
            return run
        case []:
            known = {*(run["metadata"]["name"] for run in runs), *(each for dag in dags for each in _names(dag))}
            raise Unknown(f"there is no run or DAG {name!r} in namespace {kube.namespace}{did_you_mean(name, known)}")
        case several:
            names = ", ".join(run["metadata"]["name"] for run in several)
            raise BadInput(f"several runs have the id {name!r}, so name one: {names}")


async def runs_of(kube: Kube, dag: str | None, *, everywhere: bool = False) -> list[Body]:
    """Newest first. The DAG need no longer be deployed."""
    namespace = "" if everywhere else kube.namespace
    # No selector would do: a run that was applied by hand has no labels.
    runs = sorted(await kube.items(path("dagruns", namespace)), key=_recency, reverse=True)
    if dag is None:
        return runs
    if found := _belonging(runs, {dag, resource_name(dag)}):
        return found
    if everywhere:
        return _belonging(runs, {each["metadata"]["name"] for each in await _deployed(kube, "") if dag in _names(each)})
    return _belonging(runs, {(await find_dag(kube, dag))["metadata"]["name"]})


async def _deployed(kube: Kube, namespace: str) -> list[Body]:
    return [dag for dag in await kube.items(path("dags", namespace)) if not is_trial(dag)]


def _names(dag: Body) -> set[str]:
    return {name := dag["metadata"]["name"], dag["spec"].get("dagId", name)}


def _belonging(runs: list[Body], dags: set[str]) -> list[Body]:
    values = set(map(label_value, dags))
    return [r for r in runs if r["spec"]["dag"] in dags or r["metadata"].get("labels", {}).get(labels.DAG) in values]


def _recency(run: Body) -> tuple[str, str]:
    """Creation times are whole seconds, and a backfill creates several runs in one."""
    created = run["metadata"]["creationTimestamp"]
    return created, in_utc(run["spec"].get("logicalDate", created))
