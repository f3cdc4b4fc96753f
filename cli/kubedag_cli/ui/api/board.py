"""The list of DAGs, a DAG's grid, and assets."""

from aiohttp import web

from kubedag_cli.ui.replies import query, reply
from kubedag_cli.ui.source import Missing, source_of
from kubedag_controller.board.calls import CALLS

routes = web.RouteTableDef()


@routes.get(f"/api/{{namespace}}/board/{{call:{'|'.join(CALLS)}}}")
async def board(request: web.Request) -> web.Response:
    namespace, call, asked = request.match_info["namespace"], request.match_info["call"], dict(request.query)
    query(request, CALLS[call][0])
    if (found := await source_of(request).board(namespace, call, asked)) is None:
        what = f"DAG {asked['dag']!r}" if call == "dag" else f"asset {asked['uri']!r}"
        raise Missing(f"there is no {what} in namespace {namespace}")
    return reply(found)
