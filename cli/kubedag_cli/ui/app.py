"""The server that all modes share. They differ only in how they admit a request."""

import re
from pathlib import Path
from typing import Final

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from kubedag_cli.ui.api import (
    actions,
    board,
    code,
    graph,
    instances,
    runs,
    session,
)
from kubedag_cli.ui.replies import errors_as_json
from kubedag_cli.ui.source import SOURCE, Admit, Missing
from kubedag_cli.ui.tickets import Tickets

_VIEWS: Final = (
    actions,
    board,
    code,
    graph,
    instances,
    runs,
    session,
)
_STATIC: Final = Path(__file__).with_name("static")
_NAMESPACE: Final = re.compile(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")
_HEADERS: Final = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def make_app(admit: Admit, *guards: Middleware) -> web.Application:
    """Every route below /api/ needs `admit`. The others hold no user's data."""
    tickets = Tickets()

    @web.middleware
    async def admitted(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path.startswith("/api/"):
            request[SOURCE] = tickets.redeem(request) if "ticket" in request.query else await admit(request)
            if not _NAMESPACE.fullmatch(namespace := request.match_info.get("namespace", "default")):
                raise Missing(f"{namespace!r} cannot be a namespace: those hold lower-case letters, digits and dashes")
        return await handler(request)

    app = web.Application(middlewares=[errors_as_json, *guards, admitted])
    app.on_response_prepare.append(_add_headers)
    app.add_routes([web.get("/", _page), web.static("/static", _STATIC), web.post("/api/tickets", tickets.issue)])
    for view in _VIEWS:
        app.add_routes(view.routes)
    return app


async def _page(_: web.Request) -> web.FileResponse:
    return web.FileResponse(_STATIC / "index.html")


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store" if request.path.startswith("/api/") else "no-cache")
