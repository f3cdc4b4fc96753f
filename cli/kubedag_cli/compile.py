"""What is in the user's files, without running any task: for `kubedag compile`, `check` and `deploy`."""

import json
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kubedag_cli import files, kube_yaml
from kubedag_cli.errors import BadInput


@dataclass
class Gathered:
    path: Path
    manifests: list[dict[str, Any]] = field(default_factory=list)
    """The Pools and DAGs of the files that have no problems."""
    problems: list[str] = field(default_factory=list)
    others: set[str] = field(default_factory=set)
    """The other kinds of resource that the files hold."""


def gather(path: Path, dag_id: str | None = None) -> Gathered:
    found, gathered = files.read_all(path), Gathered(path)
    if len(found) == 1 and not found[0].problems and (dag_id or not (found[0].dags or found[0].pools)):
        found[0].dags = [found[0].choose(dag_id)]
    homes: dict[tuple[str, str | None, str], str] = {}

    def add(manifest: dict[str, Any], home: str) -> None:
        kind, name = manifest["kind"], manifest["metadata"]["name"]
        if (other := homes.setdefault((kind, manifest["metadata"].get("namespace"), name), home)) != home:
            raise BadInput(f"the {kind}s {other} and {home} would both be named {name!r}: rename one")
        gathered.manifests.append(manifest)

    for file in found:
        if file.problems:
            gathered.problems.append(file.describe_problems())
            continue
        gathered.others |= file.others
        dags = [dag for dag in file.dags if dag_id in (None, dag.dag_id, dag.name)]
        for pool in file.pool_manifests if dags or dag_id is None else ():
            # Each file that uses a pool may define it, if they agree.
            if pool not in gathered.manifests:
                add(pool, f"{pool['metadata']['name']!r} in {file.path}")
        for dag in dags:
            _warn(file, dag)
            try:
                manifest = dag.manifest()
            except BadInput as error:
                gathered.problems.append(str(error))
            else:
                add(manifest, f"{dag.dag_id!r} in {file.path}")
    return gathered


def compile_manifests(path: Path, dag_id: str | None) -> None:
    found = gather(path, dag_id)
    if found.problems or not found.manifests:
        raise BadInput("\n".join(found.problems) or f"{path} holds no DAG{f' {dag_id!r}' if dag_id else ''}")
    sys.stdout.buffer.write(kube_yaml.dump(found.manifests).encode())


def check(path: Path, *, as_json: bool) -> bool:
    """Whether all is well."""
    found = files.read_all(path)
    if not any(file.dags or file.runs or file.pools or file.actions or file.problems for file in found):
        raise BadInput(f"{path} holds no DAG")
    for file in found:
        for dag in file.dags:
            _warn(file, dag)
        names = [*(dag.dag_id for dag in file.dags), *(f"pool {name}" for name in file.pools)]
        if not as_json and (file.problems or names or file.actions):
            print(file.describe_problems() or f"{file.path}: ok" + f" ({', '.join(names)})" * bool(names))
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
