"""A replica that does not lead passes requests on, so that it does not matter which one the Service picks."""

import asyncio
from typing import Any, Final

import aiohttp
from aiohttp import web
from multidict import CIMultiDict, CIMultiDictProxy

from kubedag_controller.cluster.config import Config
from kubedag_controller.cluster.tls import Certificates

_FORWARDED: Final = "X-Kubedag-Forwarded"
_OF_ONE_HOP: Final = frozenset({"connection", "expect", "keep-alive", "transfer-encoding", "upgrade"})
_CONNECT_SECONDS: Final = 3


class Standby:
    def __init__(self, config: Config, certificates: Certificates | None) -> None:
        self._config = config
        self._certificates = certificates
        self._leader: str | None = None
        self._under_way: set[asyncio.Timeout] = set()

    def follow(self, leader: str | None) -> None:
        if leader != self._leader:
            self._leader = leader
            # The old leader may be frozen, and never answer.
            for wait in self._under_way:
                wait.reschedule(0)
            self._under_way.clear()

    async def forward(self, request: web.Request) -> web.StreamResponse:
        if self._leader is None or _FORWARDED in request.headers:
            raise _no_leader()
        response = web.StreamResponse()
        try:
            async with asyncio.timeout(None) as wait:
                self._under_way.add(wait)
                try:
                    await self._relay(request, self._leader, response)
                finally:
                    self._under_way.discard(wait)
        except (aiohttp.ClientError, OSError):
            if not response.prepared:
                raise _no_leader() from None
            # Ending it in good order would pass half a reply off as a whole one.
            if request.transport:
                request.transport.abort()
        return response

    async def _relay(self, request: web.Request, leader: str, response: web.StreamResponse) -> None:
        url = request.rel_url.build(scheme=self._config.scheme, host=leader, port=self._config.port)
        options: dict[str, Any] = {
            "headers": CIMultiDict([*_passed_on(request.headers), (_FORWARDED, "true")]),
            "data": request.content if request.body_exists else None,
        }
        if self._certificates:
            options |= {"ssl": self._certificates.client, "server_hostname": self._config.host}
        timeout = aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS)
        async with (
            aiohttp.ClientSession(timeout=timeout, auto_decompress=False) as session,
            session.request(request.method, url.join(request.rel_url), allow_redirects=False, **options) as reply,
        ):
            response.set_status(reply.status)
            response.headers.extend(_passed_on(reply.headers))
            await response.prepare(request)
            async for chunk in reply.content.iter_any():
                await response.write(chunk)


def _passed_on(headers: CIMultiDictProxy[str]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers.items() if name.lower() not in _OF_ONE_HOP]


def _no_leader() -> web.HTTPException:
    refusal = web.HTTPServiceUnavailable(text="no replica is leading at the moment")
    # So that the next request may reach another.
    refusal.force_close()
    return refusal
