"""Resources from a YAML file, checked as the controller would check them."""

from itertools import islice
from typing import Any, Final

import yaml

from kubedag_cli.source import kube_yaml
from kubedag_cli.source.dag_file import DagFile, FoundDag
from kubedag_cli.source.problems import Problem
from kubedag_cli.source.yaml_templates import template_problems
from kubedag_controller.resources.action import ActionSpec
from kubedag_controller.resources.base import API_VERSION, GROUP, is_name
from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.resources.pool import PoolSpec
from kubedag_controller.resources.problems import MAX_PROBLEMS, Invalid, did_you_mean, parse
from kubedag_controller.resources.resolve import read_dag

_KINDS: Final = ("DAG", "DAGRun", "DAGAction", "Pool")
# By what the parser says of the mistake.
_ADVICE: Final = {
    "cannot start any token": "put text that starts with @, % or ` in quotes",
    "while scanning an alias": "put text that starts with * in quotes",
    "mapping values are not allowed": "check the indentation, and put text that holds ': ' in quotes",
    "determine a constructor": "a resource holds only what JSON can, so leave the tag out",
    "did not find expected '-'": "check the indentation",
    "did not find expected key": "check the indentation, and put text that starts with {{ in quotes",
}


def read_yaml(file: DagFile) -> None:
    try:
        documents = kube_yaml.load(file.path.read_bytes())
    except yaml.MarkedYAMLError as error:
        message = ", ".join(filter(None, (error.context, error.problem)))
        line = error.problem_mark.line + 1 if error.problem_mark else 0
        # These look like spaces in an editor. The parser may notice one only on the next line.
        nearby = b"\n".join(file.path.read_bytes().splitlines()[max(0, line - 2) : line])
        blanks = ((b"\t", "a tab"), ("\xa0".encode(), "a no-break space"))
        advice = [f"there is {name} here, where YAML needs plain spaces" for blank, name in blanks if blank in nearby]
        advice = advice or [text for words, text in _ADVICE.items() if words in message]
        file.problems.append(Problem("; ".join([message, *advice]), line or None))
        return
    except OSError as error:
        file.problems.append(Problem(f"it cannot be read: {error.strerror}"))
        return
    except yaml.YAMLError as error:
        file.problems.append(Problem(f"{str(error).splitlines()[0]}; is it saved as UTF-8?"))
        return
    for number, document in enumerate(documents, 1):
        match document:
            case {"kind": str(kind), "metadata": {"name": str(name)}}:
                title = f"{kind} {name!r}"
            case _:
                title = f"document {number}"
        with file.collecting(title):
            _read_document(file, document)
    names = [dag.name for dag in file.dags]
    for stray in (run.dag for run in file.runs if run.dag not in names):
        for dag in file.dags:
            dag.warnings.append(f"a DAGRun in its file is for another DAG, {stray!r}{did_you_mean(stray, names)}")


def _read_document(file: DagFile, document: Any) -> None:
    if not isinstance(document, dict) or not {"apiVersion", "kind", "metadata"} <= document.keys():
        raise Invalid("a resource needs apiVersion, kind and metadata")
    version, kind, metadata = document["apiVersion"], document["kind"], document["metadata"]
    if kind not in ("DAG", "Pool"):
        file.others.add(str(kind))
    # Secrets and the like may share the file, and so may another API's Pool.
    foreign = not str(version).startswith(GROUP)
    if foreign and (kind not in _KINDS or (kind == "Pool" and "/" in str(version))):
        return
    if version != API_VERSION or kind not in _KINDS:
        kinds = "DAG, DAGRun, DAGAction or Pool"
        raise Invalid(f"expected apiVersion {API_VERSION} and kind {kinds}, not {version} and {kind}")
    for key in sorted(document.keys() - {"apiVersion", "kind", "metadata", "spec", "status"}):
        raise Invalid(f"unknown field {key!r}{did_you_mean(key, ['spec']) or '; is it meant to be under spec?'}")
    if kind == "DAGRun":
        file.runs.append(parse(RunSpec, document.get("spec", {})))
        return
    if kind == "DAGAction":
        file.actions.append(parse(ActionSpec, document.get("spec", {})))
        return
    name = metadata.get("name") if isinstance(metadata, dict) else None
    if name in (None, ""):
        raise Invalid("metadata.name is required")
    if isinstance(name, bool | int | float):
        raise Invalid(f"metadata.name is read as {str(name).lower()}, not as text: put it in quotes")
    if not isinstance(name, str) or not is_name(name):
        raise Invalid("metadata.name may hold only lower-case letters, digits, dashes and dots, 253 at most")
    for key in ("namespace", "labels", "annotations"):
        if not isinstance(metadata.get(key), (str if key == "namespace" else dict) | None):
            raise Invalid(f"metadata.{key} must be {'text' if key == 'namespace' else 'a map'}")
    if kind == "Pool":
        parse(PoolSpec, document.get("spec", {}))
        taken = ((pool["metadata"]["name"], pool["metadata"].get("namespace")) for pool in file.pool_manifests)
        if (name, metadata.get("namespace")) in taken:
            raise Invalid("the file has two Pools of this name")
        file.pool_manifests.append(document)
        return
    if any(dag.name == name and dag.namespace == metadata.get("namespace") for dag in file.dags):
        raise Invalid("the file has two DAGs of this name")
    spec = read_dag(document)
    if problems := list(islice(template_problems(spec), MAX_PROBLEMS)):
        raise Invalid(*problems)
    file.dags.append(FoundDag(name, spec.dag_id or name, spec, document, metadata.get("namespace")))
