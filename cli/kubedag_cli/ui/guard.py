"""Keeps the server on a user's machine to that user's browser.

The page holds a key in the storage of its origin, and sends it in a header. A cookie would also go to every other port
of this machine, and with requests that other sites cause.
"""

import secrets
from typing import Final

from aiohttp import web
from aiohttp.typedefs import Handler

from kubedag_cli.ui.source import NotAdmitted, Source

HOST: Final = "127.0.0.1"
KEY_HEADER: Final = "X-Kubedag-Key"


class Guard:
    def __init__(self, source: Source) -> None:
        self.key = secrets.token_urlsafe(24)
        self._source = source

    async def admit(self, request: web.Request) -> Source:
        if not secrets.compare_digest(request.headers.get(KEY_HEADER, "").encode(errors="replace"), self.key.encode()):
            raise NotAdmitted("open the link that `kubedag ui` printed when it started, to let this browser in")
        return self._source


@web.middleware
async def own_origin_only(request: web.Request, handler: Handler) -> web.StreamResponse:
    # Any port will do, since a tunnel may change it.
    name, colon, port = request.host.partition(":")
    if name not in (HOST, "localhost") or (colon and not port.isdecimal()):
        raise web.HTTPForbidden(text=f"this server answers only as {HOST}")
    if request.headers.get("Origin", own := f"http://{request.host}") != own:
        raise web.HTTPForbidden(text="this server answers only its own pages")
    if name != HOST and request.path == "/":
        # To a browser that is another origin, which does not hold the key.
        raise web.HTTPTemporaryRedirect(f"http://{HOST}{colon}{port}/")
    return await handler(request)
