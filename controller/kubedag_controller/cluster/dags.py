"""Reconciles DAG resources: says whether each is valid, and follows its schedule."""

import asyncio
import hashlib
import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Final, Self

from kubedag.names import resource_name
from kubedag_controller.backoff import persist
from kubedag_controller.board.shelf import Card
from kubedag_controller.catalog.catalog import Catalog, Order
from kubedag_controller.catalog.history import has_ended
from kubedag_controller.catalog.scheduler import Scheduler
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Kube, Refused, Unreachable, path
from kubedag_controller.cluster.dagrun import Services
from kubedag_controller.cluster.dagruns import DagRuns
from kubedag_controller.cluster.guard import reading_user_input
from kubedag_controller.cluster.pools import Pools
from kubedag_controller.cluster.reporting import Claim, Reporter
from kubedag_controller.resources.problems import Invalid
from kubedag_controller.resources.resolve import read_dag
from kubedag_controller.resources.schedule import Scheduling
from kubedag_controller.runs.summary import brief, timestamp
from kubedag_controller.schedule import describe
from kubedag_controller.store import Unavailable
from kubedag_controller.store.journal import Damaged

logger = logging.getLogger(__name__)

# Timers do not follow a clock that is set or a machine that is suspended.
_LONGEST_SLEEP: Final = 300
_RETRY_SECONDS: Final = 15
_PHASES: Final = {"success": "Succeeded", "failed": "Failed"}

_Key = tuple[str, str]


@dataclass
class Deployed:
    """What is kept of a DAG resource. Its tasks and code are read afresh for each run."""

    version: tuple[str, int]
    reporter: Reporter
    tasks: int
    dag_id: str
    is_copy: bool
    """It was made for one `kubedag run --cluster`."""
    card: Card
    problem: str = ""
    scheduler: Scheduler | None = None
    ids: frozenset[str] = frozenset()
    pools: set[str] = field(default_factory=set)
    retention: dict[str, float] = field(default_factory=dict)
    max_failed_runs: int | None = None

    @classmethod
    def read(cls, body: Body, reporter: Reporter) -> Self:
        name, written = body["metadata"]["name"], body["spec"]
        is_copy = labels.is_private_copy(body["metadata"])
        dag_id = written.get("dagId", name)
        dag = cls(_version(body), reporter, len(written["tasks"]), dag_id, is_copy, Card(dag_id, deployed=True))
        try:
            with reading_user_input():
                spec = read_dag(body)
                text = json.dumps(written | {"paused": None}, sort_keys=True)
                scheduling = Scheduling.model_construct(**{key: getattr(spec, key) for key in Scheduling.model_fields})
                dag.scheduler = Scheduler(name, scheduling, hashlib.sha256(text.encode()).hexdigest()[:16])
                dag.card = replace(Card.of(dag_id, spec), deployed=True)
        except Invalid as error:
            dag.problem = str(error)
            return dag
        dag.ids = frozenset([*(task.id for task in spec.tasks), *(group.id for group in spec.groups)])
        dag.pools = {resource_name(task.pool) for task in spec.tasks if task.pool}
        dag.retention, dag.max_failed_runs = spec.retention.dump() if spec.retention else {}, spec.max_failed_runs
        return dag


