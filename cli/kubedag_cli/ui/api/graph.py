"""The graph of a DAG or a run, and a run's timeline."""

from aiohttp import web

from kubedag_cli.runs.found import started
from kubedag_cli.ui.replies import query, reply
from kubedag_cli.ui.source import DAG, RUN, run_of, spec_of
from kubedag_controller.engine.graph import Graph
from kubedag_controller.runs.picture import Framing, picture
from kubedag_controller.runs.timeline import Scope

routes = web.RouteTableDef()


@routes.get(f"{DAG}/graph")
async def dag_graph(request: web.Request) -> web.Response:
    return reply(picture(Graph(await spec_of(request)), {}, query(request, Framing)))


@routes.get(f"{RUN}/graph")
async def run_graph(request: web.Request) -> web.Response:
    return reply(await started(await run_of(request)).picture(query(request, Framing)))


@routes.get(f"{RUN}/timeline")
async def timeline(request: web.Request) -> web.Response:
    return reply(await started(await run_of(request)).timeline(query(request, Scope)))
