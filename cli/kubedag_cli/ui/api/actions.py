"""Changes, through the code of the verbs that make them. Kubernetes decides who may.

Only `kubedag run` makes local runs, since it has the user's files and environment. For those, the reply is its command.
"""

import asyncio
import contextlib
import json
import shlex
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any, Final, cast

from aiohttp import web
from pydantic import BaseModel, RootModel

from kubedag_cli.errors import BadInput, Trouble
from kubedag_cli.runs.request import run_request
from kubedag_cli.ui.replies import body, reply
from kubedag_cli.ui.source import DAG, RUN, source_of, spec_of
from kubedag_controller.resources.params import resolve_params

if TYPE_CHECKING:
    from kubedag_cli.ui.cluster_source import ClusterSource

_PATIENCE: Final = 20
_RIGHTS: Final = {"trigger": ("create", "dagruns"), "change": ("create", "dagactions"), "pause": ("patch", "dags")}

routes = web.RouteTableDef()


class _Trigger(BaseModel):
    conf: str
    logical_date: str | None = None
    run_id: str | None = None
    task: str | None = None
    from_run: str | None = None


class _Pause(BaseModel):
    paused: bool


def as_text(value: Any) -> str:
    """A browser's JSON would reorder keys, round large integers and make 1 of 1.0."""
    return json.dumps(value, ensure_ascii=False)


@routes.get("/api/{namespace}/rights")
async def rights(request: web.Request) -> web.Response:
    """For each kind of change, why the user may not make it, or null. It only spares them a refusal."""
    source, namespace = _cluster(request), request.match_info["namespace"]

    async def objection(verb: str, plural: str) -> str | None:
        if await source.may(verb, plural, namespace, request.query.get("dag", "") if plural == "dags" else ""):
            return None
        return f"You may not {verb} {plural} in namespace {namespace}. The chart's editor role allows it."

    found = await asyncio.gather(*(objection(*right) for right in _RIGHTS.values()))
    return reply(dict(zip(_RIGHTS, found, strict=True)))


@routes.get(f"{DAG}/params")
async def params(request: web.Request) -> web.Response:
    found = (await spec_of(request)).params
    return reply(
        [
            {
                "name": param.name,
                "description": param.description,
                "schema": param.json_schema,
                "choices": list(map(as_text, _choices(param.json_schema))),
                "default": None if param.required else as_text(param.default),
            }
            for param in found
        ]
    )


def _choices(schema: dict[str, Any]) -> list[Any]:
    if isinstance(items := schema.get("items"), dict):
        schema = items
    return choices if isinstance(choices := schema.get("enum"), list) else []


@routes.post(f"{DAG}/trigger")
async def trigger(request: web.Request) -> web.Response:
    asked, namespace, name = await body(request, _Trigger), request.match_info["namespace"], request.match_info["dag"]
    if source_of(request).local:
        return reply({"command": await _command(request, asked)})
    from kubedag_cli.cluster.actions import start_run

    dag = await (source := _cluster(request)).dag(namespace, name)
    run = await start_run(source.kube, dag, conf=asked.conf, logical_date=asked.logical_date, run_id=asked.run_id)
    return reply({"run": run["metadata"]["name"]})


async def _command(request: web.Request, asked: _Trigger) -> str:
    spec, name = await spec_of(request), request.match_info["dag"]
    conf = run_request({"dag": name}, conf=asked.conf, logical_date=asked.logical_date).conf
    resolve_params(spec, conf)
    flags = {"dag": spec.dag_id or name, "task": asked.task, "from-run": asked.from_run}
    flags |= {"conf": asked.conf if conf else None, "logical-date": asked.logical_date}
    words = [f"--{flag}={shlex.quote(value)}" for flag, value in flags.items() if value]
    return " ".join(["kubedag run", shlex.quote(spec.code.file if spec.code else "."), *words])


@routes.post(f"{DAG}/pause")
async def pause(request: web.Request) -> web.Response:
    source, paused = _cluster(request), (await body(request, _Pause)).paused
    from kubedag_cli.cluster import actions

    namespace = request.match_info["namespace"]
    name = (await source.dag(namespace, request.match_info["dag"]))["metadata"]["name"]
    dag = await actions.set_paused(source.kube, namespace, name, paused=paused)
    async with _answered():
        return reply({"message": await actions.confirm_paused(source.kube, dag)})


@routes.post(f"{RUN}/{{kind:cancel|retry|clear|mark}}")
async def change(request: web.Request) -> web.Response:
    source, fields = _cluster(request), (await body(request, RootModel[dict[str, Any]])).root
    from kubedag_cli.cluster import actions

    namespace, kind, run = (request.match_info[key] for key in ("namespace", "kind", "run"))
    action = await actions.create_action(source.kube, namespace, kind, fields | {"run": run})
    async with _answered():
        statuses = [status async for status in actions.action_statuses(source.kube, action)]
    if not statuses or statuses[-1].phase != "Succeeded":
        raise BadInput(statuses[-1].message if statuses else "the action was deleted")
    return reply({"message": statuses[-1].message})


@contextlib.asynccontextmanager
async def _answered() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(_PATIENCE):
            yield
    except TimeoutError:
        raise Trouble(f"no controller answered in {_PATIENCE} s. The request stands, so do not repeat it") from None


def _cluster(request: web.Request) -> "ClusterSource":
    if (source := source_of(request)).local:
        raise BadInput("a local run cannot be changed: `kubedag run` makes another")
    return cast("ClusterSource", source)
