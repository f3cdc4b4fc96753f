"""The API server's client and the store, telling someone of each request that fails."""

import contextlib
from collections.abc import AsyncIterator, Callable
from typing import Any

import aiohttp

from kubedag_controller.cluster.api import Kube, Refused, Unreachable
from kubedag_controller.store import Unavailable
from kubedag_controller.store.s3 import S3Store


class WatchedKube(Kube):
    on_unreachable: Callable[[], None]
    on_denied: Callable[[], None]

    @contextlib.asynccontextmanager
    async def open(self, *arguments: Any, **options: Any) -> AsyncIterator[aiohttp.ClientResponse]:
        try:
            async with super().open(*arguments, **options) as response:
                yield response
        except Unreachable:
            self.on_unreachable()
            raise
        except Refused as error:
            # Other refusals, such as "not found" and "already exists", are ordinary answers.
            if error.status in (401, 403):
                self.on_denied()
            raise


class WatchedStore(S3Store):
    on_unavailable: Callable[[], None]

    async def _call(self, *arguments: Any, **options: Any) -> Any:
        try:
            return await super()._call(*arguments, **options)
        except Unavailable:
            self.on_unavailable()
            raise
