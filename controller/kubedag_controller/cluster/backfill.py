"""One backfill. The history says how far it has got, so it needs no state of its own."""

import asyncio
import json
from datetime import UTC, datetime
from itertools import islice, takewhile

from kubedag_controller.backoff import persist
from kubedag_controller.catalog.catalog import Catalog
from kubedag_controller.catalog.history import Entry, date_key, has_ended
from kubedag_controller.catalog.scheduler import last_tick, tick_order
from kubedag_controller.cluster.api import Body
from kubedag_controller.cluster.dagrun import Services
from kubedag_controller.cluster.dagruns import DagRuns
from kubedag_controller.cluster.guard import reading_user_input
from kubedag_controller.cluster.reporting import Reporter
from kubedag_controller.resources.action import MAX_BACKFILL_RUNS, MAX_LISTED_DATES, Backfill
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.resources.params import resolve_params
from kubedag_controller.resources.problems import Invalid
from kubedag_controller.runs.summary import timestamp
from kubedag_controller.schedule import Tick, in_zone, timetable_of
from kubedag_controller.store import Unavailable


class Backfilling:
    def __init__(self, services: Services, runs: DagRuns, namespace: str, uid: str, backfill: Backfill) -> None:
        self._services = services
        self._runs = runs
        self._namespace = namespace
        self._uid = uid
        self._backfill = backfill

    async def carry_out(self, spec: DagSpec, reporter: Reporter, status: Body) -> str:
        """Says how it went, or raises Invalid."""
        catalog = await self._services.catalogs.of(self._namespace)
        catalog.require_intact()
        with reading_user_input():
            ticks = self._ticks(spec, last_tick(catalog.dags.get(self._backfill.dag, {})))
            resolve_params(spec, self._backfill.conf)
        wanted = [tick for tick in ticks if self._is_wanted(await self._latest(catalog, tick))]
        left = _left_out(len(wanted), len(ticks))
        if self._backfill.dry_run:
            status["dates"] = [timestamp(tick.start.timestamp()) for tick in wanted[:MAX_LISTED_DATES]]
            return f"it would make {_runs(len(wanted))}{left}"
        for count, tick in enumerate(wanted):
            message = f"{count:,} of {_runs(len(wanted))} created{left}"
            await reporter.write(status | {"phase": "Running", "message": message})
            await self._until_fewer(catalog, self._backfill.max_active_runs)
            async with catalog.ordering[self._backfill.dag]:
                await self._create(catalog, tick)
        await reporter.write(status | {"phase": "Running", "message": f"{_runs(len(wanted))} created{left}"})
        await self._until_fewer(catalog, 1)
        entries = [await self._latest(catalog, tick) for tick in wanted]
        mine = [each.record for each in entries if each and self._is_mine(each)]
        if failed := [record["name"] for record in mine if record["state"] == "failed"]:
            raise Invalid(f"{len(failed):,} of {_runs(len(mine))} failed, first {failed[0]}")
        return f"{_runs(len(mine))} succeeded{_left_out(len(mine), len(ticks))}"

    async def _create(self, catalog: Catalog, tick: Tick) -> None:
        entry = await self._latest(catalog, tick)
        order = tick_order(self._backfill.dag, tick, "backfill", f"-{self._uid[:5]}")
        pending = catalog.dags.get(self._backfill.dag, {}).get("order")
        is_ordered = pending and pending["spec"]["logicalDate"] == order["spec"]["logicalDate"]
        if self._is_wanted(entry) and not self._is_mine(entry) and not is_ordered:
            order["origin"] = self._uid
            order["spec"] |= {"conf": json.dumps(self._backfill.conf)} if self._backfill.conf else {}
            await self._runs.create(self._namespace, order)
            await catalog.commit()

    def _ticks(self, spec: DagSpec, ticked: Tick | None) -> list[Tick]:
        first, last, now = in_zone(self._backfill.first, spec), in_zone(self._backfill.last, spec), datetime.now(UTC)
        if (timetable := timetable_of(spec)) is None:
            raise Invalid(f"the DAG {self._backfill.dag!r} has no timed schedule, so it has no dates to backfill")
        if last < first:
            raise Invalid(f"the range ends at {last.isoformat()}, before it begins at {first.isoformat()}")
        past = takewhile(lambda tick: tick.due <= now, timetable.between(first, last, ticked))
        if len(ticks := list(islice(past, MAX_BACKFILL_RUNS + 1))) > MAX_BACKFILL_RUNS:
            raise Invalid(f"the range has more than {MAX_BACKFILL_RUNS:,} ticks: split it")
        if not ticks:
            raise Invalid(f"the schedule has no past tick from {first.isoformat()} to {last.isoformat()}")
        return ticks

    async def _latest(self, catalog: Catalog, tick: Tick) -> Entry | None:
        return await persist(lambda: catalog.history.at(self._backfill.dag, date_key(tick.start)), on=Unavailable)

    def _is_mine(self, entry: Entry | None) -> bool:
        return entry is not None and entry.record.get("origin") == self._uid

    def _is_wanted(self, entry: Entry | None) -> bool:
        again = {"none": (), "failed": ("failed",), "all": ("failed", "success")}[self._backfill.rerun]
        return entry is None or self._is_mine(entry) or entry.record["state"] in again

    async def _until_fewer(self, catalog: Catalog, limit: int) -> None:
        def active() -> int:
            runs = catalog.history.of(self._backfill.dag).values()
            return sum(run.get("origin") == self._uid and not has_ended(run) for run in runs)

        with catalog.history.listening([self._backfill.dag], changed := asyncio.Event()):
            while active() >= limit:
                await changed.wait()
                changed.clear()


def _left_out(taken: int, total: int) -> str:
    return f"; {total - taken:,} of its {total:,} dates already have a run" * (taken != total)


def _runs(count: int) -> str:
    return f"{count:,} run{'s' * (count != 1)}"
