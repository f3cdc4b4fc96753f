"""Where a request's DAGs and runs come from. Each user has a source of their own, and with it their own caches."""

from collections.abc import Awaitable, Callable
from typing import Final, Protocol

from aiohttp import web

from kubedag_cli.errors import BadInput
from kubedag_cli.runs.found import FoundRun
from kubedag_controller.resources.dag import DagSpec

DAG: Final = "/api/{namespace}/dags/{dag}"
RUN: Final = "/api/{namespace}/runs/{run}"
SOURCE: Final = "kubedag.source"


class NotAdmitted(Exception):
    """The request does not prove who sent it."""


class Missing(BadInput):
    pass


class Source(Protocol):
    local: bool

    async def session(self) -> dict[str, object]:
        """`title` names the place, and `namespace` is the one to start in."""

    async def namespaces(self) -> list[str]:
        """Those to offer. The user may have rights in more."""

    async def board(self, namespace: str, call: str, query: dict[str, str]) -> object:
        """The answer to one of the board's calls."""

    async def run(self, namespace: str, name: str) -> FoundRun:
        """As it is now."""

    async def spec(self, namespace: str, dag: str) -> DagSpec:
        """As it is deployed, or as its latest local run had it."""

    async def bundle(self, namespace: str, digest: str) -> bytes: ...


Admit = Callable[[web.Request], Awaitable[Source]]
"""Gives the source of whoever sent a request to the API, or raises NotAdmitted."""


def source_of(request: web.Request) -> Source:
    source: Source = request[SOURCE]
    return source


async def run_of(request: web.Request) -> FoundRun:
    """For a route that starts with RUN."""
    return await source_of(request).run(request.match_info["namespace"], request.match_info["run"])


async def spec_of(request: web.Request) -> DagSpec:
    """For a route that starts with DAG."""
    return await source_of(request).spec(request.match_info["namespace"], request.match_info["dag"])
