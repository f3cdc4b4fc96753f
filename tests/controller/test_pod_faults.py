"""Faults that the test cluster cannot cause, or not at a chosen moment. The API server is a stand-in."""

import asyncio
import json
import random
import time
from functools import partial
from types import SimpleNamespace

import pytest

from kubedag.wire import LOG_HEADING
from kubedag_controller.background import Background
from kubedag_controller.cluster import pod_status, pods
from kubedag_controller.cluster.api import Listing, Refused
from kubedag_controller.cluster.container_manifest import container_manifest, order_from_spec
from kubedag_controller.cluster.log_tail import GAP, store_tail, unstored
from kubedag_controller.cluster.pod_manifest import pod_manifest
from kubedag_controller.engine.crowding import FULL_SECONDS
from kubedag_controller.engine.dispatcher import Dispatcher
from kubedag_controller.engine.instance import State
from kubedag_controller.engine.launching import launch_of, shape_of
from kubedag_controller.resources.action import Cancel, Clear, Retry
from kubedag_controller.resources.problems import Invalid, parse
from kubedag_controller.runs import changes
from kubedag_controller.runs.conductor import Conductor
from kubedag_controller.runs.reader import RunReader
from kubedag_controller.runs.run import Run
from kubedag_controller.store.folder import FolderStore
from tests.controller.simulation import Simulation, new_run
from tests.controller.test_dispatcher import submit, titles, wide
from tests.controller.test_pods import CONFIG

NOW = "2026-01-02T00:00:00Z"
RUNNING = {"containerStatuses": [{"name": "task", "state": {"running": {"startedAt": NOW}}}]}
CONTAINER = {"container": {"image": "i"}}


async def confirm():
    pass


TERM = SimpleNamespace(epoch=1, confirm=confirm)


class Api:
    """A deleted Pod stays until the test says that it has gone."""

    def __init__(self):
        self.pods, self.deleted, self.refusals = [], [], []

    async def call(self, method, url, body=None, **_):
        if self.refusals:
            raise self.refusals.pop(0)
        self.pods.append(body)

    async def fetch(self, method, url, **_):
        self.deleted.append(url.rpartition("/")[2])

    def open(self, *_, **__):
        raise Refused(404, b"no log")

    async def everywhere(self, *_, **__):
        return Listing(self.pods, set())


async def until(holds):
    async with asyncio.timeout(30):
        while not holds():
            await asyncio.sleep(0.005)


@pytest.fixture
async def lead(tmp_path):
    """Gives a new leader each time, with a pool `p` of one slot."""
    api, backgrounds = Api(), []

    def lead():
        backgrounds.append(background := Background())
        term, dispatcher = SimpleNamespace(epoch=len(backgrounds), confirm=confirm), Dispatcher(max_workers=9)
        conductor = Conductor(store=FolderStore(tmp_path), term=term, background=background, dispatcher=dispatcher)
        conductor.launcher = pods.PodLauncher(api, CONFIG, conductor, background)
        conductor.resize_pool("ns", "p", 1)
        return conductor

    lead.api, lead.backgrounds = api, backgrounds
    yield lead
    for background in backgrounds:
        await background.cancel()
        assert not background._failure.done(), background._failure.result()


async def running(lead, conductor, task):
    live = conductor.open(new_run({"id": "a", **task}, code=None))
    await until(lambda: lead.api.pods)
    (worker,) = live.workers.values()
    conductor.launcher.observe(lead.api.pods[0] | {"status": RUNNING}, False)
    if not worker.launch:
        await conductor.exchange(worker, None, leaving=False)
    await until(lambda: live.engine.running)
    return live, worker


def change(conductor, live, kind, **fields):
    changes.apply(live.run, kind.__name__, parse(kind, {"run": "run", **fields}), time.time())
    if not live.over.is_set():
        conductor.repaired(live)


@pytest.mark.parametrize("task", [{"bash": "true"}, {"bash": "true", "reusePods": True}, CONTAINER])
@pytest.mark.parametrize("how", ["clear", "cancel and retry", "clear and a new leader"])
async def test_a_stopped_attempt_keeps_its_instance_and_its_pool_until_it_has_ended(lead, task, how):
    conductor, api = lead(), lead.api
    live, worker = await running(lead, conductor, task | {"pool": "p"})
    if how == "cancel and retry":
        change(conductor, live, Cancel)
        await until(lambda: not conductor.runs)
        assert conductor.pool_use("ns", "p")[0] == 1
        change(conductor, live, Retry)
        conductor.give_turn(live := conductor.open(live.run))
    else:
        change(conductor, live, Clear, task="a")
    await until(lambda: api.deleted)
    if "leader" in how:
        await lead.backgrounds[0].cancel()
        conductor = lead()
        survivors = (await conductor.launcher.survivors())["uid"]
        live = conductor.open(await Run.load(conductor.store, "ns", "uid"), survivors)
        conductor.launcher.adopt(live, survivors)
    conductor.resize_pool("ns", "p", 2)
    assert (live.workers, conductor.pool_use("ns", "p")[0]) == ({}, 1)
    assert live.main_wait() == f"a waits for its last attempt to stop, in {worker.name}"
    conductor.launcher.observe(api.pods[0], True)
    await until(lambda: len(api.pods) == 2)
    assert (live.stopping, conductor.pool_use("ns", "p")[0]) == ([], 1)


