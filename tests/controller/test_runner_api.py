"""User code runs beside a runner, so the controller must hold up whatever it is sent."""

import asyncio
import contextlib
import gzip
import hashlib
import json
from collections import Counter
from pathlib import Path

import aiohttp
import pytest

from kubedag.wire import MAX_REQUEST
from kubedag_controller.local.launcher import LocalLauncher
from kubedag_controller.local.session import running
from kubedag_controller.resources.action import Clear
from kubedag_controller.runs.reader import RunReader
from kubedag_controller.runs.run import Run
from kubedag_controller.store.folder import FolderStore
from tests.controller.simulation import new_run, through_json
from tests.controller.test_pod_faults import change
from tests.fuzzing import mutated, rounds

DATA = b"value"
MD5 = hashlib.md5(DATA).hexdigest()
DATE = "2026-01-02T00:00:00+00:00"
KEY = "ab" * 32
RUN = "namespaces/ns/runs/uid/"
ELSEWHERE = [
    *(
        f"attempts/{folder}/xcom/v.{MD5}"
        for folder in ("999-list", "1-list/../../../other/attempts/1-a", "9" * 300 + "-")
    ),
    "journal/0000000001-0000000000.snapshot.json.gz",
    f"/{RUN}attempts/1-list/xcom/v.{MD5}",
    "attempts/1-list/xcom/..",
]
OUTCOMES = ["success", "skipped", "failed", "aborted", "waiting", "interrupted"]
TASKS = ["list", "each", "measured", "sum"]


class WatchedStore(FolderStore):
    """Notes each key that is read or signed."""

    def __init__(self, root):
        super().__init__(root)
        self.uses = []

    async def get(self, key, *span):
        self.uses.append(("GET", key))
        return await super().get(key, *span)

    async def url(self, method, key, *md5):
        self.uses.append((method, key))
        return await super().url(method, key, *md5)


class Puppets(LocalLauncher):
    """Workers that do nothing, so that a test can speak for them."""

    def __init__(self, conductor, url, session):
        super().__init__(conductor, url)
        self.conductor, self.session = conductor, session
        self._started = asyncio.Queue()

    async def remove(self, worker):
        pass

    async def launch(self, worker, instance):
        self._workers[worker.name] = worker
        self._started.put_nowait(worker)

    async def _serve(self, worker, token):
        raise AssertionError

    async def next(self):
        """A new worker that has taken its attempt."""
        while True:
            worker = await asyncio.wait_for(self._started.get(), 10)
            if worker.slot:
                await self.call(worker, "exchange", {})
                return worker

    async def call(self, worker, name, body, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers |= {"Authorization": f"Bearer {worker.name}"}
        async with self.session.post(f"{self._url}/runner/v1/{name}", data=data, headers=headers) as reply:
            return reply.status, await reply.read()

    async def report(self, worker, attempt, **result):
        return (await self.call(worker, "exchange", {"attempt": attempt, "result": result}))[0]


@contextlib.asynccontextmanager
async def controller(folder):
    options = {"retries": 2, "retryDelay": 0, "callbacks": ["failure", "retry"]}
    run = new_run(
        {"id": "list", "cache": 60, "outlets": ["orders"], **options},
        {"id": "each", "expand": {"x": {"fromTask": "list"}}, **options},
        {"id": "measured", "expand": {"x": {"fromTask": "list", "flatten": True}}},
        {"id": "sum", "after": ["each"], "triggerRule": "all_done"},
        callbacks=["success", "failure"],
    )
    store, made = WatchedStore(folder), []
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True)) as session:

        def launcher(conductor, url):
            made.append(Puppets(conductor, url, session))
            return made[0]

        async with running(run, store, launcher, max_workers=1):
            yield made[0], store


