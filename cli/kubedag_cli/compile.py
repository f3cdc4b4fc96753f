"""`kubedag compile` and `kubedag check`: what is in the user's files, without running any task."""

import json
import sys
from pathlib import Path

from kubedag_cli import files, kube_yaml
from kubedag_cli.errors import BadInput


def compile_manifests(path: Path, dag_id: str | None) -> None:
    found = files.read_all(path)
    if broken := [file.describe_problems() for file in found if file.problems]:
        raise BadInput("\n".join(broken))
    if len(found) == 1 and (dag_id or not found[0].dags):
        found[0].dags = [found[0].choose(dag_id)]
    homes: dict[tuple[str | None, str], str] = {}
    manifests = []
    for file in found:
        for dag in (dag for dag in file.dags if dag_id in (None, dag.dag_id, dag.name)):
            home = f"{dag.dag_id!r} in {file.path}"
            if (other := homes.setdefault((dag.namespace, dag.name), home)) != home:
                raise BadInput(f"the DAGs {other} and {home} would both be named {dag.name!r}: rename one")
            _warn(file, dag)
            manifests.append(dag.manifest())
    if not manifests:
        raise BadInput(f"{path} holds no DAG{f' {dag_id!r}' if dag_id else ''}")
    sys.stdout.buffer.write(kube_yaml.dump(manifests).encode())


def check(path: Path, *, as_json: bool) -> bool:
    """Whether all is well."""
    found = files.read_all(path)
    if not any(file.dags or file.runs or file.problems for file in found):
        raise BadInput(f"{path} holds no DAG")
    for file in found:
        for dag in file.dags:
            _warn(file, dag)
        if not as_json and (file.problems or file.dags):
            print(file.describe_problems() or f"{file.path}: ok ({', '.join(dag.dag_id for dag in file.dags)})")
    if as_json:
        entries = [
            {
                "path": str(file.path),
                "dags": [dag.dag_id for dag in file.dags],
                "problems": [{"kind": each.kind, "line": each.line, "message": each.message} for each in file.problems],
            }
            for file in found
        ]
        print(json.dumps({"files": entries}))
    return not any(file.problems for file in found)


def _warn(file: files.DagFile, dag: files.FoundDag) -> None:
    for warning in dag.warnings:
        print(f"warning: {file.path}: DAG {dag.dag_id!r}: {warning}", file=sys.stderr)