async def test_a_result_that_crosses_a_clear_is_void_but_its_log_is_kept(lead):
    conductor = lead()
    live, worker = await running(lead, conductor, {"bash": "true"})
    change(conductor, live, Clear, task="a")
    reader = RunReader(live.run, conductor.store, is_stopping=partial(conductor.is_stopping, "uid"))
    read = partial(reader.log_page, "a", [], callback=0, attempt=1, offset=0)
    worker.stopped.ended -= 60
    assert await read() == (b"", 0, False)
    await conductor.exchange(worker, (1, {"outcome": "success", "log": "done\n", "log_chunks": 0}), leaving=True)
    assert (next(iter(live.engine.table)).state, len(live.workers)) == (State.QUEUED, 1)
    assert await read() == (b"done\n", 1, True)


@pytest.mark.parametrize("task", [{"bash": "true"}, CONTAINER])
@pytest.mark.parametrize(
    ("budget", "cleared", "state"), [(1, False, "queued"), (0, False, "failed"), (0, True, "queued")]
)
async def test_a_pod_whose_node_never_confirms_its_deletion_is_given_up(lead, task, budget, cleared, state):
    conductor = lead()
    live, worker = await running(lead, conductor, task | {"disruptionRetries": budget})
    if cleared:
        change(conductor, live, Clear, task="a")
    pod = lead.api.pods[0] | {"status": RUNNING}
    conductor.launcher.observe(pod | {"metadata": pod["metadata"] | {"deletionTimestamp": NOW}}, False)
    conductor.launcher.expire()
    assert next(iter(live.engine.table)).state == state
    assert (worker.is_awaited, len(live.workers)) == (False, state == "queued")


@pytest.mark.parametrize("task", [{"bash": "true"}, CONTAINER])
async def test_a_pod_that_is_given_up_during_its_creation_is_deleted_after_that(lead, task):
    conductor, api, asked, answer = lead(), lead.api, asyncio.Event(), asyncio.Event()

    async def create(*_, **__):
        asked.set()
        await answer.wait()

    api.call = create
    live = conductor.open(new_run({"id": "a", **task}, code=None))
    await asked.wait()
    (worker,) = live.workers.values()
    change(conductor, live, Cancel)
    await until(lambda: not conductor.runs)
    assert api.deleted == []
    answer.set()
    await until(lambda: api.deleted)
    assert api.deleted == [worker.name]


async def test_a_quota_and_its_conflicts_use_no_try(lead):
    reasons = [("Conflict", "the object has been modified"), ("Forbidden", "status unknown for quota: q")]
    lead.api.refusals = [Refused(409, json.dumps({"reason": a, "message": b}).encode()) for a, b in reasons]
    live, _ = await running(lead, lead(), {"bash": "true", "disruptionRetries": 0})
    assert (lead.api.refusals, live.engine.attempts_made) == ([], 1)


async def test_a_pod_without_a_node_fails_its_try_only_after_the_longer_grace(lead, monkeypatch):
    conductor = lead()
    live = conductor.open(new_run({"id": "a"}))
    await until(lambda: lead.api.pods)
    status = {"conditions": [{"type": "PodScheduled", "status": "False", "message": "Insufficient cpu"}]}
    conductor.launcher.observe(lead.api.pods[0] | {"status": status}, False)
    for seconds, success in ((CONFIG.start_grace.broken + 1, None), (CONFIG.start_grace.pending + 1, False)):
        monkeypatch.setattr(pods, "time", SimpleNamespace(time=lambda seconds=seconds: time.time() + seconds))
        conductor.launcher.expire()
        assert live.engine.success is success
    assert live.engine.failures[0].error == "its Pod did not start within 1800 s: Insufficient cpu"


def test_a_volume_that_was_missing_is_no_obstacle_once_the_image_is_being_pulled():
    missing = {"type": "Warning", "reason": "FailedMount", "message": 'secret "s" not found', "lastTimestamp": NOW}
    pulling = {"type": "Normal", "reason": "Pulling", "lastTimestamp": NOW}
    assert pod_status.told_obstacle([missing, pulling | {"reason": "Scheduled"}]).is_broken
    assert not pod_status.told_obstacle([missing | {"message": "timed out"}]).is_broken
    assert pod_status.told_obstacle([missing, pulling]).message is None


