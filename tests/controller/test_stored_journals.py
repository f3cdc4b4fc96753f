"""Journals of every format must always open, and no other content may do worse than count as damage.

The samples under stored/ are never rewritten.
"""

import contextlib
import gzip
import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from kubedag_controller.background import Background
from kubedag_controller.catalog.catalog import Catalogs
from kubedag_controller.catalog.retention import expired
from kubedag_controller.cluster.dagruns import DagRuns
from kubedag_controller.engine.facts import Ended, Started, Woke
from kubedag_controller.engine.instance import State
from kubedag_controller.runs.reader import RunReader
from kubedag_controller.runs.run import Run
from kubedag_controller.runs.summary import summarize
from kubedag_controller.store import NotFound, journal
from tests.controller.simulation import listing, through_json
from tests.controller.test_catalog import World
from tests.fuzzing import mutated, rounds

STORED = Path(__file__).with_name("stored")
DAY_1, DAY_2 = "2026-01-01T00:00:00+00:00", "2026-01-02T00:00:00+00:00"
DAILY = {"schedule": "@daily", "startDate": "2026-01-01", "catchup": True}


class Copy(dict):
    """The stored objects of one format, as a store in memory."""

    def __init__(self, version):
        root = STORED / str(version)
        self.update({str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()})

    async def get(self, key):
        if key not in self:
            raise NotFound(key)
        return self[key]

    async def keys(self, folder):
        return sorted(key for key in self if key.startswith(folder))

    async def put(self, key, data):
        self[key] = data

    async def delete(self, keys):
        pass

    @contextlib.contextmanager
    def altered(self, rng, *folders):
        """One object has other content during the block, under a valid checksum."""
        before = dict(self.items())
        key = rng.choice(sorted(key for key in self if any(folder in key for folder in folders)))
        unpack, pack = (gzip.decompress, gzip.compress) if key.endswith(".gz") else (bytes, bytes)
        text = json.dumps(mutated(json.loads(unpack(self[key])), rng, [*map(str, State)]))
        self[key] = pack(text.encode())
        try:
            yield
        except BaseException as error:
            error.add_note(f"{key}: {text}")
            raise
        self.clear()
        self.update(before)


@contextlib.asynccontextmanager
async def opened(store):
    world = World(STORED, "2026-01-04T12:00:00+00:00")
    world.epoch, world.store = 9, store
    world.catalog = await Catalogs(store, world, background := Background()).of("ns")
    yield world
    await background.drain()


def test_every_format_has_its_samples():
    assert sorted(int(path.name) for path in STORED.iterdir()) == [*range(1, journal.FORMAT + 1)]


async def test_a_run_of_format_1():
    store = Copy(1)
    run = await Run.load(store, "ns", "uid")
    reader = RunReader(run, store)
    instances = await reader.instances(0, 10)
    assert [(each["task"], each["index"], each["state"], each["tries"]) for each in instances] == [
        ("list", [], "success", 1),
        ("each", [0], "success", 1),
        ("each", [1], "running", 2),
        ("each", [2], "queued", 0),
        ("sum", [], "pending", 0),
    ]
    assert instances[0]["xcom"] == {"return_value": {"format": "json/1", "text": "[1,2,3]"}}
    assert [chunk async for chunk in reader.log("list", [])] == [b"listed\n"]
    assert run.header.conf == {"who": "ada"}


async def test_a_run_of_format_1_with_a_repair_waits_and_every_kind_of_fact():
    run = await Run.load(Copy(1), "ns", "busy")
    engine = run.engine
    assert {each.title: each.state for each in (*engine.table, *engine.callbacks) if each.state != "queued"} == {
        "list": "success",
        "branch": "success",
        "each[1]": "success",
        "unchosen": "skipped",
        "sum": "pending",
    }
    assert [each.title for each in engine.callbacks] == ["the retry callback of each[0]"]
    assert engine.find("sensor", (), 0).result["memo"] == {"pokes": 1}
    assert (list(engine.earlier), len(engine.outbox), run.changes) == ([("each", (3,))], 2, {"action": "cleared"})
    assert run.info["events"][0]["extra"] == {"rows": 3}


async def test_a_catalog_of_format_1():
    async with opened(Copy(1)) as world:
        catalog = world.catalog
        assert catalog.damage is None
        for date in (DAY_1, DAY_2):
            assert (await catalog.history.at("d", date)).outcome == {"load": ["skipped", "success"]}
        assert (await catalog.history.named("d", "d-20260101-000000")).record["logical_date"] == DAY_1
        assert (catalog.assets.after(0, "s3://orders"), catalog.assets.after(0, "orders")) == ([1, 2], [1])
        assert catalog.dags["listener"]["paused"] and catalog.emitted["action"]
        await world.advance(DAILY)
        assert world.dates == ["01-03T00:00", "01-04T00:00"]


