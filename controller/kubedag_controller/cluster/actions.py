"""Reconciles DAGAction resources. Each takes effect once, however often the controller restarts on the way."""

import asyncio
import contextlib
import logging
import time
from collections import defaultdict
from datetime import datetime
from typing import Final

from kubedag.names import normal_uri
from kubedag.wire import AssetEvent
from kubedag_controller.backoff import persist
from kubedag_controller.catalog.assets import named, names_of
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Refused, Unreachable, path
from kubedag_controller.cluster.backfill import Backfilling
from kubedag_controller.cluster.dagrun import Request, Services, has_ended
from kubedag_controller.cluster.dagruns import DagRuns
from kubedag_controller.cluster.dags import Dags
from kubedag_controller.cluster.guard import reading_user_input
from kubedag_controller.cluster.reporting import Claim, Reporter
from kubedag_controller.cluster.restore import restore
from kubedag_controller.resources.action import ActionSpec, Backfill, Emit, Restore, Retry
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.resources.params import resolve_params
from kubedag_controller.resources.problems import Invalid, parse
from kubedag_controller.resources.resolve import read_dag
from kubedag_controller.runs.changes import Change
from kubedag_controller.runs.summary import brief, timestamp
from kubedag_controller.store.journal import Damaged

logger = logging.getLogger(__name__)

KEPT_SECONDS: Final = 86400


class Actions:
    def __init__(self, services: Services, runs: DagRuns, dags: Dags, namespaces: list[str]) -> None:
        self._dags = dags
        self._services = services
        self._kube = services.kube
        self._runs = runs
        self._namespaces = namespaces
        self._tracked: dict[str, asyncio.Task[None]] = {}
        """An action stays until its final status has come back as an event, so that an older one cannot repeat it."""
        self._order: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def observe(self, body: Body, deleted: bool) -> None:
        uid = body["metadata"]["uid"]
        if deleted and (task := self._tracked.pop(uid, None)):
            # Half of any other action would be worse than all of it.
            if "backfill" in body["spec"]:
                task.cancel()
        elif has_ended(body):
            self._tracked.pop(uid, None)
        elif not deleted and uid not in self._tracked:
            self._tracked[uid] = self._services.background.spawn(self._carry_out(body))

    async def resync(self, *, recovering: bool = False) -> None:
        """Takes up those that were left undone in the order of their creation, and prunes old ones."""
        known = set(self._tracked)
        listing = await self._kube.everywhere("dagactions", self._namespaces)
        for body in sorted(listing.items, key=lambda body: body["metadata"]["creationTimestamp"]):
            metadata = body["metadata"]
            known.discard(metadata["uid"])
            if recovering:
                self.observe(body, False)
            ended = (body.get("status") or {}).get("endedAt")
            is_ours = labels.CREATED_BY in metadata.get("labels", {})
            if ended and is_ours and time.time() - datetime.fromisoformat(ended).timestamp() > KEPT_SECONDS:
                with contextlib.suppress(Unreachable, Refused):
                    await self._kube.fetch("DELETE", path("dagactions", metadata["namespace"], metadata["name"]))
        for uid in known if not listing.refused else ():
            if task := self._tracked.pop(uid, None):
                task.cancel()

    async def _carry_out(self, body: Body) -> None:
        namespace, uid = body["metadata"]["namespace"], body["metadata"]["uid"]
        reporter = Reporter(self._kube, self._services.conductor.term, "DAGAction", body)
        status: Body = {}
        try:
            with reading_user_input():
                ((kind, action),) = ((kind, each) for kind, each in parse(ActionSpec, body["spec"]) if each)
            match action:
                case Backfill():
                    status["action"] = f"{kind} {action.dag}"
                    backfill = Backfilling(self._services, self._runs, namespace, uid, action)
                    message = await backfill.carry_out(await self._dag(namespace, action.dag), reporter, status)
                case Emit():
                    status["action"] = brief(f"{kind} {normal_uri(action.asset)}")
                    message = await self._emit(namespace, uid, action)
                case Restore():
                    status["action"] = kind
                    await reporter.write(status | {"phase": "Running"})
                    message = await restore(self._services, self._runs, namespace)
                case _:
                    status["action"] = f"{kind} {action.run}"
                    message = await self._change(namespace, uid, action)
            claim = Claim("Complete", True, "Applied", message)
        except (Invalid, Refused, Damaged) as error:
            claim = Claim("Failed", True, "Refused", str(error))
        except Exception as error:
            logger.exception("%s failed", reporter.name, extra=reporter.log_fields)
            claim = Claim("Failed", True, "InternalError", f"the controller failed on this action: {error!r}")
        phase = "Succeeded" if claim.type == "Complete" else "Failed"
        status |= {"phase": phase, "message": brief(claim.message), "endedAt": timestamp(time.time())}
        if await reporter.write(status, claim) and (catalog := self._services.catalogs.open.get(namespace)):
            catalog.emitted.pop(uid, None)

    async def _change(self, namespace: str, uid: str, change: Change) -> str:
        async with self._order[namespace]:
            latest = None
            if isinstance(change, Retry) and change.latest:
                asked = (await self._runs.find(namespace, change.run))["spec"]
                latest = await self._dag(namespace, asked["dag"])
                with reading_user_input():
                    resolve_params(latest, parse(RunSpec, asked).conf)
            request = Request(uid, change, latest)
            await self._runs.change(namespace, request)
        return await request.answer

    async def _emit(self, namespace: str, uid: str, emit: Emit) -> str:
        catalog = await self._services.catalogs.of(namespace)
        catalog.require_intact()
        update = named({"asset": emit.asset}, self._dags.asset_names(namespace))
        event = AssetEvent(asset=update["asset"], also=update["also"], extra=emit.extra, at=time.time())
        if uid not in catalog.emitted:
            catalog.emitted[uid] = True
            catalog.assets.add(event)
        await catalog.commit()
        dags = ", ".join(sorted(self._dags.scheduled_on(namespace, names_of(event))))
        return f"{update['asset']} is updated, " + (f"which concerns {dags}" if dags else "but no DAG runs on it")

    async def _dag(self, namespace: str, name: str) -> DagSpec:
        if (body := await persist(lambda: self._kube.find(path("dags", namespace, name)), on=Unreachable)) is None:
            raise Invalid(f"there is no DAG {name!r} in namespace {namespace}")
        with reading_user_input():
            return read_dag(body)