def requests(worker):
    """A good one of each kind."""
    own = f"{worker.folder}xcom/v.{MD5}"
    runs = {"dag_id": "dag", "dates": [DATE], "run_ids": ["run"], "tasks": ["sum"]}
    large = {"format": "list/1", "object": own, "size": 5, "items": 2}
    results = [
        {"outcome": "success", "xcom": {"return_value": large | {"parts": {"[0]": large}}}, "lengths": {"[]": 2}},
        {"outcome": "success", "xcom": {"k": {"format": "json/1", "text": "1", "backend": "b"}}, "cache_key": KEY},
        {
            "outcome": "success",
            "size": 2,
            "skip": ["sum"],
            "updates": [{"asset": "a", "also": ["b"], "extra": {"k": 1}}],
        },
        {"outcome": "waiting", "launch": {"object": own, "skip_on": [3], "logs": True, "then": ["success"]}},
        {"outcome": "failed", "died": True, "error": "e", "traceback": "t", "label": "l", "log": "l", "log_chunks": 1},
        {"outcome": "waiting", "until": 1, "memo": [1], "awaits": runs | {"allowed": ["success"], "decisive": []}},
    ]
    return [
        *(("exchange", {"attempt": worker.attempt.id, "result": each, "need_run": True}) for each in results),
        ("values", {"task": "list", "index": [0], "key": "return_value", "offset": 0, "limit": 2, "item": ["[]", 1]}),
        ("states", {"task": "each"}),
        ("read", {"object": own, "offset": 0, "size": 5}),
        ("sign", {"method": "PUT", "object": own, "md5": MD5}),
        ("sign", {"method": "GET", "object": own}),
        ("look", runs),
        ("previous", {"successful": True}),
        ("events", {"asset": "orders"}),
        ("trigger", {"dag_id": "dag", "run_id": "r", "conf": {"k": 1}, "logical_date": DATE, "reset": True}),
        ("recall", {"key": KEY}),
        ("bundle", {}),
        ("variables", {"name": "AIRFLOW_VAR_A"}),
        ("write-variable", {"attempt": worker.attempt.id, "name": "AIRFLOW_VAR_A", "text": "a", "replace": True}),
    ]


async def check_journal(live, store):
    await live.journal.commit()
    run = await Run.load(store, "ns", "uid")
    assert json.dumps(run.snapshot()) == json.dumps(through_json(live.run.snapshot()))
    reader = RunReader(run, store)
    for each in await reader.instances(0, 100, callbacks=True):
        async for _ in reader.log(each["task"], each["index"], callback=each["callback"]):
            pass
        for stored in each["xcom"].values():
            assert "object" not in stored or stored["object"].startswith(f"attempts/{each['attempts'][-1]['id']}-")
    return live.status(), Run.replay(through_json(run.snapshot()), [])


async def test_no_request_breaks_the_controller_or_the_journal_or_reaches_too_far(tmp_path):
    answers = Counter()
    for number, rng in enumerate(rounds(16)):
        async with controller(tmp_path / str(number)) as (puppets, store):
            worker = await puppets.next()
            live = worker.live
            for _ in range(60):
                if worker.slot is None:
                    if not live.workers:
                        break
                    worker = await puppets.next()
                folder = RUN + worker.folder
                (path := store.root / folder / f"xcom/v.{MD5}").parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(DATA)
                name, body = rng.choice(requests(worker))
                body = mutated(body, rng, [*ELSEWHERE, *OUTCOMES, *TASKS])
                store.uses.clear()
                status, reply = await puppets.call(worker, name, body)
                answers[status] += 1
                assert status < 500, (name, body, reply)
                for method, key in store.uses:
                    allowed = (folder,) if method == "PUT" else (f"{RUN}attempts/", "namespaces/ns/cache/")
                    assert key.startswith(allowed) and ".." not in Path(key).parts, (name, body)
            await check_journal(live, store)
    assert answers[200] > answers.total() / 10 and answers[400] > answers.total() / 10 and answers[403]


def nested(depth):
    return b'{"attempt": 1, "result": {"outcome": "waiting", "memo": %b}}' % (b"[" * depth + b"]" * depth)


