"""Downloads. A link carries no header, so the page first trades its key for a ticket: one use, of one URL, soon."""

import asyncio
import secrets
from typing import Final

from aiohttp import web
from pydantic import BaseModel

from kubedag_cli.ui.replies import body
from kubedag_cli.ui.source import NotAdmitted, Source, source_of

_SECONDS: Final = 30


class _Wanted(BaseModel):
    path: str
    query: dict[str, str]


class Tickets:
    def __init__(self) -> None:
        self._open: dict[str, tuple[_Wanted, Source]] = {}

    async def issue(self, request: web.Request) -> web.Response:
        self._open[ticket := secrets.token_urlsafe()] = await body(request, _Wanted), source_of(request)
        asyncio.get_running_loop().call_later(_SECONDS, self._open.pop, ticket, None)
        return web.json_response({"ticket": ticket})

    def redeem(self, request: web.Request) -> Source:
        query = dict(request.query)
        found = self._open.pop(query.pop("ticket"), None)
        if not found or request.method != "GET" or found[0] != _Wanted(path=request.path, query=query):
            raise NotAdmitted("this download link has been used, or has expired")
        return found[1]
