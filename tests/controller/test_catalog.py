"""Schedules, history and retention on a real journal, with a clock that the test moves."""

import json
import random
from datetime import UTC, datetime, timedelta

import pytest

from kubedag_controller.background import Background
from kubedag_controller.catalog.assets import KEPT_PER_ASSET, named
from kubedag_controller.catalog.catalog import Catalogs
from kubedag_controller.catalog.history import date_key
from kubedag_controller.catalog.retention import expired
from kubedag_controller.catalog.scheduler import Scheduler, last_tick
from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.resources.problems import parse
from kubedag_controller.resources.schedule import Scheduling
from kubedag_controller.schedule import timetable_of
from kubedag_controller.store.folder import FolderStore


class Crash(Exception):
    pass


def record(name, date, state="success", **more):
    ended = {"ended": datetime.fromisoformat(date).timestamp()} if state in ("success", "failed") else {}
    fields = {"name": name, "dag": "d", "run_id": name, "run_type": "scheduled", "created": 0, "prunable": True}
    return fields | {"logical_date": date_key(date), "state": state} | ended | more


class World:
    """A controller that can be restarted, and the DAGRuns that it has created."""

    def __init__(self, folder, now):
        self.store = FolderStore(folder)
        self.now = datetime.fromisoformat(now)
        self.epoch, self.background = 0, None
        self.orders = {}
        self.state = "success"
        self.may_crash = lambda: False

    async def confirm(self):
        pass

    async def restart(self):
        if self.background:
            await self.background.cancel()
        self.epoch += 1
        self.background = Background()
        self.catalog = await Catalogs(self.store, self, self.background).of("ns")

    async def is_current(self):
        return True

    async def create(self, order):
        if self.may_crash():
            raise Crash
        self.orders.setdefault(order["name"], order)
        if self.may_crash():
            raise Crash
        date = (parse(RunSpec, order["spec"]).logical_date or self.now).isoformat()
        self.catalog.history.put(order["name"], record(order["name"], date, self.state))

    async def advance(self, spec, **later):
        self.now += timedelta(**later)
        return await Scheduler("d", parse(Scheduling, spec), "v1").advance(self.catalog, self, lambda: self.now)

    @property
    def dates(self):
        return [order["spec"]["logicalDate"][5:16] for order in self.orders.values()]


@pytest.fixture
async def world(tmp_path):
    world = World(tmp_path, "2026-03-27T12:00:00+00:00")
    await world.restart()
    yield world
    await world.background.drain()


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("2026-03-27T12:00:00Z", ["03-28T01:30", "03-29T01:00", "03-30T00:30"]),
        ("2026-10-23T12:00:00Z", ["10-24T00:30", "10-25T00:30", "10-26T01:30"]),
    ],
)
async def test_a_fixed_time_fires_once_a_day_across_a_clock_change(world, start, expected):
    world.now = datetime.fromisoformat(start)
    for _ in range(3 * 48):
        await world.advance({"schedule": "30 2 * * *", "timezone": "Europe/Berlin"}, minutes=30)
    assert [date[:5] for date in world.dates] == [date[:5] for date in expected]
    assert (world.dates[0], world.dates[2]) == (expected[0], expected[2])


@pytest.mark.parametrize(("catchup", "count"), [(False, 2), (True, 41)])
async def test_after_a_long_outage(world, catchup, count):
    spec = {"schedule": "@daily", "startDate": "2026-03-27", "catchup": catchup}
    await world.advance(spec)
    await world.restart()
    tick = await world.advance(spec, days=40)
    assert (len(world.dates), world.dates[-1], tick.due) == (count, "05-06T00:00", datetime(2026, 5, 7, tzinfo=UTC))


