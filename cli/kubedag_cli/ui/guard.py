"""Keeps the server on a user's machine to that user's browser.

The page holds a key in the storage of its origin, and sends it in a header. A cookie would also go to every other port
of this machine, and with requests that other sites cause. The origin is new at each start, since a page that another
user once served on this port can stay behind in the browser, and would read the key.
"""

import secrets
import sys
from typing import Final

from aiohttp import web
from aiohttp.typedefs import Handler

from kubedag_cli.ui.source import NotAdmitted, Source

KEY_HEADER: Final = "X-Kubedag-Key"


class Guard:
    def __init__(self, source: Source) -> None:
        self.key = secrets.token_urlsafe(24)
        # Safari does not know the names below localhost.
        self.host = "localhost" if sys.platform == "darwin" else f"kubedag-{secrets.token_hex(8)}.localhost"
        self._source = source

    async def admit(self, request: web.Request) -> Source:
        if not secrets.compare_digest(request.headers.get(KEY_HEADER, "").encode(errors="replace"), self.key.encode()):
            raise NotAdmitted("open the link that `kubedag ui` printed when it started, to let this browser in")
        return self._source

    @web.middleware
    async def own_origin_only(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        # Any port will do, since a tunnel may change it.
        name, colon, port = request.host.partition(":")
        is_loopback = name in ("127.0.0.1", "localhost") or name.endswith(".localhost")
        if not is_loopback or (colon and not port.isdecimal()):
            raise web.HTTPForbidden(text="this server answers only as localhost")
        if request.headers.get("Origin", own := f"http://{request.host}") != own:
            raise web.HTTPForbidden(text="this server answers only its own pages")
        if name not in (self.host, "localhost") and request.path == "/":
            # A link from a task, a colleague or an earlier start leads to the origin that holds the key.
            raise web.HTTPTemporaryRedirect(f"http://{self.host}{colon}{port}/")
        return await handler(request)
