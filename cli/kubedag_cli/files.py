"""DAGs from the user's files, Python or YAML, checked as the controller would check them."""

import contextlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, Literal

from kubedag.names import resource_name
from kubedag_cli.errors import BadInput
from kubedag_controller.resources.action import ActionSpec
from kubedag_controller.resources.base import API_VERSION, GROUP, NAME_PATTERN
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.resources.pool import PoolSpec
from kubedag_controller.resources.problems import Invalid, did_you_mean, parse
from kubedag_controller.resources.resolve import resolve

if TYPE_CHECKING:
    from kubedag import DAG

# kubectl apply copies the whole object into an annotation, and those may take 256 KiB in all.
MAX_SOURCE_BYTES: Final = 128 * 1024

_YAML: Final = (".yaml", ".yml", ".json")
SUFFIXES: Final = (".py", *_YAML)
_KINDS: Final = ("DAG", "DAGRun", "DAGAction", "Pool")


@dataclass
class Problem:
    message: str
    line: int | None = None
    kind: Literal["missing-package", "error"] = "error"
    traceback: str = ""


@dataclass
class FoundDag:
    name: str
    dag_id: str
    spec: DagSpec
    """Resolved, and able to run on this machine."""
    manifest: Callable[[], dict[str, Any]]
    """The resource, with its code in it."""
    namespace: str | None = None
    warnings: list[str] = field(default_factory=list)


@dataclass
class DagFile:
    path: Path
    dags: list[FoundDag] = field(default_factory=list)
    runs: list[RunSpec] = field(default_factory=list)
    actions: list[ActionSpec] = field(default_factory=list)
    pool_manifests: list[dict[str, Any]] = field(default_factory=list)
    others: set[str] = field(default_factory=set)
    """The kinds of its resources that are neither DAGs nor Pools."""
    problems: list[Problem] = field(default_factory=list)

    @property
    def pools(self) -> dict[str, int]:
        """Slots by name."""
        return {pool["metadata"]["name"]: parse(PoolSpec, pool["spec"]).slots for pool in self.pool_manifests}

    def describe_problems(self) -> str:
        return "\n".join(
            f"{self.path}{f':{each.line}' if each.line else ''}: {each.message}\n{each.traceback}".rstrip()
            for each in self.problems
        )

    def choose(self, dag_id: str | None) -> FoundDag:
        if self.problems:
            raise BadInput(self.describe_problems())
        ids = [dag.dag_id for dag in self.dags]
        if not ids:
            raise BadInput(f"{self.path} defines no DAG. A function with @dag becomes one only when it is called.")
        if dag_id is None and len(ids) > 1:
            raise BadInput(f"{self.path} has several DAGs, so choose one with --dag: {', '.join(ids)}")
        for dag in self.dags:
            if dag_id in (None, dag.dag_id, dag.name):
                return dag
        raise BadInput(f"{self.path} has no DAG {dag_id!r}{did_you_mean(dag_id or '', ids)}. It has: {', '.join(ids)}")


def read_all(path: Path) -> list[DagFile]:
    """A file, or those in a folder that mention kubedag or Airflow."""
    if not path.is_dir():
        return [read(path)]
    from kubedag.loading import files_in, mentions_dags

    def holds_dags(file: Path) -> bool:
        if file.suffix in _YAML:
            return API_VERSION.encode() in file.read_bytes()
        return file.suffix == ".py" and mentions_dags(file)

    return [read(file) for file in files_in(path) if holds_dags(file)]


def read(path: Path) -> DagFile:
    if not path.is_file():
        raise BadInput(f"{path} is a folder, not a file" if path.is_dir() else f"there is no file {path}")
    if path.suffix.lower() not in SUFFIXES:
        raise BadInput(f"{path} is not a DAG file: those end in .py, .yaml or .yml")
    file = DagFile(path)
    (_read_python if path.suffix.lower() == ".py" else _read_yaml)(file)
    return file


def _read_python(file: DagFile) -> None:
    from kubedag.loading import LoadError, load_file

    path = file.path.absolute()
    try:
        with _stdout_to_stderr():
            dags = load_file(path)
    except LoadError as error:
        elsewhere = Path(error.file).absolute() != path
        message = f"{error.file}:{error.line}: {error.message}" if elsewhere else error.message
        problem = Problem(message, None if elsewhere else error.line, traceback=error.traceback)
        if isinstance(error.__cause__, ModuleNotFoundError):
            problem.kind = "missing-package"
        file.problems.append(problem)
        return
    for dag in dags:
        with _collecting(file, f"DAG {dag.dag_id!r}"):
            file.dags.append(compile_found(dag, path))


def compile_found(dag: "DAG", path: Path) -> FoundDag:
    from kubedag.compiler import compile_dag, sources_of

    compiled, name = compile_dag(dag), resource_name(dag.dag_id)
    spec = ({} if name == dag.dag_id else {"dagId": dag.dag_id}) | compiled.spec

    def manifest() -> dict[str, Any]:
        if compiled.refusals:
            raise BadInput(f"DAG {dag.dag_id!r} uses what a cluster cannot honour yet: {', '.join(compiled.refusals)}")
        sources = sources_of(dag)
        if (size := sum(len(text.encode()) for text in sources.values())) > MAX_SOURCE_BYTES:
            limit = f"a DAG resource holds {MAX_SOURCE_BYTES // 1024} KiB"
            raise BadInput(f"{path} and its modules take {size // 1024} KiB, and {limit}: move modules into the image")
        code = {"file": path.name, "sources": sources}
        return {"apiVersion": API_VERSION, "kind": "DAG", "metadata": {"name": name}, "spec": spec | {"code": code}}

    here = parse(DagSpec, spec | {"code": {"file": path.name, "folder": str(path.parent)}})
    return FoundDag(name, dag.dag_id, resolve(here), manifest, warnings=compiled.warnings)


def _read_yaml(file: DagFile) -> None:
    import yaml

    from kubedag_cli import kube_yaml

    try:
        documents = kube_yaml.load(file.path.read_bytes())
    except yaml.MarkedYAMLError as error:
        message = ", ".join(filter(None, (error.context, error.problem)))
        line = error.problem_mark.line + 1 if error.problem_mark else 0
        # These look like spaces in an editor. The parser may notice one only on the next line.
        nearby = b"\n".join(file.path.read_bytes().splitlines()[max(0, line - 2) : line])
        for character, name in ((b"\t", "a tab"), ("\xa0".encode(), "a no-break space")):
            message += f"; there is {name} here, where YAML needs plain spaces" * (character in nearby)
        file.problems.append(Problem(message, line or None))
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
        with _collecting(file, title):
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
    if not isinstance(name, str) or not re.fullmatch(NAME_PATTERN, name) or len(name) > 253:
        raise Invalid("metadata.name may hold only lower-case letters, digits, dashes and dots")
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
    spec = resolve(parse(DagSpec, document.get("spec", {})))
    file.dags.append(FoundDag(name, spec.dag_id or name, spec, lambda: document, metadata.get("namespace")))


@contextlib.contextmanager
def _collecting(file: DagFile, title: str) -> Iterator[None]:
    try:
        yield
    except Invalid as error:
        file.problems += (Problem(f"{title}: {problem}") for problem in error.problems)


@contextlib.contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """What a DAG file prints must not end up in a manifest or a report."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)
