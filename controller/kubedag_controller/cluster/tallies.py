"""Counters and histograms of what this process has seen happen. Each is kept by DAG, and once more over all DAGs."""

from datetime import datetime
from typing import Final, NamedTuple

from prometheus_client import CollectorRegistry, Counter, Histogram

from kubedag_controller.engine.news import AttemptNews, News, RunNews
from kubedag_controller.runs.run import Run

Key = tuple[str, str]
"""A namespace, and the name of a DAG or a Pool."""

# No resource can have these names.
OTHER: Final = "_other"
TRIAL: Final = "_trial"
_MAX_NAMESPACES: Final = 100

ATTEMPT_OUTCOMES: Final = ("success", "skipped", "failed", "waiting", "interrupted", "stopped")
RUN_OUTCOMES: Final = ("succeeded", "failed", "cancelled", "rejected")

_DURATIONS: Final = (0.1, 1, 10, 60, 300, 900, 3600, 4 * 3600, 12 * 3600)
_DELAYS: Final = (0.01, 0.05, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 900, 3600)
_COMMITS: Final = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Names:
    """Decides which DAGs or Pools get series of their own: the first so many. The others share them by namespace."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._own: set[Key] = set()
        self._shared: set[Key] = set()

    def label(self, namespace: str, name: str) -> Key:
        if name not in (OTHER, TRIAL):
            if _admit(self._own, (namespace, name), self._limit):
                return namespace, name
            name = OTHER
        return (namespace, name) if _admit(self._shared, (namespace, name), 2 * _MAX_NAMESPACES) else (OTHER, name)

    def keep_only(self, present: set[Key]) -> list[Key]:
        """Gives the labels that have lost their use."""
        namespaces = {namespace for namespace, _ in present}
        gone = [*(self._own - present), *(key for key in self._shared if key[0] not in namespaces)]
        self._own.difference_update(gone)
        self._shared.difference_update(gone)
        return gone


def _admit(keys: set[Key], key: Key, limit: int) -> bool:
    if len(keys) < limit:
        keys.add(key)
    return key in keys


class _Series(NamedTuple):
    attempts: dict[str, Counter]
    runs: dict[str, Counter]
    attempt_seconds: Histogram
    run_seconds: Histogram


class _Families:
    def __init__(self, *labels: str) -> None:
        self.registry = registry = CollectorRegistry()
        self._by_outcome = (
            Counter("kubedag_attempts", "Attempts that have ended.", [*labels, "outcome"], registry=registry),
            Counter("kubedag_runs", "Runs that have ended.", [*labels, "outcome"], registry=registry),
        )
        self._durations = [
            Histogram(f"kubedag_{what}_duration_seconds", text, labels, registry=registry, buckets=_DURATIONS)
            for what, text in (("attempt", "From an attempt's start to its end."), ("run", "From turn to end."))
        ]
        self._series: dict[tuple[str, ...], _Series] = {}

    def of(self, *key: str) -> _Series:
        """All begin at zero together, or `increase` would miss the first failure."""
        if key not in self._series:
            attempts, runs = (
                {outcome: family.labels(*key, outcome) for outcome in outcomes}
                for family, outcomes in zip(self._by_outcome, (ATTEMPT_OUTCOMES, RUN_OUTCOMES), strict=True)
            )
            self._series[key] = _Series(attempts, runs, *(h.labels(*key) if key else h for h in self._durations))
        return self._series[key]

    def remove(self, key: Key) -> None:
        if series := self._series.pop(key, None):
            for family, outcomes in zip(self._by_outcome, (series.attempts, series.runs), strict=True):
                for outcome in outcomes:
                    family.remove(*key, outcome)
            for histogram in self._durations:
                histogram.remove(*key)


class Tallies:
    def __init__(self, max_dags: int) -> None:
        self.names = Names(max_dags)
        self.by_dag = _Families("namespace", "dag")
        self.overall = _Families()
        self.overall.of()
        self.plain = plain = CollectorRegistry()
        """Those that name nobody."""

        def histogram(name: str, text: str, buckets: tuple[float, ...] = _DELAYS) -> Histogram:
            return Histogram(f"kubedag_{name}_seconds", text, registry=plain, buckets=buckets)

        self._queue_wait = histogram("queue_wait", "From ready until a Pod is asked for, or a running one takes it.")
        self._pod_start = histogram("pod_start", "From asking for a Pod until its first attempt starts.")
        self._start_latency = histogram("start_latency", "From ready until the attempt starts.")
        self._schedule_lag = histogram("schedule_lag", "From the end of a scheduled run's interval until it begins.")
        self.journal_commit = histogram("journal_commit", "Until a start or an end is durable.", _COMMITS)

    def hear(self, run: Run, batch: list[News]) -> None:
        header, engine = run.header, run.engine
        both = self._both(header.namespace, TRIAL if header.is_trial else header.dag)
        for news in batch:
            match news:
                case AttemptNews("started" | "resumed", at, _, attempt):
                    self._start_latency.observe(at - attempt.queued)
                    self._queue_wait.observe((attempt.launched or at) - attempt.queued)
                    if attempt.launched:
                        self._pod_start.observe(at - attempt.launched)
                case AttemptNews("ended" | "stopped" as kind, at, _, attempt):
                    outcome = attempt.result["outcome"] if kind == "ended" and attempt.result else "stopped"
                    for series in both:
                        series.attempts["failed" if outcome == "aborted" else outcome].inc()
                        series.attempt_seconds.observe(max(0, at - attempt.started))
                case RunNews("began", at) if header.run_type == "scheduled" and header.interval:
                    self._schedule_lag.observe(max(0, at - datetime.fromisoformat(header.interval[1]).timestamp()))
                case RunNews("ended" | "dropped" as end, at):
                    is_cancelled = end == "dropped" or engine.cancelled
                    for series in both:
                        series.runs["cancelled" if is_cancelled else "succeeded" if engine.success else "failed"].inc()
                        if not is_cancelled and engine.resumed is not None:
                            series.run_seconds.observe(max(0, at - engine.resumed))

    def never_began(self, namespace: str, dag: str, *, cancelled: bool) -> None:
        for series in self._both(namespace, dag):
            series.runs["cancelled" if cancelled else "rejected"].inc()

    def follow(self, deployed: set[Key], running: set[Key]) -> None:
        """Drop the series of DAGs that have gone, and begin those of new ones."""
        for key in self.names.keep_only(deployed | running):
            self.by_dag.remove(key)
        for key in sorted(deployed):
            self.by_dag.of(*self.names.label(*key))

    def _both(self, namespace: str, dag: str) -> tuple[_Series, _Series]:
        return self.overall.of(), self.by_dag.of(*self.names.label(namespace, dag))
