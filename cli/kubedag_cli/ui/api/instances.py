"""A task's page: its instances, and the log, XComs and rendered fields of one."""

import json
from collections.abc import AsyncIterator

from aiohttp import web

from kubedag.names import slug
from kubedag.xcom import Unreadable
from kubedag_cli.errors import Trouble
from kubedag_cli.runs.found import started, stored_log
from kubedag_cli.ui import values
from kubedag_cli.ui.replies import query, reply
from kubedag_cli.ui.source import RUN, run_of
from kubedag_controller.runs.reader import Reader, Which
from kubedag_controller.server.user_api import SPAN_HEADER, RowQuery, SpanQuery, TryQuery, ValueQuery

routes = web.RouteTableDef()


async def _reader(request: web.Request) -> Reader:
    return started(await run_of(request))


@routes.get(f"{RUN}/rows")
async def rows(request: web.Request) -> web.Response:
    return reply(await (await _reader(request)).rows(**dict(query(request, RowQuery))))


@routes.get(f"{RUN}/instance")
async def instance(request: web.Request) -> web.Response:
    return reply(await (await _reader(request)).details(query(request, TryQuery).which))


@routes.get(f"{RUN}/instance/rendered")
async def rendered(request: web.Request) -> web.Response:
    return reply(await (await _reader(request)).rendered(query(request, TryQuery).which))


@routes.get(f"{RUN}/instance/log")
async def log(request: web.Request) -> web.Response:
    asked = query(request, SpanQuery)
    span = await (await _reader(request)).log_span(asked.which, after=asked.after, before=asked.before)
    return web.Response(body=span.data, headers={SPAN_HEADER: json.dumps(span[1:])})


@routes.get(f"{RUN}/instance/log/file")
async def log_file(request: web.Request) -> web.StreamResponse:
    asked, reader = query(request, TryQuery), await _reader(request)
    return await _send(request, asked, "", "log", _whole_log(reader, asked.which))


@routes.get(f"{RUN}/instance/value")
async def value(request: web.Request) -> web.Response:
    asked, reader = query(request, ValueQuery), await _reader(request)
    key, stored = await reader.value(asked.which, asked.position)
    try:
        shown = await values.preview_of(reader, key, stored)
    except Unreadable as error:
        raise Trouble(f"this value cannot be read: {error}") from None
    about = {"size": values.size_of(stored), "backend": stored.get("backend", "")[:200]}
    return reply({**shown, **about, "file": values.file_of(reader, stored, shown).ending})


@routes.get(f"{RUN}/instance/value/file")
async def value_file(request: web.Request) -> web.StreamResponse:
    asked, reader = query(request, ValueQuery), await _reader(request)
    key, stored = await reader.value(asked.which, asked.position)
    return await _send(
        request, asked, key, *values.file_of(reader, stored, await values.preview_of(reader, key, stored))
    )


async def _whole_log(reader: Reader, which: Which) -> AsyncIterator[bytes]:
    chosen = (await reader.details(which))["chosen"]
    for attempt in chosen["attempts"] if chosen else ():
        async for data in stored_log(reader, which, attempt):
            yield data


async def _send(
    request: web.Request, asked: TryQuery, what: str, ending: str, content: AsyncIterator[bytes]
) -> web.StreamResponse:
    # Fetched before the headers go out, so that what is missing is still an error.
    first = await anext(content, b"")
    parts = [
        slug(asked.task, 80),
        *map(str, asked.index),
        f"try{asked.try_number}" if asked.try_number else "",
        slug(what, 40),
    ]
    name = f"{'-'.join(filter(None, parts)) or 'value'}.{ending}"
    headers = {"Content-Type": "application/octet-stream", "Content-Disposition": f'attachment; filename="{name}"'}
    response = web.StreamResponse(headers=headers)
    await response.prepare(request)
    await response.write(first)
    async for block in content:
        await response.write(block)
    return response
