"""What was found in one of the user's files."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Final

from kubedag_cli.errors import BadInput
from kubedag_cli.source.problems import Problem
from kubedag_controller.resources.action import ActionSpec
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.resources.pool import PoolSpec
from kubedag_controller.resources.problems import Invalid, did_you_mean, parse

YAML: Final = (".yaml", ".yml", ".json")
SUFFIXES: Final = (".py", *YAML)


@dataclass
class FoundDag:
    name: str
    dag_id: str
    spec: DagSpec
    """Resolved, and able to run on this machine."""
    manifest: dict[str, Any]
    """The resource. It has its code only if the file was read for a cluster."""
    namespace: str | None = None
    warnings: list[str] = field(default_factory=list)
    refusals: list[Problem] = field(default_factory=list)
    """Why it cannot go to a cluster."""
    left_behind: list[str] = field(default_factory=list)
    """Warnings about files that do not travel with it. A project's DAGs mostly have the same."""
    bundle: bytes | None = None
    line: int | None = None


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
    unset: list[str] = field(default_factory=list)
    """The settings that its tasks seem to read, and that are not set."""

    @property
    def pools(self) -> dict[str, int]:
        """Slots by name."""
        return {pool["metadata"]["name"]: parse(PoolSpec, pool["spec"]).slots for pool in self.pool_manifests}

    def describe(self, problems: list[Problem]) -> str:
        return "\n".join(
            f"{self.path}{f':{each.line}' if each.line else ''}: {each.message}\n{each.traceback}".rstrip()
            for each in problems
        )

    @contextlib.contextmanager
    def collecting(self, title: str, line: int | None = None) -> Iterator[None]:
        try:
            yield
        except Invalid as error:
            self.problems += (Problem(f"{title}: {problem}", line) for problem in error.problems)

    def choose(self, dag_id: str | None) -> FoundDag:
        if self.problems:
            raise BadInput(self.describe(self.problems))
        ids = [dag.dag_id for dag in self.dags]
        if not ids:
            is_yaml = self.path.suffix.lower() in YAML
            why = "It needs `kind: DAG`" if is_yaml else "A function with @dag becomes one only when it is called"
            raise BadInput(f"{self.path} defines no DAG. {why}.")
        if dag_id is None and len(ids) > 1:
            raise BadInput(f"{self.path} has several DAGs, so choose one with --dag: {', '.join(ids)}")
        for dag in self.dags:
            if dag_id in (None, dag.dag_id, dag.name):
                return dag
        raise BadInput(f"{self.path} has no DAG {dag_id!r}{did_you_mean(dag_id or '', ids)}. It has: {', '.join(ids)}")


def choose_among(found: list[DagFile], path: Path, dag_id: str | None) -> tuple[DagFile, FoundDag]:
    """In a folder, a broken file matters only if it may be the one that is asked for."""
    matching = [file for file in found if any(dag_id in (dag.dag_id, dag.name) for dag in file.dags)]
    if len(matching) > 1:
        raise BadInput(f"{dag_id!r} is defined in both {matching[0].path} and {matching[1].path}")
    if matching or len(found) == 1:
        return (file := (matching or found)[0]), file.choose(dag_id)
    if broken := [file.describe(file.problems) for file in found if file.problems]:
        ids = ", ".join(dag.dag_id for file in found for dag in file.dags)
        raise BadInput("\n".join(broken) + f"\nTo go on with a DAG that loads, choose it with --dag: {ids}" * bool(ids))
    dag = DagFile(path, [dag for file in found for dag in file.dags]).choose(dag_id)
    return next(file for file in found if any(each is dag for each in file.dags)), dag
