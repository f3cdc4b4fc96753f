"""The controller's API for those who may write a namespace's DAGs, reached through the API server."""

import asyncio
import time
from typing import Any, Final, Self

from kubedag_cli.errors import Forbidden, Trouble
from kubedag_controller.backoff import pauses
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Kube, Refused, Unreachable, path
from kubedag_controller.server.user_api import TOKEN_HEADER

# Long enough for a new controller to take over.
PATIENCE: Final = 60
_REQUEST_SECONDS: Final = 900


class Writer:
    def __init__(self, kube: Kube, namespace: str, controller: str, token: str) -> None:
        self._kube = kube
        self._controller = controller
        home, _, service = controller.partition("/")
        self._url = f"{path('services', home, f'{service}:http')}/proxy/api/v1/namespaces/{namespace}"
        self._headers = {TOKEN_HEADER: token, "Content-Type": "application/octet-stream"}

    @classmethod
    async def of(cls, kube: Kube, namespace: str) -> Self:
        """The namespace's writer account both proves the right and says where the controller is."""
        url = path("serviceaccounts", namespace, labels.WRITER_ACCOUNT)
        title = f"ServiceAccount {labels.WRITER_ACCOUNT} in namespace {namespace}"
        request = {"spec": {"audiences": [labels.USER_AUDIENCE], "expirationSeconds": 2 * _REQUEST_SECONDS}}
        try:
            account = await kube.call("GET", url)
            token = (await kube.call("POST", f"{url}/token", request))["status"]["token"]
        except Refused as error:
            if error.status == 403:
                raise Forbidden(f"this needs a token for the {title}, as the chart's editor role allows") from None
            if error.status == 404:
                raise Trouble(f"there is no {title}: is that among the chart's `namespaces`?") from None
            raise
        controller = account["metadata"].get("annotations", {}).get(labels.CONTROLLER, "")
        if "/" not in controller:
            raise Trouble(f"the {title} lacks the annotation {labels.CONTROLLER}=NAMESPACE/SERVICE")
        return cls(kube, namespace, controller, token)

    async def call(self, method: str, what: str, data: bytes | None = None, *, patience: float = PATIENCE) -> Body:
        """Every call may be repeated, and is while the controller is away."""
        began, delays = time.monotonic(), pauses(2)
        options: dict[str, Any] = {"headers": self._headers, "timeout": _REQUEST_SECONDS if data else 30}
        while True:
            try:
                return await self._kube.call(method, f"{self._url}/{what}", data, **options)
            except Refused as error:
                raise Trouble(f"the controller {self._controller} refused: {error}") from None
            except Unreachable as error:
                if time.monotonic() - began > patience:
                    raise Trouble(f"the controller {self._controller} does not answer: {error}") from None
                await asyncio.sleep(next(delays))
