"""What the rows of one sitting share."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from pathlib import Path

from benchmarks.cluster import Cluster
from benchmarks.peer import executors
from kubedag_controller.cluster.api import Kube


class Sitting:
    cluster: Cluster
    """Only while a row that needs it is measured."""

    def __init__(self, folder: Path, *, scale: float, rounds: int, with_airflow: bool) -> None:
        self.folder = folder
        self.rounds = range(rounds)
        self.with_airflow = with_airflow
        self._scale = scale
        self._airflow: dict[tuple[str, int], asyncio.Task[executors.Times]] = {}

    def scaled(self, size: int) -> int:
        return max(2, round(size * self._scale))

    @contextlib.asynccontextmanager
    async def prepared(self, *, on_cluster: bool) -> AsyncIterator[None]:
        """A row leaves nothing behind for the next, even if it fails."""
        async with contextlib.AsyncExitStack() as stack:
            if on_cluster:
                kube = await Kube.from_kubeconfig(None)
                stack.push_async_callback(kube.close)
                self.cluster = Cluster(kube)
                stack.push_async_callback(self.cluster.clear)
                await self.cluster.clear()
            yield

    async def airflow(self, executor: str, width: int) -> executors.Times:
        """Measured once, however many rows compare with it."""
        if (executor, width) not in self._airflow:
            self._airflow[executor, width] = asyncio.create_task(executors.measure(self.cluster, executor, width))
        return await self._airflow[executor, width]
