"""One place that turns errors into replies: 4xx is final, and 503 means ask again."""

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError

from kubedag_controller.store import NotFound, Unavailable
from kubedag_controller.store.journal import Damaged


@web.middleware
async def explain_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:5])
        raise web.HTTPBadRequest(text=ascii("; ".join(problems))) from None
    except NotFound as error:
        raise web.HTTPNotFound(text=f"not found: {error}") from None
    except Damaged as error:
        raise web.HTTPConflict(text=str(error)) from None
    except Unavailable as error:
        raise web.HTTPServiceUnavailable(text=str(error)) from None
