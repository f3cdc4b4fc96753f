"""Serving the APIs."""

import contextlib
import ssl
from collections.abc import AsyncIterator, Iterable
from typing import Final

from aiohttp import web

from kubedag.wire import MAX_REQUEST
from kubedag_controller.server.errors import explain_errors

RUNNER_PATH: Final = "/runner/{protocol}/{call}"
USER_PATH: Final = "/api/v1/namespaces/{namespace:[a-z0-9-]+}/runs/{uid:[a-z0-9-]+}/{call}"
BOARD_PATH: Final = "/api/v1/namespaces/{namespace:[a-z0-9-]+}/board/{call}"
BUNDLE_PATH: Final = "/api/v1/namespaces/{namespace:[a-z0-9-]+}/bundles/{digest:[0-9a-f]{64}}"
BUNDLE_PART_PATH: Final = BUNDLE_PATH + "/{part:[0-9]}"
SETTINGS_PATH: Final = "/api/v1/namespaces/{namespace:[a-z0-9-]+}/settings"


@contextlib.asynccontextmanager
async def serving(
    routes: Iterable[web.RouteDef], *, host: str | None, port: int, tls: ssl.SSLContext | None = None
) -> AsyncIterator[int]:
    """Gives the port."""
    app = web.Application(middlewares=[explain_errors], client_max_size=MAX_REQUEST)
    app.add_routes(routes)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port, backlog=1024, ssl_context=tls).start()
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()
