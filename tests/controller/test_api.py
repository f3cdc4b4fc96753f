"""The API server's replies in bad weather, and which of its refusals are final."""

import asyncio
import contextlib
import ssl
import sys
import time

import pytest
from aiohttp import web
from kubernetes.aio.client.configuration import Configuration

from kubedag_controller.cluster.api import Kube, Refused, Unreachable
from kubedag_controller.cluster.lease import Lease
from kubedag_controller.server.app import serving


@pytest.mark.parametrize(
    ("statuses", "outcome"),
    [
        ([403, 403], Unreachable),
        ([401, 500], Unreachable),
        ([403, 200, 200], dict),
        ([403, 200, 403], Refused),
        ([422], Refused),
        ([429], Unreachable),
        ([410], Unreachable),
    ],
)
async def test_a_refusal_counts_only_from_a_server_that_is_ready(statuses, outcome):
    paths, replies = [], iter(statuses)

    async def answer(request):
        paths.append(request.path)
        return web.json_response({}, status=next(replies))

    async with serving([web.get("/{any}", answer)], host="127.0.0.1", port=0) as port:
        kube = Kube(Configuration(host=f"http://127.0.0.1:{port}"))
        try:
            reply = await kube.call("GET", "/thing")
        except (Refused, Unreachable) as error:
            reply = error
        await kube.close()
    assert (type(reply), paths) == (outcome, ["/thing", "/readyz", "/thing"][: len(statuses)])


@contextlib.asynccontextmanager
async def talking_to(answer, **settings):
    async with serving([web.route("*", "/{any:.*}", answer)], host="127.0.0.1", port=0) as port:
        configuration = Configuration(host=f"http://127.0.0.1:{port}", api_key={"BearerToken": "Bearer t"})
        vars(configuration).update(settings)
        kube = Kube(configuration)
        yield kube
        await kube.close()


async def test_a_busy_server_is_left_alone_for_as_long_as_it_asks():
    async def answer(_):
        return web.json_response({}, status=429, headers={"Retry-After": "1"})

    async with talking_to(answer) as kube:
        began = time.monotonic()
        with pytest.raises(Unreachable, match="429"):
            await kube.call("POST", "/thing", {})
        assert time.monotonic() - began > 0.9


async def test_a_list_starts_over_if_its_place_has_expired_or_a_proxy_answers():
    first = '{"items": [1], "metadata": {"continue": "on"}}'
    pages = [(200, first), (410, "{}"), (200, "<html>"), (200, first)]
    pages += [(200, '{"items": null, "metadata": {"continue": "more"}}'), (200, '{"items": [2], "metadata": {}}')]
    places = []

    async def answer(request):
        places.append(request.query.get("continue"))
        status, text = pages.pop(0)
        return web.Response(status=status, text=text)

    async with talking_to(answer) as kube:
        assert (await kube.everywhere("pods", [])).items == [1, 2]
    assert places == [None, "on", None, None, "on", "more"]


async def test_the_lease_does_not_queue_behind_pods_that_a_webhook_holds_up():
    held, written = asyncio.Event(), asyncio.Event()

    async def answer(request):
        if request.method == "POST":
            held.set()
            await written.wait()
        elif request.method == "PUT":
            written.set()
        return web.json_response({"metadata": {}, "spec": {"holderIdentity": "me", "leaseTransitions": 0}})

    async with talking_to(answer, connection_pool_maxsize=1) as kube:
        creating = asyncio.create_task(kube.call("POST", "/pods", {}))
        await held.wait()
        await Lease(kube, namespace="ns", name="n", identity="me", address="a").release()
        assert written.is_set()
        await creating


async def test_watches_wait_for_their_crds_and_outlast_a_refused_token_and_an_error():
    def kind(plural):
        return {
            "name": plural,
            "kind": "It",
            "singularName": "",
            "namespaced": True,
            "verbs": ["list", "watch", "patch"],
        }

    version = {"version": "v1alpha1"}
    replies = {
        "/api": [401, {"versions": ["v1"]}],
        "/api/v1": [{"resources": [kind("namespaces") | {"namespaced": False}]}],
        "/apis": [{"groups": [{"name": "kubedag.io", "versions": [version], "preferredVersion": version}]}],
        "/apis/kubedag.io/v1alpha1": [404, {"resources": [kind("pools")]}, {"resources": [kind("dags")]}],
        "/apis/kubedag.io/v1alpha1/namespaces/ns/dags": [
            {"items": []},
            {"items": [{"metadata": {"name": "etl", "uid": "1"}}]},
        ],
    }

    async def answer(request):
        if "watch" in request.query:
            return web.json_response({"type": "ERROR", "object": {"code": 500, "message": "etcd has no leader"}})
        queue = replies[request.path]
        reply = queue.pop(0) if queue[1:] else queue[0]
        return web.json_response({}, status=reply) if isinstance(reply, int) else web.json_response(reply)

    # kopf takes over the signals and the tasks of the process that it runs in.
    program = """if True:
        import asyncio, os, sys
        from kubedag_controller.cluster import api, watching
        async def main():
            kube = api.Kube(api.Configuration(host=sys.argv[1]))
            await watching.await_kinds(kube, ["dags", "pods"])
            observers = {"dags": lambda body, _: os._exit(0 if body["metadata"]["name"] == "etl" else 2)}
            await watching.watch(kube, ["ns"], observers, on_stop=lambda: os._exit(1))
        asyncio.run(main())
    """
    async with serving([web.get("/{any:.*}", answer)], host="127.0.0.1", port=0) as port:
        process = await asyncio.create_subprocess_exec(sys.executable, "-c", program, f"http://127.0.0.1:{port}")
        assert await process.wait() == 0


def test_the_strictness_of_python_3_13_is_not_applied_to_the_cluster(monkeypatch):
    context = ssl.create_default_context()
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    monkeypatch.setattr(ssl, "create_default_context", lambda **_: context)
    Kube(Configuration())
    assert (context.verify_flags & ssl.VERIFY_X509_STRICT, context.verify_mode) == (0, ssl.CERT_REQUIRED)
