"""Passes each run's news on to those who only watch, once it is durable. No run waits for them."""

import logging
import time
from collections.abc import Callable
from functools import partial
from typing import Final

from kubedag_controller.background import Background
from kubedag_controller.engine.news import News, RunNews, stopping
from kubedag_controller.runs.live import LiveRun
from kubedag_controller.runs.run import Run

logger = logging.getLogger(__name__)

DROPPED: Final = "the run was abandoned"

Listener = Callable[[Run, list[News]], None]


class Herald:
    def __init__(self, background: Background, *listeners: Listener) -> None:
        self.on_commit: Callable[[float], None] = lambda seconds: None
        """Told how long each batch of news took to become durable."""
        self._background = background
        self._listeners = listeners
        self._waiting_since: dict[LiveRun, float] = {}

    @property
    def longest_wait(self) -> float:
        """For a journal, among those that are being waited for now."""
        now = time.monotonic()
        return now - min(self._waiting_since.values(), default=now)

    def follow(self, live: LiveRun) -> None:
        live.on_news = partial(self._hear, live)
        live.on_news()

    def _hear(self, live: LiveRun) -> None:
        engine = live.engine
        if live.over.is_set() and engine.ended is None:
            now = time.time()
            engine.news += [news for instance in engine.table for news in stopping(instance, DROPPED, now)]
            engine.news.append(RunNews("dropped", now))
        if engine.news and live not in self._waiting_since:
            self._waiting_since[live] = time.monotonic()
            self._background.spawn(self._announce(live))

    async def _announce(self, live: LiveRun) -> None:
        while news := live.engine.news.copy():
            live.engine.news.clear()
            since = self._waiting_since[live] = time.monotonic()
            await live.journal.commit()
            self.on_commit(time.monotonic() - since)
            for listener in self._listeners:
                try:
                    listener(live.run, news)
                except Exception:
                    logger.exception("news of run %s was lost", live.run.header.name)
        del self._waiting_since[live]