def test_workers_that_wait_for_a_quota_give_their_places_to_other_namespaces():
    dispatcher = Dispatcher(max_workers=2)
    submit(dispatcher, wide("full", 9), namespace="full")
    first, second = dispatcher.plan(0).launch
    submit(dispatcher, wide("free", 9), namespace="free")
    assert dispatcher.plan(0).launch == []
    for slot in (first, second):
        dispatcher.crowding.shut_out(slot, 1, "quota")
    plan = dispatcher.plan(1)
    assert (plan.evict, titles(plan.launch)) == ([second, first], ["free[0]", "free[1]"])
    # When both are full, they do not take the places from each other without pause.
    dispatcher.crowding.shut_out(plan.launch[0], 2, "quota")
    paused = dispatcher.plan(2)
    assert (paused.launch, paused.undecided) == ([], True)
    assert titles(dispatcher.plan(1 + FULL_SECONDS).launch) == ["full[0]"]


@pytest.mark.parametrize("task", [{"bash": "true", "reusePods": True}, CONTAINER])
def test_each_retry_gets_more_memory_up_to_the_ceiling(task):
    options = {"retries": 9, "retryDelay": 0, "retryMemory": {"max": "1G", "factor": 3}}
    run = Simulation({"id": "a", "resources": {"limits": {"memory": "0.25Gi"}}, **task}, defaults=options, code=None)
    (instance,), sizes, shapes = run.engine.table, [], set()
    for outcome in ("interrupted", "failed", "failed", "failed"):
        if launch := launch_of(instance):
            order = order_from_spec(instance.node.spec)
            pod = container_manifest("pod", run.run, instance, CONFIG, launch=launch, order=order)
        else:
            pod = pod_manifest("pod", run.run, instance, CONFIG)
        resources = pod["spec"]["containers"][0]["resources"]
        sizes.append((resources["requests"]["memory"], resources["limits"]["memory"]))
        shapes.add(shape_of(instance))
        run.play("a", outcome)
    assert sizes == [("128Mi", "0.25Gi"), ("128Mi", "0.25Gi"), ("384Mi", "768Mi"), ("1G", "1G")]
    assert len(shapes) == (1 if launch else 3)


@pytest.mark.parametrize("ceiling", ["8GB", "8", "8m", "-1Gi", True])
def test_a_ceiling_must_be_an_amount_of_memory(ceiling):
    with pytest.raises(Invalid, match="not an amount of memory"):
        new_run({"id": "a", "retryMemory": {"max": ceiling}})


ATTEMPT = "attempts/2-a/"
EARLIER = LOG_HEADING + b"attempts/1-a/\ntick\n"


@pytest.mark.parametrize(
    ("output", "stored", "tail"),
    [
        (b"tick\n" * 5, b"tick\n" * 3, b"tick\n" * 2),
        (b"a\nb\n\xffc", b"a\r\nb\r", b"\n\xffc"),
        (EARLIER + LOG_HEADING + b"attempts/2-a/\ntick\ntock", b"tick\n", b"tock"),
        (EARLIER, b"", b""),
        (b"three\nfour\n", b"one\ntwo\nthree\n", b"four\n"),
        (b"five\n", b"one\n", GAP + b"five\n"),
    ],
)
def test_where_a_killed_runners_output_goes_on(output, stored, tail):
    assert unstored(output, stored, attempt=ATTEMPT, is_whole=True) == tail


@pytest.mark.parametrize("seed", range(8))
async def test_a_log_is_completed_once_wherever_it_was_cut_or_rotated(tmp_path, seed):
    rng, store = random.Random(seed), FolderStore(tmp_path)
    log = b"".join(b"%d %s\n" % (number, rng.randbytes(9).replace(b"\r", b"")) for number in range(9000))
    cuts = [0, *sorted(rng.sample(range(1, len(log)), rng.choice([1, 5, 90])))]
    for number, start in enumerate(cuts[:-1]):
        await store.put(f"run/{ATTEMPT}log/{number:08}", log[start : cuts[number + 1]])
    output = log[rng.choice([0, rng.randrange(cuts[-1])]) :]
    for _ in range(2):
        assert await store_tail(store, TERM, output, run="run/", attempt=ATTEMPT) == len(cuts)
    assert b"".join([await store.get(key) for key in await store.keys(f"run/{ATTEMPT}log/")]) == log


def test_a_plain_image_for_a_python_task_is_told_what_it_needs():
    waiting = {
        "reason": "CreateContainerConfigError",
        "message": "container has runAsNonRoot and image will run as root",
    }
    status = {"containerStatuses": [{"name": "task", "state": {"waiting": waiting}}]}
    of_runner = pod_status.obstacle({"spec": {"volumes": [{"name": pod_status.TOKEN_VOLUME}]}, "status": status})
    assert of_runner.is_broken and "needs kubedag and a numeric user" in of_runner.message
    assert pod_status.obstacle({"spec": {}, "status": status}).message.endswith("will run as root")
