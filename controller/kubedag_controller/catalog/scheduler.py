"""Turns a DAG's ticks and asset events into runs, each exactly once: it is journalled first, and created after."""

from collections.abc import Callable
from datetime import datetime
from typing import Final, Protocol

from kubedag.names import label_value, normal_uri
from kubedag_controller.catalog.catalog import Catalog, DagRecord, Order
from kubedag_controller.catalog.history import CreatedBy, date_key, has_ended
from kubedag_controller.resources.schedule import Scheduling
from kubedag_controller.schedule import Tick, asset_names, assets_ready, timetable_of

# Their numbers go in an annotation, and Kubernetes refuses more than 256 KiB of those.
_MAX_EVENTS: Final = 20_000


class Outside(Protocol):
    async def is_current(self) -> bool:
        """Whether the DAG is still deployed as the scheduler knows it."""

    async def create(self, order: Order) -> None:
        """Has the run exist, and be in the history."""


def tick_order(dag: str, tick: Tick, created_by: CreatedBy, suffix: str = "") -> Order:
    start = date_key(tick.start)
    kind = "scheduled" if created_by == "schedule" else created_by
    spec = {
        "dag": dag,
        "logicalDate": start,
        "dataInterval": {"start": start, "end": date_key(tick.end)},
        "runId": f"{kind}__{start}",
    }
    return {"name": f"{label_value(dag)}-{_stamp(tick.start)}{suffix}", "spec": spec, "created_by": created_by}


def last_tick(record: DagRecord) -> Tick | None:
    stored = record.get("tick")
    return Tick._make(each and datetime.fromisoformat(each) for each in stored) if stored else None


def _stamp(date: datetime) -> str:
    return f"{date:%Y%m%d-%H%M%S}" + (f"-{date:%f}" if date.microsecond else "")


class Scheduler:
    def __init__(self, dag: str, spec: Scheduling, version: str) -> None:
        self.dag = dag
        self.spec = spec
        self.version = version
        self.timetable = timetable_of(spec)
        self.assets = asset_names(spec)
        self.uris = frozenset(map(normal_uri, self.assets))

    async def advance(self, catalog: Catalog, outside: Outside, clock: Callable[[], datetime]) -> Tick | None:
        """Creates every run that is due and has room. Gives the next tick."""
        async with catalog.ordering[self.dag]:
            return await self._advance(catalog, outside, clock)

    async def _advance(self, catalog: Catalog, outside: Outside, clock: Callable[[], datetime]) -> Tick | None:
        self._take_note(catalog, clock())
        while True:
            record = catalog.dags[self.dag]
            if order := record.get("order"):
                await catalog.commit()
                await outside.create(order)
                record = record.copy()
                del record["order"]
                catalog.dags[self.dag] = record
            now = clock()
            tick = None if record["paused"] else self._next_tick(record, now)
            is_due = tick is not None and tick.due <= now
            wanted = is_due or (not record["paused"] and self._fresh_events(catalog))
            if not (wanted and self.has_room(catalog) and await outside.is_current()):
                await catalog.commit()
                return tick
            change = await self._fire(catalog, tick) if tick and is_due else self._consume(catalog, now)
            catalog.dags[self.dag] = record | change

    def _take_note(self, catalog: Catalog, now: datetime) -> None:
        before = catalog.dags.get(self.dag, {})
        paused = before.get("paused", self.spec.start_paused) if self.spec.paused is None else self.spec.paused
        record = before | {"paused": paused}
        if before.get("paused") and not paused:
            record["resumed"] = now.timestamp()
        if self.timetable and not paused:
            record.setdefault("since", now.isoformat())
        if self.assets:
            record["seen"] = {
                name: before.get("seen", {}).get(name, catalog.assets.last) for name in sorted(self.assets)
            }
        else:
            record.pop("seen", None)
        catalog.dags[self.dag] = record

    def _next_tick(self, record: DagRecord, now: datetime) -> Tick | None:
        if self.timetable is None:
            return None
        return self.timetable.next(last_tick(record), now, since=datetime.fromisoformat(record["since"]))

    def has_room(self, catalog: Catalog) -> bool:
        runs = catalog.history.of(self.dag).values()
        limit = 1 if self.timetable and self.timetable.one_at_a_time else self.spec.max_active_runs
        return sum(not has_ended(run) and run["run_type"] != "backfill" for run in runs) < limit

    async def _fire(self, catalog: Catalog, tick: Tick) -> DagRecord:
        assert self.timetable
        change: DagRecord = {"tick": [each.isoformat() if each else None for each in tick]}
        order = tick_order(self.dag, tick, "schedule")
        if self.timetable.is_once:
            order["name"] = f"{label_value(self.dag)}-once"
            change["once"] = {"run": order["name"], "version": self.version}
        taken = await catalog.history.at(self.dag, date_key(tick.start))
        if taken is None or taken.record["run_type"] != "backfill":
            change["order"] = order
        return change

    def _fresh_events(self, catalog: Catalog) -> list[int]:
        """Those since its last run on assets, if they are enough for another."""
        fresh = {
            name: catalog.assets.after(seen, name) for name, seen in catalog.dags[self.dag].get("seen", {}).items()
        }
        is_ready = assets_ready(self.spec, [name for name, numbers in fresh.items() if numbers])
        return sorted({number for numbers in fresh.values() for number in numbers}) if is_ready else []

    def _consume(self, catalog: Catalog, now: datetime) -> DagRecord:
        numbers = self._fresh_events(catalog)
        spec = {"dag": self.dag, "logicalDate": date_key(now), "runId": f"asset_triggered__{date_key(now)}"}
        name = f"{label_value(self.dag)}-{_stamp(now.replace(microsecond=0))}-e{numbers[-1]}"
        order: Order = {"name": name, "spec": spec, "created_by": "asset", "events": numbers[-_MAX_EVENTS:]}
        return {"seen": dict.fromkeys(sorted(self.assets), catalog.assets.last), "order": order}
