import asyncio
import gzip
import json
import random

import pytest

from kubedag_controller.background import Background
from kubedag_controller.store import Unavailable, journal
from kubedag_controller.store.folder import FolderStore


class Term:
    def __init__(self, epoch):
        self.epoch = epoch
        self.valid = asyncio.Event()
        self.valid.set()

    async def confirm(self):
        await self.valid.wait()


class FaultyStore(FolderStore):
    """A real folder whose writes can be held up, or can land and still be reported as failed."""

    def __init__(self, root):
        super().__init__(root)
        self.open = asyncio.Event()
        self.open.set()
        self.failures = 0
        self.writes = []

    async def put(self, key, data):
        self.writes.append((key, data))
        await self.open.wait()
        await super().put(key, data)
        if self.failures:
            self.failures -= 1
            raise Unavailable("the reply was lost")


class Writer:
    """Its state is the list of everything appended."""

    @classmethod
    async def open(cls, store, epoch, background):
        writer, history = cls(), await journal.read(store, "j/")
        writer.items = [*history.snapshot, *history.records] if history else []
        writer.term = Term(epoch)
        options = {"snapshot": lambda: list(writer.items), "existing": history.keys if history else []}
        writer.journal = journal.Journal(store, "j/", term=writer.term, background=background, **options)
        await writer.journal.commit()
        return writer

    def append(self, *items):
        for item in items:
            self.items.append(item)
            self.journal.append(item)

    async def write(self, *items):
        self.append(*items)
        await self.journal.commit()


@pytest.fixture
async def background():
    work = Background()
    yield work
    await work.cancel()


@pytest.fixture
def store(tmp_path):
    return FaultyStore(tmp_path)


async def stored(store):
    history = await journal.read(store, "j/")
    return [*history.snapshot, *history.records]


async def test_records_that_arrive_during_a_write_share_the_next(store, background):
    writer = await Writer.open(store, 1, background)
    store.open.clear()
    for item in range(50):
        writer.append(item)
        await asyncio.sleep(0)
    store.open.set()
    await writer.journal.commit()
    assert await stored(store) == list(range(50))
    assert len(store.writes) == 3


async def test_a_write_is_repeated_with_the_same_bytes(store, background):
    writer = await Writer.open(store, 1, background)
    store.failures = 2
    await writer.write("a")
    assert store.writes[1] == store.writes[2] == store.writes[3]
    assert await stored(store) == ["a"]


async def test_snapshots_keep_the_history_short(store, background, monkeypatch):
    monkeypatch.setattr(journal, "BATCHES_PER_SNAPSHOT", 5)
    writer = await Writer.open(store, 1, background)
    for item in range(40):
        await writer.write(item)
    await background.drain()
    assert await stored(store) == list(range(40))
    assert len(await store.keys("j/")) <= 6


@pytest.mark.parametrize("length", [0, 1, 500, 501, 1000, 1234])
async def test_a_snapshot_of_any_shape_reads_back_as_json_would_give_it(store, background, length):
    rows = [[number, {"text": '\udcff"é'}] for number in range(length)]
    state = {"empty": {}, "numbered": {1: rows}, "state": {'"rows"': rows, "deeper": {"rows": rows}}}
    options = {"term": Term(1), "background": background, "snapshot": lambda: state, "existing": []}
    await journal.Journal(store, "j/", **options).commit()
    assert (await journal.read(store, "j/")).snapshot == json.loads(json.dumps(state))


@pytest.mark.parametrize("as_snapshot", [False, True])
async def test_an_old_leaders_late_write_is_neither_acknowledged_nor_read(tmp_path, background, as_snapshot):
    slow, fast = FaultyStore(tmp_path), FaultyStore(tmp_path)
    old = await Writer.open(slow, 1, background)
    await old.write("acknowledged")
    slow.open.clear()
    old.append("late")
    if as_snapshot:
        old.journal.checkpoint()
    acknowledgement = asyncio.create_task(old.journal.commit())
    await asyncio.sleep(0.05)
    old.term.valid.clear()

    new = await Writer.open(fast, 2, background)
    await new.write("next")
    slow.open.set()
    await asyncio.sleep(0.05)

    assert not acknowledgement.done()
    assert await stored(fast) == ["acknowledged", "next"]
    acknowledgement.cancel()


async def test_opening_again_in_one_term_overwrites_nothing(store, background):
    for item in "abc":
        await (await Writer.open(store, 1, background)).write(item)
    assert await stored(store) == ["a", "b", "c"]
    assert len({key for key, _ in store.writes}) == len(store.writes)


@pytest.fixture
async def objects(store, background):
    writer = await Writer.open(store, 1, background)
    for item in "abc":
        await writer.write(item * 50)
    return [store.root / key for key in await store.keys("j/")]


@pytest.mark.parametrize("missing", [0, 1, 2])
async def test_a_gap_is_damage(store, objects, missing):
    objects[missing].unlink()
    with pytest.raises(journal.Damaged, match="missing"):
        await stored(store)


async def test_any_change_to_an_object_is_noticed_or_harmless(store, objects):
    rng, whole = random.Random(1), await stored(store)
    noticed = 0
    for _ in range(300):
        path = rng.choice(objects)
        good = path.read_bytes()
        at = rng.randrange(len(good))
        path.write_bytes(rng.choice([good[:at], good[:at] + bytes([good[at] ^ rng.randint(1, 255)]) + good[at + 1 :]]))
        try:
            assert await stored(store) == whole
        except journal.Damaged as error:
            assert path.name in str(error)
            noticed += 1
        path.write_bytes(good)
    assert noticed > 250


async def test_a_newer_format_is_refused_by_name(store, objects):
    objects[1].write_bytes(gzip.compress(json.dumps({"format": 2, "content": []}).encode()))
    with pytest.raises(journal.Damaged, match="format 2, which only a newer kubedag"):
        await stored(store)
