"""The controller's user API, reached through the API server with a token for the namespace's reader."""

import asyncio
import json
import time
from collections.abc import Mapping
from typing import Any, Final, Unpack

from kubedag_cli.errors import Forbidden, Trouble
from kubedag_cli.terminal import note
from kubedag_controller.backoff import pauses
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Kube, Refused, Unreachable, path
from kubedag_controller.runs.reader import InstanceView, LogPage, Outline, Selection
from kubedag_controller.server.user_api import COMPLETE_HEADER, MAX_READ, OFFSET_HEADER, TOKEN_HEADER

# Long enough for a new controller to take over.
_PATIENCE: Final = 90
_QUIET_SECONDS: Final = 3


class RemoteReader:
    def __init__(self, kube: Kube, run: Body) -> None:
        self._kube = kube
        self._namespace = run["metadata"]["namespace"]
        self._controller = run["status"]["controller"]
        home, _, service = self._controller.partition("/")
        proxy = f"{path('services', home, f'{service}:http')}/proxy"
        self._url = f"{proxy}/api/v1/namespaces/{self._namespace}/runs/{run['metadata']['uid']}"
        self._token, self._renew_at = "", 0.0

    async def outline(self) -> Outline:
        outline: Outline = json.loads((await self._get("outline"))[0])
        return outline

    async def instances(self, offset: int, limit: int, **selection: Unpack[Selection]) -> list[InstanceView]:
        page: list[InstanceView] = json.loads(
            (await self._get("instances", offset=offset, limit=limit, **selection))[0]
        )
        return page

    async def log_page(self, task: str, index: list[int], *, callback: int, attempt: int, offset: int) -> LogPage:
        data, headers = await self._get(
            "log-page", task=task, index=index, callback=callback, attempt=attempt, offset=offset
        )
        return LogPage(data, int(headers[OFFSET_HEADER]), headers[COMPLETE_HEADER] == "true")

    async def read(self, name: str, offset: int, size: int) -> bytes:
        end = offset + size
        starts = range(offset, end, MAX_READ)
        return b"".join(
            [(await self._get("object", name=name, offset=at, size=min(MAX_READ, end - at)))[0] for at in starts]
        )

    async def _get(self, call: str, **given: Any) -> tuple[bytes, Mapping[str, str]]:
        began, delays, said = time.monotonic(), pauses(2), False
        query = {key: json.dumps(v) if isinstance(v, list) else v for key, v in given.items() if v is not None}
        while True:
            try:
                headers = {TOKEN_HEADER: await self._fresh_token()}
                url = f"{self._url}/{call}"
                async with self._kube.open("GET", url, query=query, headers=headers, timeout=300) as response:
                    return await response.read(), response.headers
            except Refused as error:
                raise Trouble(f"the controller {self._controller} cannot give this: {error}") from None
            except Unreachable as error:
                if (waited := time.monotonic() - began) > _PATIENCE:
                    raise Trouble(f"the controller {self._controller} does not answer: {error}") from None
                if waited > _QUIET_SECONDS and not said:
                    said = True
                    note(f"the controller {self._controller} does not answer; trying for up to {_PATIENCE} s")
                await asyncio.sleep(next(delays))

    async def _fresh_token(self) -> str:
        if time.monotonic() >= self._renew_at:
            account = f"ServiceAccount {labels.READER_ACCOUNT} in namespace {self._namespace}"
            url = f"{path('serviceaccounts', self._namespace, labels.READER_ACCOUNT)}/token"
            request = {"spec": {"audiences": [labels.USER_AUDIENCE], "expirationSeconds": 600}}
            try:
                self._token = (await self._kube.call("POST", url, request))["status"]["token"]
            except Refused as error:
                if error.status == 403:
                    right = f"the right to create tokens for the {account}, as in the chart's viewer ClusterRole"
                    raise Forbidden(f"reading instances, logs and XComs is forbidden without {right}") from None
                raise Trouble(f"there is no token for the {account}: {error}") from None
            self._renew_at = time.monotonic() + 300
        return self._token
