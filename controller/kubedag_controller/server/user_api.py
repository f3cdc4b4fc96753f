"""What users call for the things that do not fit in a resource: instances, logs and XComs. It changes nothing."""

import asyncio
import json
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Final

from aiohttp import web
from pydantic import BaseModel, Field, Json

from kubedag_controller.runs.conductor import Conductor
from kubedag_controller.runs.logs import MARK
from kubedag_controller.runs.picture import Framing
from kubedag_controller.runs.reader import MAX_PAGE, RunReader, Which
from kubedag_controller.runs.run import Run
from kubedag_controller.runs.timeline import Scope
from kubedag_controller.store import NotFound

# The API server's service proxy consumes the Authorization header, so the token travels in one of its own.
TOKEN_HEADER: Final = "X-Kubedag-Token"
OFFSET_HEADER: Final = "X-Kubedag-Offset"
COMPLETE_HEADER: Final = "X-Kubedag-Complete"
SPAN_HEADER: Final = "X-Kubedag-Span"
MAX_READ: Final = 8 * 2**20

Authorize = Callable[[str, str], Awaitable[None]]
"""Takes a token and a namespace, and raises a 401 or 403 unless the one may read the other."""

_KEPT_RUNS: Final = 4


class TaskQuery(BaseModel):
    search: str = ""
    state: str = ""
    offset: int = Field(0, ge=0)


class _Page(BaseModel):
    offset: int = Field(0, ge=0)
    limit: int = Field(MAX_PAGE, ge=1, le=MAX_PAGE)
    state: str | None = None
    task: str | None = None
    index: Json[list[int]] = []
    callbacks: bool = False
    per_task: int | None = Field(None, ge=1)


class _Instance(BaseModel):
    task: str
    index: Json[list[int]] = []
    callback: int = Field(0, ge=0)


class TryQuery(_Instance):
    try_number: int | None = Field(None, ge=1, alias="try")

    @property
    def which(self) -> Which:
        return Which(task=self.task, index=self.index, callback=self.callback, try_number=self.try_number)


class SpanQuery(TryQuery):
    after: str | None = Field(None, pattern=MARK)
    before: str | None = Field(None, pattern=MARK)


class ValueQuery(TryQuery):
    position: int = Field(ge=0)


class RowQuery(BaseModel):
    task: str
    index: Json[list[int]] = []
    state: str = ""
    search: str = ""
    offset: int = Field(0, ge=0)


class _LogPage(_Instance):
    attempt: int
    offset: int = 0


class _Range(BaseModel):
    name: str
    offset: int = Field(ge=0)
    size: int = Field(ge=1, le=MAX_READ)


@dataclass
class _Kept:
    """An ended run's place in the cache. It is taken before the run is loaded, so a change meanwhile voids it."""

    namespace: str
    reader: RunReader | None = None
    loading: asyncio.Lock = field(default_factory=asyncio.Lock)
    """A page asks several things at once, and one load serves them all."""


