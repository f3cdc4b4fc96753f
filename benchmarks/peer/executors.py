"""The chain and the fan on one of Airflow's executors."""

import json
import uuid
from typing import NamedTuple

from benchmarks.cluster import PODS, Cluster
from benchmarks.commands import Failed
from benchmarks.peer import services


class Times(NamedTuple):
    chain: float
    fan: float


async def measure(cluster: Cluster, executor: str, width: int) -> Times:
    await cluster.settle()
    with services.running(executor, await cluster.address()) as airflow:
        # Airflow's first run is slow. A short one warms it up where each task takes seconds.
        _time(airflow, "chain_3" if executor == "KubernetesExecutor" else "chain_10")
        times = Times(_time(airflow, "chain_10"), _time(airflow, "fan", width=width))
    await cluster.remove(PODS)
    return times


def _time(airflow: services.Airflow, dag_id: str, **conf: int) -> float:
    """Seconds from the run's being queued to its end, by Airflow's own records."""
    run_id = uuid.uuid4().hex
    airflow.row(f"select 1 from serialized_dag where dag_id = '{dag_id}'")
    airflow.command("dags", "trigger", dag_id, "--run-id", run_id, "--conf", json.dumps(conf))
    state, seconds = airflow.row(
        "select state, extract(epoch from end_date - queued_at) from dag_run "
        f"where run_id = '{run_id}' and state in ('success', 'failed')",
        timeout=600,
    )
    if state != "success":
        raise Failed(f"{dag_id} failed on Airflow")
    return float(seconds)
