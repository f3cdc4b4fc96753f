"""A run's page."""

from aiohttp import web

from kubedag_cli.found import as_data
from kubedag_cli.ui.source import RUN, run_of

routes = web.RouteTableDef()


@routes.get(RUN)
async def run(request: web.Request) -> web.Response:
    found = await run_of(request)
    status = found.status
    details = {"live": not status.ended, **status.model_dump(include={"failures", "tasks"})}
    return web.json_response(as_data(found) | details)
