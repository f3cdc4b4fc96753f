"""`kubedag check`: for each file, that it loads, or what stands in its way."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from kubedag_cli.errors import BadInput
from kubedag_cli.source.dag_file import DagFile
from kubedag_cli.source.discovery import builds_dag
from kubedag_cli.source.gathering import read_for_cluster, warn
from kubedag_cli.source.options import Source
from kubedag_cli.source.problems import Problem
from kubedag_cli.terminal import clean, note


def check(path: Path, source: Source, *, as_json: bool) -> bool:
    """Whether all is well."""
    found = read_for_cluster(path, "migration", source)
    barren = [file for file in found if not (file.dags or file.runs or file.pools or file.actions or file.problems)]
    for file in (file for file in barren if file.path.suffix == ".py" and builds_dag(file.path)):
        note(f"warning: {file.path} loads, but defines no DAG")
    found = [file for file in found if file not in barren]
    if not found:
        raise BadInput(f"{path} holds no DAG")
    for file in found:
        for dag in file.dags:
            warn(file, dag)
            file.problems += dag.refusals
        file.problems.sort(key=lambda problem: problem.line or 0)
        names = [*(dag.dag_id for dag in file.dags), *(f"pool {name}" for name in file.pools)]
        if not as_json:
            print(clean(file.describe(file.problems) or f"{file.path}: ok" + f" ({', '.join(names)})" * bool(names)))
    if as_json:
        print(json.dumps({"files": [_entry(file) for file in found]}))
    elif len(found) > 1:
        _sum_up(found)
    _tally("warning: tasks may read settings that are not set", (name for file in found for name in file.unset))
    return not any(file.problems for file in found)


def _entry(file: DagFile) -> dict[str, object]:
    problems = [{"kind": each.kind, "line": each.line, "message": each.message} for each in file.problems]
    return {"path": str(file.path), "dags": [dag.dag_id for dag in file.dags], "problems": problems}


def _sum_up(found: list[DagFile]) -> None:
    """What would free the most files comes first."""
    note(f"\n{sum(not file.problems for file in found)} of {len(found)} files are ready.")
    for kind, title in (("missing-package", "Packages to install"), ("missing-setting", "Settings to give")):
        _tally(title, (name for file in found for name in _subjects(file.problems, kind)))


def _tally(title: str, names: Iterable[str]) -> None:
    if listed := [f"{name} ({count} file{'s' * (count > 1)})" for name, count in Counter(names).most_common()]:
        note(f"{title}: {', '.join(listed)}")


def _subjects(problems: list[Problem], kind: str) -> list[str]:
    return sorted({problem.about for problem in problems if problem.kind == kind and problem.about})
