"""Delivers events from a queue of bounded size. Whatever the endpoint does, the worst outcome is a counted drop."""

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import Callable
from typing import Final, Literal, get_args

import aiohttp

from kubedag_controller.backoff import pauses
from kubedag_controller.lineage.endpoint import Endpoint
from kubedag_controller.lineage.resolver import DetachedResolver

Fate = Literal["sent", "overflowed", "refused", "expired"]

MAX_BYTES: Final = 16 * 2**20
KEEP_SECONDS: Final = 600
_LANES: Final = 8
_REQUEST_SECONDS: Final = 10
_PASSING: Final = frozenset({408, 429, 502, 503, 504})
# Any other server error may be about this very event, which must not keep the rest waiting.
_TRIES_ON_ERROR: Final = 3


class Sender:
    def __init__(self, endpoint: Endpoint, *, max_bytes: int = MAX_BYTES, keep: float = KEEP_SECONDS) -> None:
        self.on_trouble: Callable[[str], None] = lambda problem: None
        """Told at most once a minute."""
        self.fates: Counter[Fate] = Counter(dict.fromkeys(get_args(Fate), 0))
        self.queued = 0
        self.problem = "it did not answer in time"
        """The latest."""
        self._url = endpoint.url
        self._max_bytes, self._keep = max_bytes, keep
        self._bytes = 0
        self._is_down = False
        self._moved_at = self._quiet_until = time.monotonic()
        self._moved = asyncio.Event()
        key = {"Authorization": f"Bearer {endpoint.api_key}"} if endpoint.api_key else {}
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(resolver=DetachedResolver()),
            headers={"Content-Type": "application/json"} | key,
            timeout=aiohttp.ClientTimeout(total=_REQUEST_SECONDS),
        )
        self._lanes: list[asyncio.Queue[tuple[float, bytes]]] = [asyncio.Queue() for _ in range(_LANES)]
        self._tasks = [asyncio.create_task(self._drain(lane)) for lane in self._lanes]

    def offer(self, make: Callable[[], tuple[str, bytes]], *, is_bulk: bool = False) -> None:
        """`make` gives a key and the event, and is called only if there is room. Events of one key keep their order.

        Bulk gets half the room, so that one wide map cannot crowd out every other run.
        """
        if self._bytes >= self._max_bytes // (2 if is_bulk else 1):
            self.fates["overflowed"] += 1
            return
        key, data = make()
        if not self.queued:
            self._moved_at = time.monotonic()
        self.queued += 1
        self._bytes += len(data)
        self._lanes[hash(key) % _LANES].put_nowait((time.monotonic() + self._keep, data))

    async def close(self, patience: float) -> None:
        """Waits at most that long for the rest, and not for an endpoint that is down or has been silent so long."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(patience):
                while self.queued and not self._is_down:
                    self._moved.clear()
                    await asyncio.wait_for(self._moved.wait(), self._moved_at + patience - time.monotonic())
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._session.close()
        self.fates["expired"] += self.queued
        self.queued = 0

    async def _drain(self, lane: asyncio.Queue[tuple[float, bytes]]) -> None:
        while True:
            deadline, data = await lane.get()
            self.fates[await self._deliver(data, deadline)] += 1
            self.queued -= 1
            self._bytes -= len(data)
            self._moved_at = time.monotonic()
            self._moved.set()

    async def _deliver(self, data: bytes, deadline: float) -> Fate:
        delays, errors = pauses(), 0
        while time.monotonic() < deadline:
            status = await self._post(data)
            self._is_down = status is None or status in _PASSING
            self._moved.set()
            if status and not self._is_down:
                errors += 1
                if status < 500 or errors == _TRIES_ON_ERROR:
                    return "sent" if status < 300 else "refused"
            await asyncio.sleep(next(delays))
        return "expired"

    async def _post(self, data: bytes) -> int | None:
        try:
            # A redirect would turn the POST into a GET, whose success would pass for a delivery.
            async with self._session.post(self._url, data=data, allow_redirects=False) as reply:
                if reply.status >= 300:
                    self._complain(f"it answered {reply.status} {reply.reason}")
                await reply.content.read(4096)
                return reply.status
        except aiohttp.ClientConnectorError as error:
            self._complain(str(error))
        except TimeoutError:
            self._complain("it did not answer in time")
        except (aiohttp.ClientError, OSError, ValueError) as error:
            # Their text can hold the whole URL.
            self._complain(f"the request failed with {type(error).__name__}")
        return None

    def _complain(self, problem: str) -> None:
        self.problem = problem
        if (now := time.monotonic()) >= self._quiet_until:
            self._quiet_until = now + 60
            self.on_trouble(problem)