class Dags:
    def __init__(self, services: Services, runs: DagRuns, pools: Pools) -> None:
        self.deployed: dict[_Key, Deployed] = {}
        self._services = services
        self._kube: Kube = services.kube
        self._runs = runs
        self._pools = pools
        self._due: set[_Key] = set()
        self._working: set[_Key] = set()
        self._timers: dict[_Key, asyncio.TimerHandle] = {}

    async def recover(self, namespaces: list[str]) -> None:
        """Runners may ask for any DAG as soon as they are answered."""
        for body in (await self._kube.everywhere("dags", namespaces)).items:
            self.observe(body, False)
            await asyncio.sleep(0)

    def observe(self, body: Body, deleted: bool) -> None:
        key = body["metadata"]["namespace"], body["metadata"]["name"]
        known, (uid, generation) = self.deployed.get(key), _version(body)
        is_same = known is not None and known.version[0] == uid
        if deleted or body["metadata"].get("deletionTimestamp"):
            if is_same:
                del self.deployed[key]
        elif not (known and is_same and known.version[1] >= generation):
            dag = self.deployed[key] = Deployed.read(
                body, Reporter(self._kube, self._services.conductor.term, "DAG", body)
            )
            if not is_same and (catalog := self._services.catalogs.open.get(key[0])):
                # Whoever waits for it may have guessed another name.
                catalog.history.announce(resource_name(dag.dag_id))
            if dag.scheduler:
                self._services.turns.set_limit(key, dag.scheduler.spec.max_active_runs)
            self.poke(*key)

    def name_of(self, namespace: str, dag_id: str) -> str:
        """Of the resource that has this id, or would have."""
        usual = resource_name(dag_id)
        if (dag := self.deployed.get((namespace, usual))) and dag.dag_id == dag_id:
            return usual
        names = [
            key[1]
            for key, dag in self.deployed.items()
            if key[0] == namespace and dag.dag_id == dag_id and not dag.is_copy
        ]
        return min(names, default=dag_id if (namespace, dag_id) in self.deployed else usual)

    def assets_updated(self, namespace: str, names: set[str]) -> None:
        for name in self.scheduled_on(namespace, names):
            self.poke(namespace, name)

    def scheduled_on(self, namespace: str, assets: set[str]) -> list[str]:
        return [name for name, each in self._schedulers(namespace) if not assets.isdisjoint(each.uris)]

    def asset_names(self, namespace: str) -> dict[str, str]:
        return {name: uri for _, each in self._schedulers(namespace) for name, uri in each.spec.asset_names.items()}

    def _schedulers(self, namespace: str) -> Iterator[tuple[str, Scheduler]]:
        return ((key[1], dag.scheduler) for key, dag in self.deployed.items() if key[0] == namespace and dag.scheduler)

    def pool_changed(self, namespace: str, name: str) -> None:
        for key, dag in self.deployed.items():
            if key[0] == namespace and name in dag.pools:
                self.poke(*key)

    def poke(self, namespace: str, name: str) -> None:
        key = namespace, name
        self._due.add(key)
        if key not in self._working:
            self._working.add(key)
            self._services.background.spawn(self._work(key))

    async def _work(self, key: _Key) -> None:
        while key in self._due:
            self._due.remove(key)
            if timer := self._timers.pop(key, None):
                timer.cancel()
            if dag := self.deployed.get(key):
                try:
                    await self._reconcile(key, dag)
                except Exception as error:
                    logger.exception("%s cannot be reconciled", dag.reporter.name, extra=dag.reporter.log_fields)
                    problem = f"the controller failed on this DAG: {error!r}"
                    await dag.reporter.write({}, Claim("Ready", False, "InternalError", problem))
                    self._wake(key, _LONGEST_SLEEP)
        self._working.remove(key)

    async def _reconcile(self, key: _Key, dag: Deployed) -> None:
        catalog = await self._services.catalogs.of(key[0])
        status: Body = {"tasks": dag.tasks}
        if dag.scheduler is None:
            claims = [Claim("Ready", False, "Invalid", dag.problem)]
        elif dag.is_copy:
            claims = [self._readiness(key[0], dag)]
        else:
            status |= {"schedule": describe(dag.scheduler.spec) or None}
            claims = [self._readiness(key[0], dag), *await self._follow_schedule(key, dag, catalog, status)]
        ended = (
            (run["ended"], run["name"], run["state"]) for run in catalog.history.of(key[1]).values() if has_ended(run)
        )
        if last := max(ended, default=None):
            status |= {"lastRun": last[1], "lastResult": _PHASES[last[2]]}
        status["paused"] = catalog.dags.get(key[1], {}).get("paused", False)
        dag.card.paused, dag.card.next_run = status["paused"], status.get("nextRun")
        dag.card.problem = next((brief(each.message, 1000) for each in claims if _is_obstacle(each)), "")
        for claim in await dag.reporter.write(
            {name: value for name, value in status.items() if value is not None}, *claims
        ):
            if claim.message:
                is_trouble = claim.type == "Failed" or _is_obstacle(claim)
                await dag.reporter.event(claim.reason, claim.message, warning=is_trouble)

    def _readiness(self, namespace: str, dag: Deployed) -> Claim:
        if missing := sorted(name for name in dag.pools if not self._pools.exists(namespace, name)):
            return Claim(
                "Ready", False, "PoolNotFound", f"there is no Pool {missing[0]!r}: its tasks wait until there is"
            )
        return Claim("Ready", True, "Valid")

    async def _follow_schedule(self, key: _Key, dag: Deployed, catalog: Catalog, status: Body) -> list[Claim]:
        scheduler = dag.scheduler
        assert scheduler
        is_scheduled = bool(scheduler.timetable or scheduler.assets)
        if catalog.damage:
            return [Claim("Scheduled", False, "CatalogDamaged", catalog.damage)] * is_scheduled
        if dag.retention != catalog.dags.get(key[1], {}).get("retention", {}):
            catalog.dags[key[1]] = catalog.dags.get(key[1], {}) | {"retention": dag.retention}
        try:
            await self._pause_if_failing(key, dag, catalog)
            if self.deployed.get(key) is not dag:
                return []
            tick = await scheduler.advance(catalog, _Outside(self, key, dag), lambda: datetime.now(UTC))
        except (Refused, Unavailable, Damaged, Invalid, OverflowError) as error:
            self._wake(key, _RETRY_SECONDS)
            return [Claim("Scheduled", False, "RunRefused" if isinstance(error, Refused) else "Stuck", str(error))]
        if tick:
            status["nextRun"] = timestamp(tick.due.timestamp())
            # One that is due already waits for a run to end.
            wait = (tick.due - datetime.now(UTC)).total_seconds()
            self._wake(key, min(max(wait, 0), _LONGEST_SLEEP) if scheduler.has_room(catalog) else _LONGEST_SLEEP)
        if scheduler.timetable and scheduler.timetable.is_once and "tick" in catalog.dags[key[1]]:
            return _about_once(scheduler, catalog)
        if not is_scheduled:
            return []
        if catalog.dags[key[1]]["paused"]:
            return [Claim("Scheduled", False, "Paused", "it is paused: set paused to false to resume it")]
        if tick is None and not scheduler.assets:
            return [Claim("Scheduled", False, "Ended", "its schedule has no more ticks")]
        return [Claim("Scheduled", True, "Following")]

    async def _pause_if_failing(self, key: _Key, dag: Deployed, catalog: Catalog) -> None:
        record, limit = catalog.dags.get(key[1], {}), dag.max_failed_runs
        if limit is None or record.get("paused", True):
            return
        runs = (run for run in catalog.history.of(key[1]).values() if run.get("ended", 0) > record.get("resumed", 0))
        if [run["state"] for run in sorted(runs, key=lambda run: run["ended"])[-limit:]] != ["failed"] * limit:
            return
        patch: list[Body] = [{"op": "add", "path": "/spec/paused", "value": True}]
        await persist(lambda: self._kube.patch(path("dags", *key), patch), on=Unreachable)
        catalog.dags[key[1]] = record | {"paused": True}
        await dag.reporter.event("TooManyFailures", f"pausing it, as {limit} runs in a row have failed", warning=True)
        await self.refresh(key)

    def _wake(self, key: _Key, seconds: float) -> None:
        self._timers[key] = asyncio.get_running_loop().call_later(seconds, self.poke, *key)

    async def refresh(self, key: _Key) -> None:
        """A watch can lag, and can miss a deletion."""
        known = self.deployed.get(key)
        if body := await persist(lambda: self._kube.find(path("dags", *key)), on=Unreachable):
            self.observe(body, False)
        elif self.deployed.get(key) is known:
            self.deployed.pop(key, None)

    async def create_run(self, namespace: str, order: Order) -> None:
        await self._runs.create(namespace, order)


