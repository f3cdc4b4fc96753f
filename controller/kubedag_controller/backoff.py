"""Waiting out an outage of the bucket or the API server."""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable, Iterator
from typing import TypeVar

logger = logging.getLogger(__name__)

T = TypeVar("T")


def pauses(longest: float = 5) -> Iterator[float]:
    pause = 0.1
    while True:
        yield pause * random.uniform(0.5, 1)
        pause = min(pause * 2, longest)


async def persist(call: Callable[[], Awaitable[T]], *, on: type[Exception]) -> T:
    """Repeat a call for as long as it raises this error."""
    delays = pauses()
    while True:
        try:
            return await call()
        except on as error:
            logger.warning("%s; trying again", error)
            await asyncio.sleep(next(delays))
