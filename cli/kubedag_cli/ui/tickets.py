"""Downloads. A link carries no header, so the page first trades its key for a ticket: one use, of one URL, soon."""

import asyncio
import hashlib
import json
import secrets
from typing import Final

from aiohttp import web
from pydantic import BaseModel

from kubedag_cli.ui.replies import body, reply
from kubedag_cli.ui.source import NotAdmitted, Source, source_of

_SECONDS: Final = 30


class _Wanted(BaseModel):
    path: str
    query: dict[str, str]

    def digest(self) -> bytes:
        """It is kept in place of the request, whose size the visitor decides."""
        return hashlib.sha256(json.dumps([self.path, self.query], sort_keys=True).encode()).digest()


class Tickets:
    def __init__(self) -> None:
        self._open: dict[str, tuple[bytes, Source]] = {}

    async def issue(self, request: web.Request) -> web.Response:
        self._open[ticket := secrets.token_urlsafe()] = (await body(request, _Wanted)).digest(), source_of(request)
        asyncio.get_running_loop().call_later(_SECONDS, self._open.pop, ticket, None)
        return reply({"ticket": ticket})

    def redeem(self, request: web.Request) -> Source:
        query = dict(request.query)
        found = self._open.pop(query.pop("ticket"), None)
        if not found or request.method != "GET" or found[0] != _Wanted(path=request.path, query=query).digest():
            raise NotAdmitted("this download link has been used, or has expired")
        return found[1]