async def test_a_body_that_cannot_be_taken_is_refused_with_the_cause(tmp_path):
    many = {"dag_id": "dag", "dates": [DATE] * 10_000, "tasks": ["sum"] * 1000}
    async with controller(tmp_path) as (puppets, store):
        worker = await puppets.next()
        for name, body, headers, expected, words in [
            ("exchange", b"", {}, 400, "not JSON"),
            ("exchange", b"\xff{}", {}, 400, "not JSON"),
            ("exchange", b"9" * 5000, {}, 400, "not JSON"),
            ("exchange", b"{", {"Content-Type": "application/json; charset=none"}, 400, "not JSON"),
            ("exchange", b"{}" * 20, {"Content-Encoding": "gzip"}, 400, ""),
            *(("exchange", nested(depth), {}, 400, "deep") for depth in (200, 900, 950, 100_000)),
            ("exchange", b" " * (MAX_REQUEST + 1), {}, 413, "16 MiB"),
            ("exchange", gzip.compress(b" " * (MAX_REQUEST + 1)), {"Content-Encoding": "gzip"}, 413, "16 MiB"),
            ("look", many, {}, 400, "100,000"),
            ("nothing", {}, {}, 404, ""),
        ]:
            status, reply = await puppets.call(worker, name, body, **headers)
            assert (status, words in reply.decode()) == (expected, True), reply
        assert await puppets.report(worker, 1, outcome="failed", log="\ud800") == 400
        assert (await puppets.call(worker, "exchange", nested(100)))[0] == 200
        await check_journal(worker.live, store)


async def test_a_result_that_crosses_a_clear_is_refused_but_its_log_is_kept(tmp_path):
    async with controller(tmp_path) as (puppets, store):
        worker = await puppets.next()
        folder = f"{RUN}{worker.folder}log/"
        change(puppets.conductor, worker.live, Clear, task="list")
        assert await puppets.report(worker, 1, outcome="success", log="done\n", log_chunks=0) == 410
        assert [await store.get(key) for key in await store.keys(folder)] == [b"done\n"]
        assert (await puppets.next()).node.id == "list"


@pytest.mark.parametrize("ending", ["given up", "succeeded"])
async def test_an_attempt_that_is_over_can_neither_publish_a_result_nor_alter_one(tmp_path, ending):
    async with controller(tmp_path) as (puppets, store):

        async def sign(name, md5):
            status, reply = await puppets.call(worker, "sign", {"method": "PUT", "object": name, "md5": md5})
            return json.loads(reply)["url"] if status == 200 else status

        async def put(url, data):
            async with puppets.session.put(url, data=data) as reply:
                return reply.status

        worker, other_md5 = await puppets.next(), hashlib.md5(b"other").hexdigest()
        url = await sign(name := f"{worker.folder}xcom/v.{MD5}", MD5)
        assert (await put(url, DATA), await sign(name, other_md5)) == (200, 400)
        value = {"return_value": {"format": "bytes/1", "object": name, "size": len(DATA)}}
        log = {"return_value": value["return_value"] | {"object": f"{worker.folder}log/00000000"}}
        assert await puppets.report(worker, 1, outcome="success", xcom=log) == 403
        if ending == "succeeded":
            assert await puppets.report(worker, 1, outcome="success", xcom=value) == 200
        else:
            puppets.conductor.lost(worker, {"outcome": "interrupted"})
            await puppets.next()
        before = json.dumps(worker.live.run.snapshot())

        for attempt in (1, 2):
            assert await puppets.report(worker, attempt, outcome="success", cache_key=KEY) == 410
        assert (await puppets.call(worker, "trigger", {"dag_id": "dag", "run_id": "r", "conf": {}}))[0] == 410
        assert await sign(name, MD5) == 403
        assert [await put(each, b"other") for each in (url, url.replace(f"={MD5}", f"={other_md5}"))] == [400, 403]
        assert await store.get(RUN + name) == DATA
        assert json.dumps(worker.live.run.snapshot()) == before
        assert not await store.keys("namespaces/ns/cache/")
