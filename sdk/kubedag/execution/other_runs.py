"""Runs other than the attempt's own, as far as a task can see them."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from kubedag.definitions.states import DagRunState, DagRunType
from kubedag.wire import EventSource, PastRun

if TYPE_CHECKING:
    import pendulum


def as_pendulum(moment: datetime | str) -> pendulum.DateTime:
    import pendulum

    return pendulum.instance(datetime.fromisoformat(moment) if isinstance(moment, str) else moment).in_timezone("UTC")


def at_seconds(seconds: float) -> pendulum.DateTime:
    return as_pendulum(datetime.fromtimestamp(seconds, UTC))


class _OtherRun:
    def __init__(self, dag_id: str, run: PastRun | EventSource) -> None:
        self.dag_id = dag_id
        self.run_id = run["run_id"]
        self.logical_date = self.execution_date = as_pendulum(run["logical_date"])
        self.data_interval_start, self.data_interval_end = map(as_pendulum, run["interval"])

    def __repr__(self) -> str:
        return f"<DagRun: {self.dag_id} {self.run_id}>"


class SourceRun(_OtherRun):
    """The run in which an asset was updated."""

    def __init__(self, source: EventSource) -> None:
        super().__init__(source["dag_id"], source)


class EarlierRun(_OtherRun):
    def __init__(self, dag_id: str, run: PastRun) -> None:
        super().__init__(dag_id, run)
        self.run_type = DagRunType(run["run_type"])
        self.state = DagRunState(run["state"])
        self.start_date = at_seconds(run["started"])
        self.end_date = at_seconds(run["ended"]) if "ended" in run else None
