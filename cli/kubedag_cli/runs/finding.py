"""From a name to a run, on this machine or on the cluster."""

import contextlib
from collections.abc import AsyncIterator

from kubedag_cli.errors import BadInput
from kubedag_cli.runs import local_runs
from kubedag_cli.runs.found import FoundRun
from kubedag_cli.target import Target


@contextlib.asynccontextmanager
async def found_run(name: str, target: Target, *, local: bool) -> AsyncIterator[FoundRun]:
    if local or local_runs.exists(name):
        yield await local_runs.find(name)
        return
    async with contextlib.AsyncExitStack() as stack:
        try:
            from kubedag_cli.cluster import connection, lookup, runs

            kube = await stack.enter_async_context(connection.connected(target))
            run = runs.ClusterRun(kube, await lookup.find_run(kube, name))
        except (BadInput, ModuleNotFoundError) as error:
            if local_runs.names(name):
                raise BadInput(f"{error}. For the latest run of {name} on this machine, add --local") from None
            raise
        yield run