@dataclass
class _Outside:
    dags: Dags
    key: _Key
    dag: Deployed

    async def is_current(self) -> bool:
        await self.dags.refresh(self.key)
        return self.dags.deployed.get(self.key) is self.dag

    async def create(self, order: Order) -> None:
        await self.dags.create_run(self.key[0], order)


def _about_once(scheduler: Scheduler, catalog: Catalog) -> list[Claim]:
    record = catalog.dags[scheduler.dag]
    once = record.get("once")
    if once is None or once["version"] != scheduler.version:
        run = f", as run {once['run']}" if once else ""
        message = f"@once was used up by an earlier version{run}; to run this one, create a DAGRun"
        return [Claim("Scheduled", False, "AlreadyRan", message)]
    runs = [run for run in catalog.history.of(scheduler.dag).values() if run["name"] == once["run"]]
    if runs:
        once = once | {"state": max(runs, key=lambda run: run["created"])["state"]}
        catalog.dags[scheduler.dag] = record | {"once": once}
    claims = [Claim("Scheduled", True, "RunCreated", f"its one run is {once['run']}; for another, create a DAGRun")]
    # So that `kubectl wait` works on the very file that was applied.
    if phase := _PHASES.get(once.get("state", "")):
        claims.append(
            Claim("Complete" if phase == "Succeeded" else "Failed", True, f"Run{phase}", f"run {once['run']}: {phase}")
        )
    return claims


def _is_obstacle(claim: Claim) -> bool:
    return not claim.holds and claim.reason not in ("Paused", "Ended")


def _version(body: Body) -> tuple[str, int]:
    return body["metadata"]["uid"], body["metadata"]["generation"]
