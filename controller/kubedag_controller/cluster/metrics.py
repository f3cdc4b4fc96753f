"""`/metrics`, which each replica answers for itself.

Any Pod can reach the port, so only the bearer of a token sees names. That token is a file and not Kubernetes' to
review, since metrics matter most while the API server is away.
"""

import asyncio
import hmac
import logging
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Final

import prometheus_client as prometheus
from aiohttp import web
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from kubedag.version import __version__
from kubedag_controller.cluster.config import MetricsConfig
from kubedag_controller.cluster.survey import Survey
from kubedag_controller.cluster.tallies import Names, Tallies
from kubedag_controller.lineage.sender import Sender

# However often anyone asks, a page is made at most this often.
_FRESH_SECONDS: Final = 1


@dataclass
class _Collected:
    families: list[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.families


class _LogCounter(logging.Handler):
    def __init__(self, registry: prometheus.CollectorRegistry) -> None:
        super().__init__(logging.WARNING)
        text = "Warnings and errors in the controller's log."
        counter = prometheus.Counter("kubedag_log_messages", text, ["level"], registry=registry)
        self._warnings, self._errors = counter.labels("warning"), counter.labels("error")

    def emit(self, record: logging.LogRecord) -> None:
        (self._errors if record.levelno >= logging.ERROR else self._warnings).inc()


class Metrics:
    def __init__(self, config: MetricsConfig, *, max_pods: int) -> None:
        prometheus.disable_created_metrics()  # type: ignore[no-untyped-call]
        self.tallies = Tallies(config.max_dags)
        self.pool_names = Names(config.max_dags)
        self.survey: Callable[[Survey], None] = lambda survey: None
        """Fills one in, if this replica leads."""
        self.lineage: Sender | None = None
        self._token_file = config.token_file
        self._pages: dict[bool, tuple[float, asyncio.Future[bytes]]] = {}
        registry = self.tallies.plain
        prometheus.ProcessCollector(registry=registry)
        prometheus.Info("kubedag_build", "The controller's version.", registry=registry).info({"version": __version__})

        def gauge(name: str, text: str) -> prometheus.Gauge:
            return prometheus.Gauge(f"kubedag_{name}", text, registry=registry)

        gauge("max_pods", "The most task Pods that may exist.").set(max_pods)
        self.leader = gauge("leader", "1 while this replica leads and can act.")
        self.epoch = gauge("leader_epoch", "The epoch in which this replica leads, or 0.")
        self.journal_wait = gauge("journal_wait_seconds", "For how long the slowest journal write has been under way.")
        self.bucket_errors = prometheus.Counter("kubedag_bucket_errors", "Failed requests.", registry=registry)
        api_errors = prometheus.Counter("kubedag_kubernetes_errors", "Failed requests.", ["kind"], registry=registry)
        self.api_unavailable, self.api_denied = api_errors.labels("unavailable"), api_errors.labels("denied")
        self.log_counter = _LogCounter(registry)

    async def handle(self, request: web.Request) -> web.Response:
        with_names = self._is_trusted(request)
        made_at, page = self._pages.get(with_names, (0, None))
        if page is None or (page.done() and time.monotonic() - made_at > _FRESH_SECONDS):
            page = asyncio.ensure_future(self.page(with_names=with_names))
            self._pages[with_names] = time.monotonic(), page
        headers = {"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}
        return web.Response(body=await asyncio.shield(page), headers=headers)

    async def page(self, *, with_names: bool) -> bytes:
        survey = Survey(self.tallies.names, self.pool_names)
        self.survey(survey)
        now = _Collected([*self.tallies.plain.collect(), *self._lineage()])
        counted = (self.tallies.by_dag if with_names else self.tallies.overall).registry

        def write() -> bytes:
            now.families += [*counted.collect(), *survey.families(with_names=with_names)]
            return prometheus.generate_latest(now)

        # With hundreds of DAGs this takes a good part of a second, for which no runner should wait.
        return await asyncio.to_thread(write)

    def _lineage(self) -> Iterator[Metric]:
        events = CounterMetricFamily("kubedag_lineage_events", "OpenLineage events, by fate.", labels=["outcome"])
        for fate, count in self.lineage.fates.items() if self.lineage else ():
            events.add_metric([fate], count)
        yield events
        queued = self.lineage.queued if self.lineage else 0
        yield GaugeMetricFamily("kubedag_lineage_queued_events", "OpenLineage events that wait to be sent.", queued)

    def _is_trusted(self, request: web.Request) -> bool:
        if self._token_file is None or "Authorization" not in request.headers:
            return False
        shown = request.headers["Authorization"].encode(errors="replace").partition(b" ")[2].strip()
        try:
            # Each time, so that the Secret can be changed.
            token = Path(self._token_file).read_bytes().strip()
        except FileNotFoundError:
            raise web.HTTPUnauthorized(text="the Secret of the metrics token is missing, or has no key token") from None
        if not (token and hmac.compare_digest(shown, token)):
            raise web.HTTPUnauthorized(text="that is not the metrics token; with none, you get the totals")
        return True
