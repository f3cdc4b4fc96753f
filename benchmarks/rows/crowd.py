"""Many DAGs and many runs on one controller."""

import asyncio
import time

from benchmarks.cluster import RUNS, compiled
from benchmarks.commands import WORKLOADS, Failed
from benchmarks.release import fresh_controller
from benchmarks.sitting import Sitting
from benchmarks.table import Lines, figure, within
from kubedag_controller.cluster.api import Body

_AT_ONCE = 50
_WIDE_RUNS = 4
_PATIENCE = 40


async def many_dags(sitting: Sitting) -> Lines:
    cluster, controller = sitting.cluster, fresh_controller()
    count, spec = sitting.scaled(1000), compiled(WORKLOADS, "chain_3", reuse=True)
    dags: list[str] = []
    while batch := range(len(dags), count)[:_AT_ONCE]:
        dags += await asyncio.gather(*(cluster.install(_own_source(spec, number)) for number in batch))
    await cluster.settle()
    before, began = controller.processor_seconds(), time.monotonic()
    await asyncio.sleep(sitting.scaled(30))
    share = (controller.processor_seconds() - before) / (time.monotonic() - began)
    yield figure(f"{count:,} DAGs: idle controller's share of a core", 100 * share, "%", under=2)
    yield figure(f"{count:,} DAGs: idle controller's memory", controller.mebibytes(peak=False), "MiB", under=250)

    runs = await asyncio.gather(*map(cluster.start, dags[: sitting.scaled(200)]))
    for run in runs:
        await cluster.finish(run)
    work = f"{len(runs)} runs of chain_3 at once"
    yield figure(f"{work}, reused Pods", runs[0].elapsed, "s")
    yield figure(f"{work}: controller's peak memory", controller.mebibytes(peak=True), "MiB", under=250)


def _own_source(spec: Body, number: int) -> Body:
    """Equal sources could share their memory, which real DAGs do not."""
    sources = {name: f"{text}# {number}\n" for name, text in spec["code"]["sources"].items()}
    return spec | {"code": spec["code"] | {"sources": sources}}


async def fairness(sitting: Sitting) -> Lines:
    """The wide runs ask for more Pods than the node has room for, and would outlast the small one by far."""
    cluster = sitting.cluster
    small = await cluster.install(compiled(WORKLOADS, "chain_3", reuse=True))
    alone = await cluster.time(small)
    for reuse, pods, width in ((False, "one Pod each", 1000), (True, "reused Pods", 10_000)):
        wide = await cluster.install(compiled(WORKLOADS, "fan", reuse=reuse))
        await cluster.settle()
        runs = [await cluster.start(wide, width=sitting.scaled(width)) for _ in range(_WIDE_RUNS)]
        await asyncio.sleep(sitting.scaled(10))
        work = f"chain_3 beside {_WIDE_RUNS} runs of fan_{sitting.scaled(width)}, {pods}"
        try:
            seconds = await asyncio.wait_for(cluster.finish(await cluster.start(small)), _PATIENCE)
            cells = (*within(work, seconds, "alone", alone, "s")[:4], "not starved", "yes")
        except TimeoutError:
            cells = work, f"over {_PATIENCE} s", "", "", "not starved", "**no**"
        phases = [(await cluster.current(run)).body.get("status", {}).get("phase") for run in runs]
        if "Failed" in phases:
            raise Failed(f"a wide run failed, so the small one had less to compete with: {phases}")
        yield cells
        await cluster.remove(RUNS)
