"""Work that nobody waits for. If any of it fails, the controller stops, and its successor recovers from the journal."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Coroutine
from typing import Any


class Background:
    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()
        self._failure: asyncio.Future[BaseException] = asyncio.get_running_loop().create_future()

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._done)
        return task

    @contextlib.asynccontextmanager
    async def supervising(self) -> AsyncIterator[None]:
        """A block that the first failure of any work interrupts, and raises from."""
        task = asyncio.current_task()
        assert task

        def interrupt(_: object) -> None:
            task.cancel()

        self._failure.add_done_callback(interrupt)
        try:
            yield
        except asyncio.CancelledError:
            if not self._failure.done():
                raise
            task.uncancel()
            raise self._failure.result() from None
        finally:
            self._failure.remove_done_callback(interrupt)

    async def drain(self) -> None:
        while self._tasks and not self._failure.done():
            work: list[asyncio.Future[Any]] = [*self._tasks, self._failure]
            await asyncio.wait(work, return_when=asyncio.FIRST_COMPLETED)

    async def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and not self._failure.done():
            self._failure.set_result(error)
