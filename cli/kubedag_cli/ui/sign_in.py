"""Admits to the chart's UI whoever shows a token that Kubernetes accepts, and acts with that token alone."""

import asyncio
import re
import time
from collections import OrderedDict
from typing import Final

from aiohttp import DummyCookieJar, web
from kubernetes.aio.client.configuration import Configuration

from kubedag_cli.ui.cluster_source import ClusterSource
from kubedag_cli.ui.guard import KEY_HEADER
from kubedag_cli.ui.source import NotAdmitted
from kubedag_controller.cluster.api import Kube, Refused

_WHO_AM_I: Final = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
_TOKEN: Final = re.compile(r"[!-~]+")
# How long a right to logs and XComs can outlast its removal. All else is checked by each request.
_KEPT_SECONDS: Final = 60
_KEPT_USERS: Final = 256


class SignedIn(ClusterSource):
    def __init__(self, kube: Kube, user: str, offered: list[str]) -> None:
        super().__init__(kube, user)
        self.since = time.monotonic()
        self._offered = offered
        self._home = user.split(":")[2] if re.fullmatch("system:serviceaccount:[^:]+:[^:]+", user) else "default"

    async def session(self) -> dict[str, object]:
        allowed = await self.namespaces()
        first = self._home if self._home in allowed or not allowed else allowed[0]
        return await super().session() | {"namespace": first, "signed_in": True}

    async def namespaces(self) -> list[str]:
        """A user learns of no namespace whose DAGs they may not see."""
        known = self._offered or sorted({self._home, *await super().namespaces()})
        allowed = await asyncio.gather(*(self.may("list", "dags", namespace) for namespace in known))
        return [namespace for namespace, is_allowed in zip(known, allowed, strict=True) if is_allowed]


def shared_kube(configuration: Configuration) -> Kube:
    """Its connections serve every visitor, so it keeps no cookie that a reply to one of them sets."""
    configuration.client_session_kwargs = {"cookie_jar": DummyCookieJar()}
    return Kube(configuration)


class SignIn:
    def __init__(self, kube: Kube, namespaces: list[str]) -> None:
        self._kube = kube
        self._namespaces = namespaces
        self._users: OrderedDict[str, SignedIn] = OrderedDict()

    async def admit(self, request: web.Request) -> SignedIn:
        token = request.headers.get(KEY_HEADER, "")
        if (known := self._users.get(token)) and time.monotonic() < known.since + _KEPT_SECONDS:
            return known
        self._users.pop(token, None)
        if not _TOKEN.fullmatch(token):
            raise NotAdmitted("a Kubernetes token is needed")
        kube = self._kube.with_token(token)
        try:
            review = await kube.call("POST", _WHO_AM_I, {})
        except Refused as error:
            if error.status != 401:
                raise
            raise NotAdmitted("Kubernetes does not accept this token. It may have expired") from None
        user = self._users[token] = SignedIn(kube, review["status"]["userInfo"]["username"], self._namespaces)
        if len(self._users) > _KEPT_USERS:
            self._users.popitem(last=False)
        return user


async def ask_for_token(_: web.Request, response: web.StreamResponse) -> None:
    """Tells the page to show its form."""
    if response.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
