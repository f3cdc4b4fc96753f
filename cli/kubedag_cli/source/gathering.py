"""The resources in the user's files, as far as they can go to a cluster."""

import functools
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kubedag_cli.source import files
from kubedag_cli.source.dag_file import DagFile, FoundDag
from kubedag_cli.source.options import Depth, Source
from kubedag_cli.source.problems import Problem
from kubedag_cli.terminal import note

_note_once = functools.cache(note)


@dataclass
class Gathered:
    path: Path
    manifests: list[dict[str, Any]] = field(default_factory=list)
    """The Pools and DAGs of the files that have no problems."""
    bundles: dict[str, bytes] = field(default_factory=dict)
    """Those that the manifests name, by their SHA-256."""
    problems: list[str] = field(default_factory=list)
    others: set[str] = field(default_factory=set)
    """The other kinds of resource that the files hold."""
    barren: list[Path] = field(default_factory=list)
    """The files that load and define no DAG: helpers, but also those that catch their own errors."""


def read_for_cluster(path: Path, depth: Depth, source: Source) -> list[DagFile]:
    found = files.read_all(path, depth, source)
    _refuse_namesakes(found)
    return found


def gather(path: Path, source: Source, dag_id: str | None = None) -> Gathered:
    found, gathered = read_for_cluster(path, "files", source), Gathered(path)
    if len(found) == 1 and not found[0].problems and (dag_id or not (found[0].dags or found[0].pools)):
        found[0].dags = [found[0].choose(dag_id)]
    for file in found:
        if file.problems:
            gathered.problems.append(file.describe(file.problems))
            continue
        gathered.others |= file.others
        if not file.dags:
            gathered.barren.append(file.path)
        dags = [dag for dag in file.dags if dag_id in (None, dag.dag_id, dag.name)]
        for pool in file.pool_manifests if dags or dag_id is None else ():
            if pool not in gathered.manifests:
                gathered.manifests.append(pool)
        for dag in dags:
            warn(file, dag)
            if dag.refusals:
                gathered.problems.append(file.describe(dag.refusals))
                continue
            gathered.manifests.append(dag.manifest)
            if dag.bundle:
                gathered.bundles[dag.manifest["spec"]["code"]["bundle"]] = dag.bundle
    return gathered


def warn(file: DagFile, dag: FoundDag) -> None:
    for warning in dag.warnings:
        note(f"warning: {file.path}: DAG {dag.dag_id!r}: {warning}")
    for warning in dag.left_behind:
        _note_once(f"warning: {warning}")


def _refuse_namesakes(found: list[DagFile]) -> None:
    """All of them, since nothing says which is meant. Each file that uses a pool may define it, if they agree."""
    dags: defaultdict[object, list[tuple[DagFile, FoundDag]]] = defaultdict(list)
    pools: defaultdict[object, list[tuple[DagFile, dict[str, Any]]]] = defaultdict(list)
    for file in found:
        for dag in file.dags:
            dags[dag.namespace, dag.name].append((file, dag))
        for pool in file.pool_manifests:
            pools[pool["metadata"].get("namespace"), pool["metadata"]["name"]].append((file, pool))
    for same in dags.values():
        for (file, dag), (there, other) in zip(same, same[1:] + same[:1], strict=True) if same[1:] else ():
            both = f"{dag.dag_id!r} in {file.path} and {other.dag_id!r} in {there.path}"
            dag.refusals.append(Problem(f"the DAGs {both} would both be named {dag.name!r}: rename one", dag.line))
    for definitions in pools.values():
        for file, pool in definitions:
            for there in [there for there, other in definitions if other != pool][:1]:
                both = f"in {file.path} and {there.path} differ, and would both be named {pool['metadata']['name']!r}"
                file.problems.append(Problem(f"the Pools {both}: rename one"))
