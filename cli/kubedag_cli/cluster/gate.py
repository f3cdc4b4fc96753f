"""The way to the controller's API: through the API server, with a token for one of the namespace's two accounts."""

import asyncio
import contextlib
import json
import math
import time
from collections.abc import Mapping
from typing import Final, Self

from kubedag_cli.errors import Forbidden, Trouble
from kubedag_cli.terminal import note
from kubedag_controller.backoff import pauses
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Kube, Refused, Unreachable, path, read_past
from kubedag_controller.server.user_api import TOKEN_HEADER

# Long enough for a new controller to take over.
PATIENCE: Final = 90

_QUIET_SECONDS: Final = 3
_REQUEST_SECONDS: Final = 900
_RIGHTS: Final = {
    labels.READER_ACCOUNT: ("reading instances, logs and XComs", "viewer"),
    labels.WRITER_ACCOUNT: ("uploading code and managing Variables", "editor"),
}


class Gate:
    def __init__(
        self, kube: Kube, namespace: str, account: str, *, patience: float = PATIENCE, max_reply: float = math.inf
    ) -> None:
        self._kube = kube
        self._namespace = namespace
        self._account = account
        self._patience = patience
        self._max_reply = max_reply
        self._controller, self._token, self._renew_at = "", "", 0.0

    @classmethod
    async def for_writing(cls, kube: Kube, namespace: str) -> Self:
        """Refuses at once, before anything else is changed."""
        gate = cls(kube, namespace, labels.WRITER_ACCOUNT)
        await gate._enter()
        return gate

    async def call(self, method: str, what: str, data: bytes | None = None, *, patience: float = PATIENCE) -> Body:
        reply: Body = json.loads((await self.request(method, what, data, patience=patience))[0])
        return reply

    async def request(
        self,
        method: str,
        what: str,
        data: bytes | None = None,
        *,
        query: Body | None = None,
        patience: float | None = None,
    ) -> tuple[bytes, Mapping[str, str]]:
        """`what` is a path below the namespace. It is asked again while the controller is away."""
        began, delays, said = time.monotonic(), pauses(2), False
        patience = self._patience if patience is None else patience
        while True:
            try:
                await self._enter()
                home, _, service = self._controller.partition("/")
                url = f"{path('services', home, f'{service}:http')}/proxy/api/v1/namespaces/{self._namespace}/{what}"
                headers = {TOKEN_HEADER: self._token, "Content-Type": "application/octet-stream"}
                timeout = _REQUEST_SECONDS if data else 60
                async with self._kube.open(method, url, data, query=query, headers=headers, timeout=timeout) as reply:
                    if len(content := await read_past(reply, self._max_reply)) > self._max_reply:
                        raise Trouble(f"the controller's reply is larger than {self._max_reply:,} bytes")
                    return content, reply.headers
            except Refused as error:
                raise Trouble(f"the controller refused: {error}") from None
            except Unreachable as error:
                if (waited := time.monotonic() - began) > patience:
                    raise Trouble(f"the controller does not answer: {error}") from None
                if waited > _QUIET_SECONDS and not said:
                    said = True
                    note(f"the controller does not answer; trying for up to {patience:g} s")
                await asyncio.sleep(next(delays))

    async def _enter(self) -> None:
        """The account both proves the right and says where the controller is."""
        if time.monotonic() < self._renew_at:
            return
        url = path("serviceaccounts", self._namespace, self._account)
        title = f"ServiceAccount {self._account} in namespace {self._namespace}"
        wanted: Body = {"spec": {"audiences": [labels.USER_AUDIENCE], "expirationSeconds": 600}}
        try:
            self._token = (await self._kube.call("POST", f"{url}/token", wanted))["status"]["token"]
            account = await self._kube.call("GET", url)
        except Refused as error:
            if error.status == 403:
                deed, role = _RIGHTS[self._account]
                right = f"the right to get the {title} and create tokens for it, as in the chart's {role} ClusterRole"
                raise Forbidden(f"{deed} is forbidden without {right}") from None
            if error.status == 404:
                raise Trouble(f"there is no {title}: is kubedag installed, with that among its `namespaces`?") from None
            raise Trouble(f"there is no token for the {title}: {error}") from None
        self._controller = account["metadata"].get("annotations", {}).get(labels.CONTROLLER, "")
        if "/" not in self._controller:
            raise Trouble(f"the {title} lacks the annotation {labels.CONTROLLER}=NAMESPACE/SERVICE")
        self._renew_at = time.monotonic() + 300


async def warn_if_unserved(kube: Kube, namespace: str) -> None:
    """Kubernetes takes a DAG in any namespace, though no controller may look there."""
    with contextlib.suppress(Refused):  # Not everyone may know.
        if await kube.find(path("serviceaccounts", namespace, labels.READER_ACCOUNT)) is None:
            note(
                f"warning: namespace {namespace} has no ServiceAccount {labels.READER_ACCOUNT}. "
                "Unless it is among the chart's `namespaces`, nothing runs there"
            )
