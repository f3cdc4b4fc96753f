"""A run on a cluster, as the controller's user API gives it."""

import json
from collections.abc import Mapping
from typing import Any, Unpack

from kubedag.wire import Stored
from kubedag_cli.cluster.gate import Gate
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Kube
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.runs.details import Details, RowPage
from kubedag_controller.runs.logs import LogSpan
from kubedag_controller.runs.picture import Framing, Picture
from kubedag_controller.runs.reader import InstanceView, LogPage, Outline, Selection, Which
from kubedag_controller.runs.task_list import TaskList
from kubedag_controller.runs.timeline import Scope, Timeline
from kubedag_controller.server.user_api import COMPLETE_HEADER, MAX_READ, OFFSET_HEADER, SPAN_HEADER


class RemoteReader:
    def __init__(self, kube: Kube, run: Body, gate: Gate | None = None) -> None:
        self._gate = gate or Gate(kube, run["metadata"]["namespace"], labels.READER_ACCOUNT)
        self._uid = run["metadata"]["uid"]

    async def outline(self) -> Outline:
        outline: Outline = json.loads((await self._get("outline"))[0])
        return outline

    async def task_list(self, *, search: str, state: str, offset: int) -> TaskList:
        found: TaskList = json.loads((await self._get("task-list", search=search, state=state, offset=offset))[0])
        return found

    async def spec(self) -> DagSpec:
        return DagSpec.model_validate(json.loads((await self._get("spec"))[0]))

    async def picture(self, framing: Framing) -> Picture:
        picture: Picture = json.loads((await self._get("picture", **dict(framing)))[0])
        return picture

    async def timeline(self, scope: Scope) -> Timeline:
        timeline: Timeline = json.loads((await self._get("timeline", **dict(scope)))[0])
        return timeline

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

    async def rows(self, task: str, index: list[int], *, state: str, search: str, offset: int) -> RowPage:
        data, _ = await self._get("rows", task=task, index=index, state=state, search=search, offset=offset)
        page: RowPage = json.loads(data)
        return page

    async def details(self, which: Which) -> Details:
        found: Details = json.loads((await self._about("details", which))[0])
        return found

    async def log_span(self, which: Which, *, after: str | None = None, before: str | None = None) -> LogSpan:
        data, headers = await self._about("log-span", which, after=after, before=before)
        return LogSpan(data, *json.loads(headers[SPAN_HEADER]))

    async def rendered(self, which: Which) -> dict[str, str]:
        fields: dict[str, str] = json.loads((await self._about("rendered", which))[0])
        return fields

    async def value(self, which: Which, position: int) -> tuple[str, Stored]:
        key, stored = json.loads((await self._about("value", which, position=position))[0])
        return key, stored

    async def _about(self, call: str, which: Which, **given: Any) -> tuple[bytes, Mapping[str, str]]:
        return await self._get(call, **{name.removesuffix("_number"): value for name, value in which.items()}, **given)

    async def _get(self, call: str, **given: Any) -> tuple[bytes, Mapping[str, str]]:
        query = {key: json.dumps(v) if isinstance(v, list) else v for key, v in given.items() if v is not None}
        return await self._gate.request("GET", f"runs/{self._uid}/{call}", query=query)
