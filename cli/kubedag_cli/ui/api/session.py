"""Whom and what the page is for."""

from aiohttp import web

from kubedag.version import __version__
from kubedag_cli.ui.replies import reply
from kubedag_cli.ui.source import source_of

routes = web.RouteTableDef()


@routes.get("/api/session")
async def session(request: web.Request) -> web.Response:
    source = source_of(request)
    return reply({"local": source.local, "version": __version__, **await source.session()})


@routes.get("/api/namespaces")
async def namespaces(request: web.Request) -> web.Response:
    return reply(await source_of(request).namespaces())