@pytest.mark.parametrize("seed", range(12))
async def test_each_tick_runs_exactly_once_whenever_the_controller_dies(world, seed):
    rng = random.Random(seed)
    spec = {"schedule": "@hourly", "startDate": "2026-03-27T12:00:00", "catchup": True}
    world.may_crash = lambda: rng.random() < 0.2
    for _ in range(20):
        try:
            await world.advance(spec | {"paused": rng.random() < 0.2}, minutes=rng.randrange(150))
        except Crash:
            await world.restart()
    world.may_crash = lambda: False
    await world.advance(spec | {"paused": False})
    start = datetime(2026, 3, 27, 12, tzinfo=UTC)
    hours = range((world.now - start) // timedelta(hours=1) + 1)
    assert world.dates == [f"{start + timedelta(hours=hour):%m-%dT%H:%M}" for hour in hours]


async def test_pruning_and_edits_repeat_no_tick(world):
    spec = {"schedule": "@daily", "startDate": "2026-03-25", "catchup": True}
    await world.advance(spec)
    for uid in list(world.catalog.history.runs):
        await world.catalog.history.archive(uid)
        world.catalog.history.forget(uid)
    world.orders.clear()
    await world.advance(spec | {"schedule": "0 0,6 * * *", "startDate": "2026-01-01"})
    assert world.dates == ["03-27T06:00"]


async def test_catching_up_keeps_within_max_active_runs(world):
    world.state = "running"
    spec = {"schedule": "@daily", "startDate": "2026-03-01", "catchup": True, "maxActiveRuns": 2}
    await world.advance(spec)
    assert world.dates == ["03-01T00:00", "03-02T00:00"]
    name = next(iter(world.orders))
    world.catalog.history.put(name, record(name, "2026-03-01T00:00:00Z"))
    await world.advance(spec)
    assert world.dates[2:] == ["03-03T00:00"]


async def test_a_dag_stays_paused_until_it_is_told_otherwise(world):
    spec = {"schedule": "@daily", "startDate": "2026-03-01", "startPaused": True}
    for _ in range(2):
        assert await world.advance(spec) is None
        await world.restart()
    await world.advance(spec | {"paused": False})
    await world.advance(spec, days=1)
    assert world.dates == ["03-27T00:00", "03-28T00:00"]


async def test_assets_start_one_run_once_the_condition_holds(world):
    spec = {"assets": {"all": ["a", {"any": ["b", "c"]}]}}
    world.catalog.assets.add({"asset": "b", "at": 0})
    await world.advance(spec)
    for name in ("a", "a", "unrelated"):
        world.catalog.assets.add({"asset": name, "at": 0})
        await world.advance(spec, seconds=1)
    await world.restart()
    assert not world.orders
    world.catalog.assets.add({"asset": "s3://c", "also": ["c"], "at": 0})
    for _ in range(2):
        await world.advance(spec, seconds=1)
    assert [order["events"] for order in world.orders.values()] == [[2, 3, 5]]


async def test_a_busy_asset_does_not_push_out_a_quiet_one(world):
    for name in ("quiet", *["busy"] * (KEPT_PER_ASSET + 5)):
        world.catalog.assets.add({"asset": name, "at": 0})
    await world.catalog.commit()
    await world.restart()
    assert [len(world.catalog.assets.after(0, name)) for name in ("quiet", "busy")] == [1, KEPT_PER_ASSET]


async def test_a_pruned_run_is_still_found_by_date_by_id_and_as_the_one_before(world):
    history = world.catalog.history
    for day, state in (("01", "success"), ("02", "failed"), ("03", "success")):
        history.put(day, record(day, f"2026-01-{day}T00:00:00Z", state), {"load": [state]})
    for uid in ("01", "02"):
        await history.archive(uid)
        history.forget(uid)
    await world.catalog.commit()
    await world.restart()
    history, third = world.catalog.history, date_key("2026-01-03T01:00:00+01:00")
    assert (await history.at("d", third)).outcome == {"load": ["success"]}
    assert (await history.at("d", date_key("2026-01-02T00:00:00Z"))).outcome == {"load": ["failed"]}
    assert (await history.named("d", "01")).outcome == {"load": ["success"]}
    assert (await history.before("d", third, lambda run: True)).record["name"] == "02"
    assert (await history.before("d", third, lambda run: run["state"] == "success")).record["name"] == "01"
    assert await history.at("d", date_key("2025-01-01T00:00:00Z")) is None


async def test_a_damaged_catalog_is_left_as_it_is(world):
    await world.advance({"schedule": "@once"})
    await world.background.drain()
    files = sorted((world.store.root / "namespaces/ns/catalog").iterdir())
    files[-1].write_bytes(b"torn")
    await world.restart()
    await world.catalog.commit()
    assert "damaged" in world.catalog.damage
    assert sorted(files[0].parent.iterdir()) == files


def test_retention_spares_applied_active_and_latest_runs():
    runs = {f"r{day}": record(f"r{day}", f"2026-01-0{day}T00:00:00Z") for day in range(1, 7)}
    runs["r1"]["prunable"] = runs["r2"]["prunable"] = False
    runs["r2"]["gone"] = True
    runs["r0"] = record("r0", "2025-01-01T00:00:00Z", "running")
    now = runs["r6"]["ended"] + 10
    assert expired(runs, count=2, age=1e9, now=now, keep_latest=True) == ["r2", "r3", "r4"]
    assert expired(runs, count=99, age=5, now=now, keep_latest=True) == ["r2", "r3", "r4", "r5"]
    assert expired(runs, count=99, age=5, now=now, keep_latest=False)[-1] == "r6"


async def test_an_asset_that_is_added_to_the_condition_counts_from_then_on_and_in_any_spelling(world):
    await world.advance({"assets": "a"})
    world.catalog.assets.add({"asset": "s3://shop/b", "at": 0})
    both = {"assets": {"any": ["a", "s3://shop/b/"]}}
    await world.advance(both, days=90)
    assert not world.orders
    world.catalog.assets.add(named({"asset": "b"}, {"b": "S3://shop/b"}) | {"at": 0})
    await world.advance(both)
    assert [order["events"] for order in world.orders.values()] == [[2]]


async def test_an_outage_across_the_end_date_keeps_the_last_tick(world):
    spec = {"schedule": "@daily", "startDate": "2026-03-27", "endDate": "2026-03-30T12:00"}
    await world.advance(spec)
    assert await world.advance(spec, days=9) is None
    assert world.dates == ["03-27T00:00", "03-30T00:00"]


@pytest.mark.parametrize("intervals", [False, True])
@pytest.mark.parametrize(("cron", "first"), [("0 6 * * *", "03-21T05:00"), ("0 */12 * * *", "03-20T11:00")])
async def test_resuming_after_a_day_neither_repeats_nor_misses_a_tick(world, cron, first, intervals):
    spec = {"schedule": cron, "timezone": "Europe/Paris", "resumeAfter": "2026-03-20", "dataIntervals": intervals}
    await world.advance(spec)
    assert world.dates[0] == first


async def test_the_past_of_a_period_is_in_step_with_its_ticks(world):
    spec = {"schedule": "1d", "startDate": "2026-01-01T06:00"}
    timetable, days = timetable_of(parse(Scheduling, spec)), [datetime(2026, 1, day, tzinfo=UTC) for day in (2, 4)]
    assert [tick.start.hour for tick in timetable.between(*days)] == [6, 6]
    await world.advance(spec)
    assert [tick.start.hour for tick in timetable.between(*days, last_tick(world.catalog.dags["d"]))] == [12, 12]


def test_a_failed_run_is_kept_while_a_later_one_may_wait_for_it():
    states = ("failed", "failed", "running", "success", "success")
    runs = {str(n): record(str(n), f"2026-01-0{n}T00:00:00+00:00", state) for n, state in enumerate(states, 1)}
    assert expired(runs, count=1, age=1e12, now=0, keep_latest=True) == ["1", "4"]


async def test_the_events_of_one_run_fit_an_annotation(world):
    names = [f"a{number}" for number in range(30)]
    world.catalog.assets.last = 10**8
    await world.advance({"assets": {"any": names}})
    for name in names * KEPT_PER_ASSET:
        world.catalog.assets.add({"asset": name, "at": 0})
    await world.advance({"assets": {"any": names}}, seconds=1)
    (order,) = world.orders.values()
    assert order["events"][-1] == world.catalog.assets.last
    assert len(json.dumps(order["events"])) < 250 * 1024
