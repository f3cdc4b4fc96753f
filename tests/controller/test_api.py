"""Which of the API server's refusals are final."""

import pytest
from aiohttp import web
from kubernetes.aio.client.configuration import Configuration

from kubedag_controller.cluster.api import Kube, Refused, Unreachable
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
