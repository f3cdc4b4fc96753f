"""A container is launched once, wherever a change of leader falls. The API server is a stand-in, to place the fault."""

import asyncio
import contextlib
import json
from types import SimpleNamespace

import pytest

from kubedag.wire import OWN_SECRET
from kubedag_controller.background import Background
from kubedag_controller.cluster.api import Listing, Refused
from kubedag_controller.cluster.pods import PodLauncher
from kubedag_controller.engine import launching
from kubedag_controller.engine.dispatcher import Dispatcher
from kubedag_controller.runs.conductor import Conductor
from kubedag_controller.runs.run import Run
from kubedag_controller.store.folder import FolderStore
from tests.controller.simulation import new_run
from tests.controller.test_pods import CONFIG

NOW = "2026-01-02T00:00:00Z"
DONE = {"terminated": {"exitCode": 0, "reason": "Completed", "startedAt": NOW, "finishedAt": NOW}}


class Api:
    def __init__(self):
        self.pods, self.made, self.secrets = {}, [], []
        self.asked = asyncio.Event()
        self.answers = True

    async def call(self, method, url, body=None, **_):
        if method == "GET":
            return self.pods[url.rpartition("/")[2]]
        if url.endswith("/secrets"):
            self.secrets.append(body)
            return body
        self.asked.set()
        body["metadata"]["uid"] = f"uid-{len(self.made)}"
        if (name := body["metadata"]["name"]) in self.pods:
            raise Refused(409, json.dumps({"message": "", "reason": "AlreadyExists"}).encode())
        self.made.append(name)
        self.pods[name] = body | {"status": {"containerStatuses": [{"name": "task", "state": DONE}]}}
        if not self.answers:
            await asyncio.Event().wait()
        return body

    async def find(self, url):
        return await self.call("GET", url)

    async def fetch(self, method, url, **_):
        del self.pods[url.rpartition("/")[2]]

    def open(self, *_, **__):
        raise Refused(404, b"no log")

    async def everywhere(self, *_, **__):
        return Listing(list(self.pods.values()), set())


def leader(api, store, epoch):
    async def confirm():
        pass

    background, term = Background(), SimpleNamespace(epoch=epoch, confirm=confirm)
    conductor = Conductor(store=store, term=term, background=background, dispatcher=Dispatcher(max_workers=1))
    conductor.launcher = PodLauncher(api, CONFIG, conductor, background)
    return conductor, background


@pytest.mark.parametrize("fault", ["before the answer", "before the Pod is listed", "while it runs"])
async def test_a_new_leader_takes_over_the_same_pod(tmp_path, fault):
    api, store = Api(), FolderStore(tmp_path)
    api.answers = fault == "while it runs"
    old, background = leader(api, store, 1)
    live = old.open(new_run({"id": "a", "container": {"image": "i"}, "disruptionRetries": 0}, code=None))
    await api.asked.wait()
    await live.journal.commit()
    await background.cancel()

    new, background = leader(api, store, 2)
    run = await Run.load(store, "ns", "uid")
    assert bool(run.engine.running) == api.answers
    survivors = [] if fault == "before the Pod is listed" else (await new.launcher.survivors())["uid"]
    live = new.open(run, survivors)
    new.launcher.adopt(live, survivors)
    for pod in api.pods.values():
        new.launcher.observe(pod, False)
    await background.drain()
    assert (live.engine.success, len(api.made), api.pods) == (True, 1, {})


async def test_a_new_leader_makes_the_secret_that_the_old_one_did_not_get_to(tmp_path, monkeypatch):
    own = {"name": "KEY", "valueFrom": {"secretKeyRef": {"name": OWN_SECRET, "key": "KEY"}}}
    pod = {"spec": {"containers": [{"name": "task", "image": "i", "env": [own]}]}}
    order = {"pod": pod, "secret": {"KEY": "canary"}, "hidden": ["canary"], "options": {}}
    api, store = Api(), FolderStore(tmp_path)
    api.answers = False
    run = new_run({"id": "a", "container": {"image": "i"}, "env": [{"name": "FIRST", "value": "1"}]}, code=None)
    await store.put(f"{run.folder}order", json.dumps(order).encode())
    launch = {"object": "order", "skip_on": [], "logs": False, "then": []}
    monkeypatch.setattr(launching, "last_wait", lambda _: {"launch": launch})
    old, background = leader(api, store, 1)
    live = old.open(run)
    await api.asked.wait()
    await live.journal.commit()
    await background.cancel()

    new, background = leader(api, store, 2)
    survivors = (await new.launcher.survivors())["uid"]
    new.launcher.adopt(new.open(await Run.load(store, "ns", "uid"), survivors), survivors)
    async with asyncio.timeout(10):
        while not api.secrets:
            await asyncio.sleep(0.01)
    await background.cancel()
    (made,), (secret,) = api.pods.values(), api.secrets
    source = {"secretKeyRef": {"name": secret["metadata"]["name"], "key": "KEY"}}
    assert made["spec"]["containers"][0]["env"] == [own | {"valueFrom": source}, {"name": "FIRST", "value": "1"}]
    assert (secret["stringData"], secret["metadata"]["ownerReferences"][0]["uid"]) == (order["secret"], "uid-0")


async def test_a_value_is_collected_though_an_injected_sidecar_never_stops(tmp_path, monkeypatch):
    class Injecting(Api):
        async def fetch(self, method, url, **_):
            self.pods.clear()

        @contextlib.asynccontextmanager
        async def open(self, *_, query, **__):
            async def read():
                assert not self.pods, "the collector prints only when it is stopped"
                return b"2\nNDI="

            assert self.pods
            assert (query["container"], query["follow"]) == ("kubedag-xcom", "true")
            yield SimpleNamespace(read=read)

    launch = {"value": "file", "skip_on": [], "logs": False, "then": ["success"]}
    monkeypatch.setattr(launching, "last_wait", lambda _: {"launch": launch})
    api, store, ended = Injecting(), FolderStore(tmp_path), asyncio.Future()
    conductor, background = leader(api, store, 1)
    monkeypatch.setattr(conductor, "lost", lambda _, result: ended.set_result(result))
    live = conductor.open(new_run({"id": "a", "container": {"image": "i"}}, code=None))
    await api.asked.wait()
    (pod,) = api.pods.values()
    pod["spec"]["containers"].append({"name": "proxy"})
    conductor.launcher.observe(pod, False)
    ending = (await asyncio.wait_for(ended, 30))["memo"]["ending"]
    await background.cancel()
    assert await store.get(live.run.folder + ending["object"]) == b"42"
