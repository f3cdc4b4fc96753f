"""What the UI asks about a whole namespace. It changes nothing."""

from collections.abc import Callable

from aiohttp import web

from kubedag_controller.board.calls import CALLS, answer
from kubedag_controller.board.shelf import Shelf
from kubedag_controller.server.user_api import TOKEN_HEADER, Authorize


class BoardApi:
    def __init__(self, shelf_of: Callable[[str], Shelf], authorize: Authorize) -> None:
        self._shelf_of = shelf_of
        self._authorize = authorize

    async def handle(self, request: web.Request) -> web.StreamResponse:
        """Serves GET /api/v1/namespaces/{namespace}/board/{call}."""
        namespace, call = request.match_info["namespace"], request.match_info["call"]
        await self._authorize(request.headers.get(TOKEN_HEADER, ""), namespace)
        if call not in CALLS:
            raise web.HTTPNotFound
        return web.json_response(await answer(self._shelf_of(namespace), call, dict(request.query)))
