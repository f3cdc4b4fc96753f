"""Who is calling. Kubernetes vouches for every token, so the controller keeps no secrets or users of its own."""

import time
from collections import OrderedDict
from typing import Final

from aiohttp import web

from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Kube, Unreachable
from kubedag_controller.cluster.pods import PodLauncher
from kubedag_controller.runs.live import Worker

_REVIEWS: Final = "/apis/authentication.k8s.io/v1/tokenreviews"
_POD_NAME: Final = "authentication.kubernetes.io/pod-name"
_REMEMBER_SECONDS: Final = 60
_REMEMBER_TOKENS: Final = 4096


class Authenticator:
    def __init__(self, kube: Kube, pods: PodLauncher, namespaces: list[str]) -> None:
        self._namespaces = namespaces
        self._kube = kube
        self._pods = pods
        self._users: OrderedDict[tuple[str, str], tuple[float, Body]] = OrderedDict()

    async def worker(self, token: str) -> Worker | None:
        user = await self._review(token, labels.RUNNER_AUDIENCE)
        match user["username"].split(":"), user.get("extra", {}).get(_POD_NAME):
            case ["system", "serviceaccount", namespace, _], [name]:
                return self._pods.worker(namespace, name)
        raise web.HTTPUnauthorized(text="the token is not bound to a Pod")

    async def reader(self, token: str, namespace: str) -> None:
        await self._require(labels.READER_ACCOUNT, token, namespace)

    async def writer(self, token: str, namespace: str) -> None:
        await self._require(labels.WRITER_ACCOUNT, token, namespace)
        # Otherwise whoever owns any namespace could make that account there, and fill the bucket.
        if self._namespaces and namespace not in self._namespaces:
            raise web.HTTPForbidden(text=f"{namespace} is not among the namespaces of this controller")

    async def _require(self, account: str, token: str, namespace: str) -> None:
        user = await self._review(token, labels.USER_AUDIENCE)
        if user["username"] != f"system:serviceaccount:{namespace}:{account}":
            raise web.HTTPForbidden(text=f"this needs a token for {account} in namespace {namespace}")

    async def _review(self, token: str, audience: str) -> Body:
        if (known := self._users.get((token, audience))) and time.monotonic() < known[0]:
            return known[1]
        if not token:
            raise web.HTTPUnauthorized(text="a token is needed")
        try:
            review = await self._kube.call("POST", _REVIEWS, {"spec": {"token": token, "audiences": [audience]}})
        except Unreachable as error:
            raise web.HTTPServiceUnavailable(text=str(error)) from None
        status = review["status"]
        if not status.get("authenticated") or audience not in status.get("audiences", ()):
            raise web.HTTPUnauthorized(text=f"the token is not valid for {audience}")
        user: Body = status["user"]
        self._users[token, audience] = time.monotonic() + _REMEMBER_SECONDS, user
        if len(self._users) > _REMEMBER_TOKENS:
            self._users.popitem(last=False)
        return user
