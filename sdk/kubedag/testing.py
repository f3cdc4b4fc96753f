"""`dag.test()`: a whole run in this process, and its outcome in the shape that Airflow's tests expect."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import entry_points
from typing import Any

from kubedag.definitions.dag import DAG
from kubedag.definitions.states import DagRunState
from kubedag.execution.dag_run import InstanceList, InstanceRecord
from kubedag.execution.outputs import backend_of
from kubedag.execution.pulling import pull
from kubedag.wire import RETURN_KEY
from kubedag.xcom import from_backend


@dataclass
class FinishedRun(InstanceList):
    dag: DAG
    dag_id: str
    run_id: str
    state: DagRunState
    conf: dict[str, Any]
    report: dict[str, Any]
    """What `kubedag run --json` would print, with XComs as Python values."""

    def xcom_pull(
        self,
        task_ids: str | Iterable[str],
        key: str = RETURN_KEY,
        *,
        map_indexes: int | Iterable[int] | None = None,
        default: Any = None,
    ) -> Any:
        return pull(self._values, task_ids, key, map_indexes, default, dag=self.dag)

    def _values(self, task_id: str, key: str, map_index: int | None) -> list[Any]:
        rows = sorted((row for row in self.report["tasks"] if row["task"] == task_id), key=_index)
        chosen = (row for row in rows if map_index is None or (_index(row) or (-1,))[0] == map_index)
        values = [row["xcom"][key] for row in chosen if key in row["xcom"]]
        backend = backend_of(self.dag.get_task(task_id))
        return [from_backend(backend, value) for value in values] if backend else values

    def _instances(self, task_id: str | None) -> list[InstanceRecord]:
        return [
            InstanceRecord(self, row["task"], _index(row), row["state"], row["tries"])
            for row in self.report["tasks"]
            if task_id in (None, row["task"])
        ]


def run_here(dag: DAG, conf: dict[str, Any], logical_date: datetime | None) -> FinishedRun:
    dag.validate()
    launcher = entry_points(group="kubedag.launcher")["local"].load()
    report = launcher(dag, conf=conf, logical_date=logical_date)
    return FinishedRun(dag, dag.dag_id, report["run"], DagRunState(report["state"]), conf, report)


def _index(row: dict[str, Any]) -> tuple[int, ...]:
    index = row["map_index"]
    return () if index is None else tuple(index) if isinstance(index, list) else (index,)
