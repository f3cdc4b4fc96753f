"""What the controller takes as a bundle, and from whom."""

import asyncio
import hashlib
from types import SimpleNamespace

import aiohttp
import pytest
from aiohttp import web

from kubedag_cli.cluster import bundles
from kubedag_controller.server import bundle_api
from kubedag_controller.server.app import BUNDLE_PART_PATH, BUNDLE_PATH, serving
from kubedag_controller.store.folder import FolderStore

DATA = bytes(range(256)) * 1000
DIGEST = hashlib.sha256(DATA).hexdigest()


async def authorize(token, namespace):
    if token != f"writer of {namespace}":
        raise web.HTTPForbidden


def answers(folder, *requests):
    """Each request is a method, a namespace, the namespace of its token, and a body."""

    async def ask():
        api, found = bundle_api.BundleApi(FolderStore(folder), authorize), []
        routes = [web.get(BUNDLE_PATH, api.find), web.put(BUNDLE_PATH, api.take)]
        async with serving(routes, host="127.0.0.1", port=0) as port, aiohttp.ClientSession() as session:
            for method, namespace, owner, data in requests:
                url = f"http://127.0.0.1:{port}/api/v1/namespaces/{namespace}/bundles/{DIGEST}"
                headers = {"X-Kubedag-Token": f"writer of {owner}"}
                async with session.request(method, url, data=data, headers=headers) as reply:
                    found.append((await reply.json())["stored"] if reply.ok else reply.status)
        return found

    return asyncio.run(ask())


async def unannounced():
    yield DATA


def test_a_bundle_is_stored_for_its_namespace_alone(tmp_path):
    requests = [("GET", "a", "a", None), ("PUT", "a", "a", DATA), ("GET", "a", "a", None), ("GET", "b", "b", None)]
    assert answers(tmp_path, *requests) == [False, True, True, False]
    assert (tmp_path / "namespaces/a/bundles" / DIGEST).read_bytes() == DATA


@pytest.mark.parametrize(
    ("owner", "data", "status"),
    [("b", DATA, 403), ("a", DATA[:-1], 400), ("a", b"", 400)],
    ids=["stranger", "cut", "empty"],
)
def test_what_is_refused_leaves_nothing(tmp_path, owner, data, status):
    assert answers(tmp_path, ("PUT", "a", owner, data)) == [status]
    assert not list(tmp_path.iterdir())


def test_the_limit_holds_with_or_without_a_length(tmp_path, monkeypatch):
    monkeypatch.setattr(bundle_api, "MAX_BUNDLE", len(DATA) - 1)
    assert answers(tmp_path, ("PUT", "a", "a", DATA), ("PUT", "a", "a", unannounced())) == [413, 413]


@pytest.mark.parametrize("part", [len(DATA) - 1, len(DATA), len(DATA) + 1])
async def test_a_bundle_is_read_back_in_parts_within_its_namespace(tmp_path, monkeypatch, part):
    for module in (bundle_api, bundles):
        monkeypatch.setattr(module, "MAX_READ", part)
    await (store := FolderStore(tmp_path)).put(bundle_api.bundle_key("a", DIGEST), DATA)
    routes = [web.get(BUNDLE_PART_PATH, bundle_api.bundle_parts(store, authorize))]
    async with serving(routes, host="127.0.0.1", port=0) as port, aiohttp.ClientSession() as session:

        async def request(method, what, owner="a"):
            url = f"http://127.0.0.1:{port}/api/v1/namespaces/a/{what}"
            async with session.request(method, url, headers={"X-Kubedag-Token": f"writer of {owner}"}) as reply:
                return await reply.read(), reply.status

        assert await bundles.download(SimpleNamespace(request=request), DIGEST) == DATA
        assert (await request("GET", f"bundles/{DIGEST}/0", "b"))[1] == 403
