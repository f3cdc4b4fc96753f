"""Whole processes on this machine: what someone waits for at the keyboard."""

import sys
from pathlib import Path
from statistics import median

from benchmarks.commands import KUBEDAG, WORKLOADS, output, seconds
from benchmarks.peer.install import AIRFLOW
from benchmarks.peer.settings import environment
from benchmarks.sitting import Sitting
from benchmarks.table import Lines, faster, figure, within


async def commands(sitting: Sitting) -> Lines:
    def typical(*command: str | Path, env: dict[str, str] | None = None) -> float:
        output(*command, env=env)  # The first run writes bytecode.
        return median(seconds(*command, env=env) for _ in sitting.rounds)

    least = typical(sys.executable, "-c", "import typer")
    yield within("`kubedag --help`", typical(KUBEDAG, "--help"), "Python importing typer", least, "s", times=5)
    work, ours = "Local `kubedag run` of chain_3", typical(KUBEDAG, "run", WORKLOADS, "--dag", "chain_3")
    yield figure(work, ours, "s")
    if sitting.with_airflow:
        env = environment(sitting.folder / "airflow")
        output(AIRFLOW, "db", "migrate", env=env)
        theirs = typical(AIRFLOW, "dags", "test", "chain_3", env=env)
        yield faster(work, ours, "`airflow dags test`", theirs, "s", times=4)
