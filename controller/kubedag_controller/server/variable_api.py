"""The calls for Variables that tasks write: those of runners, and those of the `kubedag` command."""

from typing import Annotated, Any

from aiohttp import web
from pydantic import Field

from kubedag_controller.resources.base import JsonObject
from kubedag_controller.runs.live import Worker
from kubedag_controller.runs.variables import MAX_TOTAL, Rows, Variables, size_of
from kubedag_controller.server.messages import Message, body_of
from kubedag_controller.server.user_api import TOKEN_HEADER, Authorize
from kubedag_controller.store import Store


class _Read(Message):
    name: str | None
    given: list[str] = Field(default_factory=list)
    """Names that `run --env` has set. Until this run writes one, what others wrote does not count."""


class _Write(Message):
    attempt: int
    name: Annotated[str, Field(pattern="^AIRFLOW_VAR_[-._A-Z0-9x]+$", max_length=253)]
    text: Annotated[str, Field(pattern=r"^[^\x00]*$", max_length=120 * 1024)] | None
    replace: bool
    given: list[str] = Field(default_factory=list)


class _Forget(Message):
    forget: list[str]


async def read_variables(variables: Variables, store: Store, worker: Worker, body: Any) -> Rows:
    read = _Read.model_validate(body)
    rows = await variables.read(worker.live.run.header.namespace, read.name)
    if given := rows.keys() & read.given:
        marks = await store.keys(_marks(worker))
        given -= {key.rpartition("/")[2] for key in marks}
    return {name: text for name, text in rows.items() if name not in given}


def _marks(worker: Worker) -> str:
    """A folder with an empty object for each given Variable that the run has written."""
    return f"{worker.live.run.folder}written/"


async def write_variable(variables: Variables, store: Store, worker: Worker, body: Any) -> str | None:
    write = _Write.model_validate(body)

    def change(rows: Rows) -> None:
        # Checked here, with no await before the write, since the attempt may be given up at any moment.
        attempt = worker.attempt
        if worker.slot is None or attempt is None or attempt.id != write.attempt or attempt.ended is not None:
            raise web.HTTPGone(text="this attempt was given up, so it can no longer write a Variable")
        if write.replace or rows.get(write.name) is None:
            before = size_of(rows)
            rows[write.name] = write.text
            if size_of(rows) > max(before, MAX_TOTAL):
                raise web.HTTPConflict(
                    text=f"the Variables that tasks write may take {MAX_TOTAL >> 20} MiB in all: "
                    "make room with `kubedag variables delete`"
                )

    rows = await variables.change(worker.live.run.header.namespace, change)
    if write.name in write.given:
        await store.put(_marks(worker) + write.name, b"")
    return rows[write.name]


class SettingsApi:
    def __init__(self, variables: Variables, env_from: list[JsonObject], authorize: Authorize) -> None:
        self._variables = variables
        self._env_from = env_from
        self._authorize = authorize

    async def show(self, request: web.Request) -> web.StreamResponse:
        """Serves GET /api/v1/namespaces/{namespace}/settings."""
        written = await self._variables.read(await self._namespace(request), None)
        return web.json_response({"envFrom": self._env_from, "written": written})

    async def forget(self, request: web.Request) -> web.StreamResponse:
        """Serves PUT on the same path. Those Variables then come from the environment again."""
        namespace = await self._namespace(request)
        names = _Forget.model_validate(await body_of(request)).forget

        def change(rows: Rows) -> None:
            for name in names:
                rows.pop(name, None)

        await self._variables.change(namespace, change)
        return web.json_response({})

    async def _namespace(self, request: web.Request) -> str:
        namespace = request.match_info["namespace"]
        await self._authorize(request.headers.get(TOKEN_HEADER, ""), namespace)
        return namespace
