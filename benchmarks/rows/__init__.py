"""What can be measured, in the order of a whole sitting."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.rows import crowd, data, growth, latency, startup, views, width
from benchmarks.sitting import Sitting
from benchmarks.table import GROWTH, TARGETS, VIEWS, Cells, Lines


class Row(NamedTuple):
    name: str
    measure: Callable[[Sitting], Lines]
    on_cluster: bool = True
    columns: Cells = TARGETS


ROWS = [
    Row("pods", latency.one_pod_each),
    Row("reuse", latency.reused_pods),
    Row("wide", width.wide_maps),
    Row("list", data.long_list),
    Row("values", data.large_values),
    Row("crowd", crowd.many_dags),
    Row("fairness", crowd.fairness),
    Row("startup", startup.commands, on_cluster=False),
    Row("views-cluster", views.on_cluster, columns=VIEWS),
    Row("views-local", views.locally, on_cluster=False, columns=VIEWS),
    Row("growth-compile", growth.compiling, on_cluster=False, columns=GROWTH),
    Row("growth-local", growth.local_runs, on_cluster=False, columns=GROWTH),
    Row("growth-cluster", growth.cluster_runs, columns=GROWTH),
]
