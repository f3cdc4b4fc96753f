"""Gauges. They are read off the controller's state at a scrape, so they cost nothing in between and cannot drift."""

import time
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Final, NamedTuple

from prometheus_client.core import GaugeMetricFamily

from kubedag_controller.catalog.catalog import Catalog
from kubedag_controller.cluster.dags import Deployed
from kubedag_controller.cluster.tallies import TRIAL, Key, Names
from kubedag_controller.engine.instance import FINAL, State
from kubedag_controller.runs.live import LiveRun, Worker


class Gauge(NamedTuple):
    name: str
    text: str
    subject: str = "dag"
    label: str = ""
    values: tuple[str, ...] = ("",)
    """Of that label."""
    is_age: bool = False
    """Several are combined by taking the greatest, not the sum."""


_OPEN: Final = [state for state in State if state not in FINAL]
_BY_CHOICE: Final = ("Paused", "Ended", "AlreadyRan")

INSTANCES: Final = Gauge("instances", "Instances that have not ended.", label="state", values=tuple(map(str, _OPEN)))
PODS: Final = Gauge("pods", "Task Pods.", label="state", values=("starting", "blocked", "busy", "idle", "stopping"))
OPEN_RUNS: Final = Gauge("open_runs", "Runs that have not ended.", label="state", values=("queued", "running"))
LATE_RUNS: Final = Gauge("late_runs", "Open runs that have missed an SLA or a deadline.")
DAGS: Final = Gauge("dags", "Deployed DAGs.", label="state", values=("active", "paused", "broken"))
FAILING: Final = Gauge("failing_dags", "DAGs whose last run failed.")
SUCCESS_AGE: Final = Gauge("last_success_age_seconds", "Since the last successful run ended.", is_age=True)
OVERDUE: Final = Gauge("schedule_overdue_seconds", "For how long a tick has been due without a run.", is_age=True)
POOL_SLOTS: Final = Gauge("pool_slots", "A Pool's size.", "pool")
POOL_USED: Final = Gauge("pool_used_slots", "Slots that are held.", "pool")
POOL_QUEUED: Final = Gauge("pool_queued_instances", "Instances that are queued for a Pool.", "pool")
GAUGES: Final = (
    *(INSTANCES, PODS, OPEN_RUNS, LATE_RUNS, DAGS, FAILING, SUCCESS_AGE, OVERDUE),
    *(POOL_SLOTS, POOL_USED, POOL_QUEUED),
)


class Survey:
    def __init__(self, dags: Names, pools: Names) -> None:
        self._dags, self._pools = dags, pools
        self._readings: dict[Gauge, dict[tuple[Key, str], float]] = {gauge: {} for gauge in GAUGES}

    def add_run(self, live: LiveRun) -> None:
        header = live.run.header
        key = self._dags.label(header.namespace, TRIAL if header.is_trial else header.dag)
        self._add(OPEN_RUNS, key, 1, "running" if live.run.has_turn else "queued")
        self._add(LATE_RUNS, key, bool(live.engine.lateness.missed))
        for state in _OPEN:
            self._add(INSTANCES, key, sum(each.get(state, 0) for each in live.engine.table.counts.values()), state)
        for worker in live.workers.values():
            self._add(PODS, key, 1, _state_of(worker))
        self._add(PODS, key, len(live.stopping), "stopping")

    def add_dag(self, name: Key, dag: Deployed, catalog: Catalog | None, live: Mapping[str, LiveRun]) -> None:
        key, status, now = self._dags.label(*name), dag.reporter.status, time.time()
        unmet = [each["reason"] for each in status.get("conditions", ()) if each["status"] == "False"]
        is_broken = any(reason not in _BY_CHOICE for reason in unmet)
        self._add(DAGS, key, 1, "broken" if is_broken else "paused" if status.get("paused") else "active")
        self._add(FAILING, key, status.get("lastResult") == "Failed")
        due = datetime.fromisoformat(status["nextRun"]).timestamp() if "nextRun" in status else now
        self._add(OVERDUE, key, max(0, now - due))
        runs = catalog.history.of(name[1]) if catalog else {}
        self._add(
            OPEN_RUNS, key, sum(run["state"] == "queued" and uid not in live for uid, run in runs.items()), "queued"
        )
        if ends := [run["ended"] for run in runs.values() if run["state"] == "success"]:
            self._add(SUCCESS_AGE, key, max(0, now - max(ends)))
        self._add(LATE_RUNS, key, 0)
        self._add(OPEN_RUNS, key, 0, "running")
        self._add(INSTANCES, key, 0, State.QUEUED)

    def add_pool(self, name: Key, slots: int, used: int, queued: int) -> None:
        for gauge, value in ((POOL_SLOTS, slots), (POOL_USED, used), (POOL_QUEUED, queued)):
            self._add(gauge, self._pools.label(*name), value)

    def families(self, *, with_names: bool) -> Iterator[GaugeMetricFamily]:
        for gauge, readings in self._readings.items():
            family = GaugeMetricFamily(f"kubedag_{gauge.name}", gauge.text)
            totals = dict.fromkeys(gauge.values, 0.0)
            for ((namespace, name), value), number in readings.items():
                totals[value] = _combine(gauge, totals[value], number)
                if with_names:
                    labels = {"namespace": namespace, gauge.subject: name} | _label(gauge, value)
                    family.add_sample(family.name, labels, number)
            for value, number in () if with_names else totals.items():
                family.add_sample(family.name, _label(gauge, value), number)
            yield family

    def _add(self, gauge: Gauge, key: Key, number: float, value: str = "") -> None:
        readings = self._readings[gauge]
        readings[key, value] = _combine(gauge, readings.get((key, value), 0), number)


def _label(gauge: Gauge, value: str) -> dict[str, str]:
    return {gauge.label: str(value)} if gauge.label else {}


def _combine(gauge: Gauge, one: float, other: float) -> float:
    return max(one, other) if gauge.is_age else one + other


def _state_of(worker: Worker) -> str:
    if worker.waiting_for:
        return "blocked"
    if worker.attempt:
        return "busy"
    return "idle" if worker.slot and worker.slot.warm else "starting"