async def carry_on(run, store):
    """All that a controller does with a run, to its end."""
    engine, now = run.engine, 5000.0
    for _ in range(100):
        summarize(engine)
        queued = [each for each in (*engine.table, *engine.callbacks) if each.state is State.QUEUED]
        for instance in queued:
            engine.apply(Started(now, *instance.key, "worker"))
        for attempt in list(engine.running):
            engine.apply(Ended(now, attempt, {"outcome": "success", **listing(2)}))
        if not queued and engine.wake_at is None:
            break
        engine.apply(Woke(max(now, engine.wake_at or 0)))
    json.dumps([run.info, await RunReader(run, store).instances(0, 100, callbacks=True)])
    Run.replay(through_json(run.snapshot()), [])


async def test_a_catalog_learns_of_a_run_that_ended_while_it_could_not_be_read():
    store, ended = Copy(journal.FORMAT), []
    await carry_on(run := await Run.load(store, "ns", "busy"), store)
    store["namespaces/ns/runs/busy/journal/0000000003-0000000000.snapshot.json.gz"] = journal._encode(run.snapshot())
    bodies = {"busy": "Succeeded", "uid": "Running"}
    bodies = {uid: {"metadata": {"uid": uid}, "status": {"phase": phase}} for uid, phase in bodies.items()}

    async def find(url):
        return bodies[url.rpartition("/")[2]]

    async with opened(store) as world:
        history, before = world.catalog.history, len(world.catalog.assets.after(0, "s3://orders"))
        row = {"dag": "e", "run_id": "r", "run_type": "manual", "logical_date": DAY_1, "created": 0.0, "prunable": True}
        kube, conductor = SimpleNamespace(find=find), SimpleNamespace(store=store)
        runs = DagRuns(SimpleNamespace(kube=kube, conductor=conductor, on_end=lambda *dag: ended.append(dag)), [])
        for uid in bodies:
            history.put(uid, row | {"name": uid, "state": "queued"})
        for uid in [*bodies] * 2:
            await runs._catch_up(world.catalog, uid)
        assert ([history.runs[uid]["state"] for uid in bodies], ended) == (["success", "queued"], [("ns", "e")])
        assert len(world.catalog.assets.after(0, "s3://orders")) > before


async def test_any_run_journal_is_damaged_or_can_be_carried_on():
    store, damaged = Copy(journal.FORMAT), []
    for rng in rounds(700):
        uid = rng.choice(["uid", "busy", "busy"])
        with store.altered(rng, f"/runs/{uid}/"):
            try:
                run = await Run.load(store, "ns", uid)
            except journal.Damaged:
                run = None
            damaged.append(run is None)
            if run:
                await carry_on(run, store)
    assert 0.3 < sum(damaged) / len(damaged) < 0.9


async def test_any_catalog_is_damaged_or_can_be_used():
    store, damaged = Copy(journal.FORMAT), []
    for rng in rounds(500):
        with store.altered(rng, "/catalog/", "/history/"):
            async with opened(store) as world:
                catalog, history = world.catalog, world.catalog.history
                damaged.append(catalog.damage is not None)
                # Their callers put these two into a condition.
                with contextlib.suppress(journal.Damaged, OverflowError):
                    catalog.require_intact()
                    await history.at("d", DAY_1), await history.named("d", "d-20260101-000000")
                    await history.before("d", DAY_2, lambda record: record["state"] == "success")
                    catalog.assets.add({"asset": "orders", "at": 0})
                    await world.advance(DAILY | {"catchup": False})
                    for dag in history.dags:
                        for uid in expired(history.of(dag), count=1, age=1, now=2e9, keep_latest=True):
                            await history.archive(uid)
                            history.forget(uid)
    assert 0.3 < sum(damaged) / len(damaged) < 0.9


@pytest.mark.parametrize("content", [b"[" * 100_000, b"9" * 5000, b"\xff", b'{"format": 1, "content": 7}'])
async def test_what_is_no_json_of_records_is_damage(content):
    store = Copy(1)
    store[(await store.keys("namespaces/ns/runs/uid/"))[-1]] = gzip.compress(content)
    with pytest.raises(journal.Damaged):
        await Run.load(store, "ns", "uid")
