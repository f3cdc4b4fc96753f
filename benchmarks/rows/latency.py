"""A chain and a fan, beside the floor and Airflow's two executors."""

from statistics import median

from benchmarks import floor
from benchmarks.cluster import compiled
from benchmarks.commands import WORKLOADS
from benchmarks.sitting import Sitting
from benchmarks.table import Lines, faster, figure, within

REUSED_WIDTH = 500


async def one_pod_each(sitting: Sitting) -> Lines:
    cluster, width, ours = sitting.cluster, sitting.scaled(50), []
    for name, dag_id, conf, stages in (
        ("chain_10", "chain_10", {}, [1] * 10),
        (f"fan_{width}", "fan", {"width": width}, [1, width, 1]),
    ):
        dag = await cluster.install(compiled(WORKLOADS, dag_id, reuse=False))
        turns = [(await cluster.time(dag, **conf), await floor.measure(cluster, stages)) for _ in sitting.rounds]
        seconds, least = map(median, zip(*turns, strict=True))
        ours.append((f"{name}, one Pod each", seconds))
        yield within(*ours[-1], "floor", least, "s", times=1.4)
    if sitting.with_airflow:
        theirs = await sitting.airflow("KubernetesExecutor", width)
        yield faster(*ours[0], "KubernetesExecutor", theirs.chain, "s", times=4)
        yield faster(*ours[1], "KubernetesExecutor", theirs.fan, "s", times=6)


async def reused_pods(sitting: Sitting) -> Lines:
    cluster, width, ours = sitting.cluster, sitting.scaled(REUSED_WIDTH), []
    for name, dag_id, conf in (("chain_10", "chain_10", {}), (f"fan_{width}", "fan", {"width": width})):
        dag = await cluster.install(compiled(WORKLOADS, dag_id, reuse=True))
        ours.append((f"{name}, reused Pods", median([await cluster.time(dag, **conf) for _ in sitting.rounds])))
        yield figure(*ours[-1], "s")
    if sitting.with_airflow:
        theirs = await sitting.airflow("LocalExecutor", width)
        yield faster(*ours[0], "LocalExecutor", theirs.chain, "s", times=2.5)
        yield faster(*ours[1], "LocalExecutor", theirs.fan, "s", times=12)
