"""Very wide maps on reused Pods. The controller is killed near the end of the widest, when it has most to recover."""

import json
import time

from benchmarks.cluster import compiled
from benchmarks.commands import WORKLOADS, Failed
from benchmarks.release import fresh_controller
from benchmarks.rows.latency import REUSED_WIDTH
from benchmarks.sitting import Sitting
from benchmarks.table import Lines, faster, figure, within

_CRASH_AT = 0.9
# With less left, the run could end between two of its status updates.
_LEAST_LEFT = 1000


async def wide_maps(sitting: Sitting) -> Lines:
    cluster, controller = sitting.cluster, fresh_controller()
    dag = await cluster.install(compiled(WORKLOADS, "fan", reuse=True))
    wide, widest = sitting.scaled(10_000), sitting.scaled(100_000)
    seconds = await cluster.time(dag, width=wide)
    pace = _milliseconds_each(seconds, wide)
    yield figure(f"fan_{wide}, reused Pods", seconds, "s")

    await cluster.settle()
    run = await cluster.start(dag, width=widest)
    size, memory, crashed, recovery = 0, 0.0, None, None
    counts: set[int] = set()
    async for _ in cluster.changes(run):
        size = max(size, len(json.dumps(run.body, separators=(",", ":"))))
        if crashed is None and run.finished_instances >= min(widest * _CRASH_AT, widest - _LEAST_LEFT):
            memory = controller.mebibytes(peak=True)
            controller.crash()
            crashed = time.monotonic()
            counts.add((await cluster.current(run)).finished_instances)
        elif crashed and recovery is None and run.finished_instances > min(counts):
            # The first new count may be only what the journal held. The second proves that work goes on.
            counts.add(run.finished_instances)
            recovery = time.monotonic() - crashed if len(counts) > 2 else None
    seconds, name = run.elapsed, f"fan_{widest}"
    if crashed is None:
        raise Failed("the run ended before the controller could be killed")
    recovery = recovery or time.monotonic() - crashed
    yield figure(f"{name}, reused Pods, with one restart", seconds, "s")
    yield within(f"{name}: per instance", _milliseconds_each(seconds, widest), f"fan_{wide}", pace, "ms", times=1.3)
    yield figure(f"{name}: controller's peak memory", max(memory, controller.mebibytes(peak=True)), "MiB", under=400)
    yield figure(f"{name}: largest DAGRun", size / 1024, "KiB", under=16)
    yield figure(f"{name}: recovery from a killed controller", recovery, "s", under=15)
    if sitting.with_airflow:
        width = sitting.scaled(REUSED_WIDTH)
        theirs = _milliseconds_each((await sitting.airflow("LocalExecutor", width)).fan, width)
        yield faster(f"fan_{wide}: per instance", pace, f"LocalExecutor on fan_{width}", theirs, "ms", times=30)


def _milliseconds_each(seconds: float, width: int) -> float:
    return 1000 * seconds / (width + 2)
