"""A run on a cluster, as the controller's user API gives it."""

import json
from collections.abc import Mapping
from typing import Any, Unpack

from kubedag_cli.cluster.gate import Gate
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Kube
from kubedag_controller.runs.reader import InstanceView, LogPage, Outline, Selection
from kubedag_controller.server.user_api import COMPLETE_HEADER, MAX_READ, OFFSET_HEADER


class RemoteReader:
    def __init__(self, kube: Kube, run: Body, gate: Gate | None = None) -> None:
        self._gate = gate or Gate(kube, run["metadata"]["namespace"], labels.READER_ACCOUNT)
        self._uid = run["metadata"]["uid"]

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
        query = {key: json.dumps(v) if isinstance(v, list) else v for key, v in given.items() if v is not None}
        return await self._gate.request("GET", f"runs/{self._uid}/{call}", query=query)
