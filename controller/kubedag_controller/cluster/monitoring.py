"""Connects metrics, lineage and the log of attempts to the parts of the controller that they watch."""

import logging
from collections.abc import Callable

from kubedag_controller.cluster.config import Config
from kubedag_controller.cluster.dagrun import Services
from kubedag_controller.cluster.dags import Dags
from kubedag_controller.cluster.failures import WatchedKube, WatchedStore
from kubedag_controller.cluster.logs import log_attempts
from kubedag_controller.cluster.metrics import Metrics
from kubedag_controller.cluster.pools import Pools
from kubedag_controller.cluster.survey import Survey
from kubedag_controller.cluster.tallies import OTHER, TRIAL
from kubedag_controller.lineage.emitter import Emitter
from kubedag_controller.runs.herald import Herald, Listener

logger = logging.getLogger(__name__)


class Monitoring:
    def __init__(
        self,
        config: Config,
        services: Services,
        *,
        kube: WatchedKube,
        store: WatchedStore,
        dags: Dags,
        pools: Pools,
        leads: Callable[[], bool],
    ) -> None:
        self._services, self._dags, self._pools = services, dags, pools
        self.metrics = metrics = Metrics(config.metrics, max_pods=config.max_pods)
        listeners: list[Listener] = [metrics.tallies.hear, log_attempts]
        self._emitter = Emitter.from_environment(services.catalogs.open)
        if self._emitter:
            listeners.append(self._emitter.hear)
            metrics.lineage = sender = self._emitter.sender
            sender.on_trouble = lambda problem: logger.warning("the OpenLineage endpoint takes no event: %s", problem)
        herald = Herald(services.background, *listeners)
        herald.on_commit = metrics.tallies.journal_commit.observe
        services.conductor.on_open = herald.follow
        services.on_rejected = self._rejected
        kube.on_unreachable, kube.on_denied = metrics.api_unavailable.inc, metrics.api_denied.inc
        store.on_unavailable = metrics.bucket_errors.inc
        logging.getLogger().addHandler(metrics.log_counter)
        metrics.survey = self._survey
        metrics.leader.set_function(leads)
        metrics.epoch.set_function(lambda: services.conductor.term.epoch if leads() else 0)
        metrics.journal_wait.set_function(lambda: herald.longest_wait)

    async def close(self) -> None:
        if self._emitter:
            await self._emitter.close()

    def _rejected(self, namespace: str, name: str, reason: str) -> None:
        dag = self._dags.deployed.get((namespace, name))
        name = OTHER if dag is None else TRIAL if dag.is_copy else name
        self.metrics.tallies.never_began(namespace, name, cancelled=reason == "Cancelled")

    def _survey(self, survey: Survey) -> None:
        conductor = self._services.conductor
        deployed = {key: dag for key, dag in self._dags.deployed.items() if not dag.is_copy}
        runs = [live for live in conductor.runs.values() if not live.over.is_set()]
        running = {(live.run.header.namespace, live.run.header.dag) for live in runs}
        self.metrics.tallies.follow(set(deployed), running)
        for live in runs:
            survey.add_run(live)
        for key, dag in deployed.items():
            survey.add_dag(key, dag, self._services.catalogs.open.get(key[0]), conductor.runs)
        self.metrics.pool_names.keep_only(set(self._pools.sizes))
        for key, slots in self._pools.sizes.items():
            survey.add_pool(key, slots, *conductor.pool_use(*key))
