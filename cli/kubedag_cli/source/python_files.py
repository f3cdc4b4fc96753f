"""From Python files to DAG resources."""

import os
from pathlib import Path, PurePosixPath
from typing import Any

from kubedag.compiler.sources import Needs
from kubedag.names import resource_name
from kubedag_cli.errors import BadInput
from kubedag_cli.settings.parsing import parse_with_settings
from kubedag_cli.source.dag_file import DagFile, FoundDag
from kubedag_cli.source.layouts import Project, absolute, project_of
from kubedag_cli.source.options import Depth, Source
from kubedag_cli.source.parsed import Job, ParsedDag
from kubedag_cli.source.problems import Problem
from kubedag_controller.resources.base import API_VERSION
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.resources.problems import parse
from kubedag_controller.resources.resolve import resolve


def read_python(files: list[DagFile], given: Path, depth: Depth, source: Source) -> None:
    """Fills them in. `given` is the file or folder that the user named."""
    given = absolute(given)
    projects = {(path := absolute(file.path)): project_of(path, given, source.paths) for file in files}
    in_image = {
        project: _root_in_image(project, given, source.code_in_image)
        for project in projects.values()
        if source.code_in_image
    }
    jobs = [Job(path, project.layout, project.boundary) for path, project in projects.items()]
    if source.parse_on is None:
        results = parse_with_settings(jobs, depth, source)
    else:
        from kubedag_cli.cluster.parsing import parse_in_image

        results = parse_in_image(jobs, list(projects.values()), depth, source, in_image)
    at_home = {
        (dag["built_in"], dag["dag_id"])
        for job, result in zip(jobs, results, strict=True)
        for dag in result["dags"]
        if dag["built_in"] == str(job.file)
    }
    for file, (path, project), result in zip(files, projects.items(), results, strict=True):
        file.problems += (Problem(**problem) for problem in result["problems"])
        file.unset = result.get("unset", [])
        for parsed in result["dags"]:
            # A file that imports another DAG file meets its DAGs too.
            if parsed["built_in"] != str(path) and (parsed["built_in"], parsed["dag_id"]) in at_home:
                continue
            with file.collecting(f"DAG {parsed['dag_id']!r}", parsed["line"]):
                here = project.layout.as_code(path) | {"folder": str(project.layout.root)}
                dag = found_dag(parsed["dag_id"], parsed["spec"], here)
                dag.warnings, dag.line = parsed["warnings"], parsed["line"]
                if depth != "graph":
                    _make_ready(dag, parsed, path, project, in_image.get(project))
                file.dags.append(dag)


def found_dag(dag_id: str, compiled: dict[str, Any], code: dict[str, Any]) -> FoundDag:
    """Raises Invalid."""
    name = resource_name(dag_id)
    spec = ({} if name == dag_id else {"dagId": dag_id}) | compiled
    manifest = {"apiVersion": API_VERSION, "kind": "DAG", "metadata": {"name": name}, "spec": spec}
    return FoundDag(name, dag_id, resolve(parse(DagSpec, spec | {"code": code})), manifest)


def _make_ready(dag: FoundDag, parsed: ParsedDag, file: Path, project: Project, in_image: Path | None) -> None:
    """For a cluster."""
    from kubedag_cli.source import shipping

    title = f"DAG {dag.dag_id!r}"
    for refusal in parsed["refusals"]:
        dag.refusals.append(
            Problem(f"{title} uses what a cluster cannot honour yet: {refusal}", dag.line, "unsupported")
        )
    if in_image:
        dag.manifest["spec"]["code"] = project.layout.as_code(file) | {"folder": str(in_image)}
        return
    needs = Needs(set(map(Path, parsed["sure"])), set(map(Path, parsed["likely"])), parsed["open_ended"])
    try:
        selection = shipping.select(project, needs, [file])
        dag.manifest["spec"]["code"], dag.bundle = shipping.pack(file, selection)
        dag.left_behind = selection.warnings
    except BadInput as error:
        dag.refusals.append(Problem(f"{title}: {error}", dag.line))


def _root_in_image(project: Project, given: Path, place: str) -> Path:
    """`place` is where the image holds the given folder, which may lie above or below the project's root."""
    folder, root = given if given.is_dir() else given.parent, project.layout.root
    if not PurePosixPath(place).is_absolute():
        raise BadInput(f"--code-in-image takes the absolute path at which the image holds {folder}, not {place!r}")
    inner = folder.relative_to(root).parts if folder.is_relative_to(root) else ()
    if inner and PurePosixPath(place).parts[-len(inner) :] != inner:
        around = f"it is where the image holds {folder}, with the rest of {root} around it"
        raise BadInput(f"--code-in-image must end in {'/'.join(inner)}: {around}")
    return absolute(Path(place, os.path.relpath(root, folder)))
