"""Requests as models, and results and errors as JSON."""

import json
import logging
import sys
from typing import TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, ValidationError

from kubedag_cli.errors import BadInput, Forbidden, Trouble
from kubedag_cli.ui.source import Missing, NotAdmitted
from kubedag_controller.resources.problems import Invalid
from kubedag_controller.store import NotFound

logger = logging.getLogger(__name__)

Asked = TypeVar("Asked", bound=BaseModel)


def query(request: web.Request, model: type[Asked]) -> Asked:
    try:
        return model.model_validate(dict(request.query))
    except ValidationError as error:
        raise _bad(error) from None


async def body(request: web.Request, model: type[Asked]) -> Asked:
    try:
        return model.model_validate_json(await request.read())
    except ValidationError as error:
        raise _bad(error) from None


def reply(data: object, status: int = 200) -> web.Response:
    """Without escapes, which would triple the size of text in most scripts. Only half a surrogate pair needs one."""
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return web.Response(body=text.encode(errors="backslashreplace"), status=status, content_type="application/json")


def _bad(error: ValidationError) -> BadInput:
    return BadInput("\n".join(f"{'.'.join(map(str, e['loc'])) or 'the request'}: {e['msg']}" for e in error.errors()))


@web.middleware
async def errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPRedirection:
        raise
    except Exception as error:
        if request.writer.output_size:
            # Only a broken connection can still tell the browser that a download is incomplete.
            raise
        status, message = _explain(error)
        return reply({"error": message}, status=status)


def _explain(error: Exception) -> tuple[int, str]:
    # Local runs need none of the cluster extra.
    if "kubedag_controller.cluster.api" in sys.modules:
        from kubedag_cli.cluster.connection import explained
        from kubedag_controller.cluster.api import Refused, Unreachable

        if isinstance(error, Refused):
            if error.status == 401:
                return 401, str(explained(error))
            error = explained(error)
        elif isinstance(error, Unreachable):
            error = Trouble(str(error))
    match error:
        case web.HTTPException():
            return error.status, error.text or error.reason
        case NotAdmitted():
            return 401, str(error)
        case Forbidden():
            return 403, str(error)
        case Missing() | NotFound():
            return 404, str(error)
        case Invalid():
            return 400, "\n".join(error.problems)
        case BadInput():
            return 400, str(error)
        case Trouble():
            return 502, str(error)
    logger.error("a request failed", exc_info=error)
    return 500, f"a fault in kubedag: {type(error).__name__}: {error}"