class UserApi:
    def __init__(self, conductor: Conductor, authorize: Authorize) -> None:
        self._conductor = conductor
        self._authorize = authorize
        self._kept: OrderedDict[str, _Kept] = OrderedDict()
        conductor.forgotten.append(self._forget)
        self._calls = {
            "outline": self._outline,
            "task-list": self._task_list,
            "spec": self._spec,
            "picture": self._picture,
            "timeline": self._timeline,
            "instances": self._instances,
            "log": self._log,
            "log-page": self._log_page,
            "object": self._object,
            "rows": self._rows,
            "details": self._details,
            "log-span": self._log_span,
            "rendered": self._rendered,
            "value": self._value,
        }

    async def handle(self, request: web.Request) -> web.StreamResponse:
        """Serves GET /api/v1/namespaces/{namespace}/runs/{uid}/{call}."""
        namespace = request.match_info["namespace"]
        await self._authorize(request.headers.get(TOKEN_HEADER, ""), namespace)
        if (call := self._calls.get(request.match_info["call"])) is None:
            raise web.HTTPNotFound
        return await call(request, await self._reader(namespace, request.match_info["uid"]))

    async def _reader(self, namespace: str, uid: str) -> RunReader:
        store, is_stopping = self._conductor.store, partial(self._conductor.is_stopping, uid)
        live = self._conductor.runs.get(uid)
        if live and live.run.header.namespace == namespace:
            await live.journal.commit()
            return RunReader(live.run, store, partial(self._conductor.why_waiting, live), is_stopping, live.launching)
        kept = self._kept.get(uid)
        if kept is None or kept.namespace != namespace:
            kept = self._kept[uid] = _Kept(namespace)
        self._kept.move_to_end(uid)
        if len(self._kept) > _KEPT_RUNS:
            self._kept.popitem(last=False)
        async with kept.loading:
            if kept.reader:
                return kept.reader
            if (run := await Run.load(store, namespace, uid, to_read=True)) is None:
                raise NotFound(f"run {uid} in namespace {namespace}")
            reader = RunReader(run, store, is_stopping=is_stopping)
            if run.engine.ended is not None:
                kept.reader = reader
            return reader

    def _forget(self, uid: str) -> None:
        self._kept.pop(uid, None)

    async def _outline(self, request: web.Request, reader: RunReader) -> web.StreamResponse:
        return web.json_response(await reader.outline())

    async def _task_list(self, request: web.Request, reader: RunReader) -> web.StreamResponse:
        return web.json_response(await reader.task_list(**dict(TaskQuery.model_validate(dict(request.query)))))

    async def _spec(self, request: web.Request, reader: RunReader) -> web.StreamResponse:
        return web.json_response((await reader.spec()).dump())

    async def _picture(self, request: web.Request, reader: RunReader) -> web.StreamResponse:
        return web.json_response(await reader.picture(Framing.model_validate(dict(request.query))))

    async def _timeline(self, request: web.Request, reader: RunReader) -> web.StreamResponse:
        return web.json_response(await reader.timeline(Scope.model_validate(dict(request.query))))

    async def _instances(self, request: web.Request, reader: RunReader) -> web.StreamResponse:
        page = _Page.model_validate(dict(request.query))
        return web.json_response(await reader.instances(**dict(page)))

    async def _log(self, request: web.Request, reader: RunReader) -> web.StreamResponse:
        which = TryQuery.model_validate(dict(request.query))
        chunks = reader.log(which.task, which.index, callback=which.callback, try_number=which.try_number)
        # Fetched before the headers go out, so that an unknown instance is still an error.
        first = await anext(chunks, b"")
        response = web.StreamResponse(headers={"Content-Type": "application/octet-stream"})
        await response.prepare(request)
        await response.write(first)
        async for chunk in chunks:
            await response.write(chunk)
        return response

    async def _log_page(self, request: web.Request, reader: RunReader) -> web.StreamResponse:
        page = await reader.log_page(**dict(_LogPage.model_validate(dict(request.query))))
        headers = {OFFSET_HEADER: str(page.offset), COMPLETE_HEADER: str(page.complete).lower()}
        return web.Response(body=page.data, headers=headers)

    async def _rows(self, request: web.Request, reader: RunReader) -> web.StreamResponse:
        return web.json_response(await reader.rows(**dict(RowQuery.model_validate(dict(request.query)))))

    async def _details(self, request: web.Request, reader: RunReader) -> web.StreamResponse:
        return web.json_response(await reader.details(TryQuery.model_validate(dict(request.query)).which))

    async def _log_span(self, request: web.Request, reader: RunReader) -> web.StreamResponse:
        query = SpanQuery.model_validate(dict(request.query))
        span = await reader.log_span(query.which, after=query.after, before=query.before)
        return web.Response(body=span.data, headers={SPAN_HEADER: json.dumps(span[1:])})

    async def _rendered(self, request: web.Request, reader: RunReader) -> web.StreamResponse:
        return web.json_response(await reader.rendered(TryQuery.model_validate(dict(request.query)).which))

    async def _value(self, request: web.Request, reader: RunReader) -> web.StreamResponse:
        query = ValueQuery.model_validate(dict(request.query))
        return web.json_response(await reader.value(query.which, query.position))

    async def _object(self, request: web.Request, reader: RunReader) -> web.StreamResponse:
        span = _Range.model_validate(dict(request.query))
        return web.Response(body=await reader.read(span.name, span.offset, span.size))
