"""A run's page and its overview."""

import contextlib

from aiohttp import web

from kubedag.names import resource_name
from kubedag_cli.runs.found import as_data, started
from kubedag_cli.ui.api.actions import as_text
from kubedag_cli.ui.replies import query, reply
from kubedag_cli.ui.source import RUN, Missing, run_of, source_of
from kubedag_controller.server.user_api import TaskQuery

routes = web.RouteTableDef()


@routes.get(RUN)
async def run(request: web.Request) -> web.Response:
    found = await run_of(request)
    status, dag = found.status, found.identity["dag"]
    details = {"live": not status.ended, "dag_name": resource_name(dag) if source_of(request).local else dag}
    return reply(as_data(found) | details | status.model_dump(include={"failures"}))


@routes.get(f"{RUN}/opening")
async def opening(request: web.Request) -> web.Response:
    """Has the run's journal read while the page still fetches its scripts."""
    with contextlib.suppress(Missing):
        if (found := await run_of(request)).status.started_at:
            await found.reader().instances(0, 1, task="")
    return reply({})


@routes.get(f"{RUN}/task-list")
async def task_list(request: web.Request) -> web.Response:
    return reply(await started(await run_of(request)).task_list(**dict(query(request, TaskQuery))))


@routes.get(f"{RUN}/conf")
async def conf(request: web.Request) -> web.Response:
    return reply([(name, as_text(value)) for name, value in (await run_of(request)).conf.items()])
