"""Reconciles DAG resources: says whether each is valid, and starts the run of an @once schedule."""

import asyncio
import contextlib
import hashlib
import json
import time
from collections import defaultdict
from typing import Final

from kubedag.names import label_value
from kubedag_controller.backoff import persist
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Kube, Refused, Unreachable, path
from kubedag_controller.cluster.guard import reading_user_input
from kubedag_controller.cluster.reporting import Claim, Reporter
from kubedag_controller.resources.base import API_VERSION
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.resources.problems import Invalid, parse
from kubedag_controller.resources.resolve import resolve
from kubedag_controller.runs.catalog import Catalogs, Tick
from kubedag_controller.runs.summary import timestamp
from kubedag_controller.store.journal import Damaged, Term

ONCE: Final = "@once"


class Dags:
    def __init__(self, kube: Kube, term: Term, catalogs: Catalogs) -> None:
        self._kube = kube
        self._term = term
        self._catalogs = catalogs
        self._seen: dict[str, int] = {}
        self._locks: defaultdict[tuple[str, str], asyncio.Lock] = defaultdict(asyncio.Lock)

    def is_news(self, body: Body, deleted: bool) -> bool:
        """Whether an event is a change of the spec, rather than the echo of a status."""
        uid, generation = body["metadata"]["uid"], body["metadata"]["generation"]
        before = self._seen.pop(uid, None)
        if not deleted:
            self._seen[uid] = generation
        return not deleted and before != generation

    async def reconcile(self, body: Body) -> None:
        async with self._locks[body["metadata"]["namespace"], body["metadata"]["name"]]:
            await self._reconcile(body)

    async def tick_ended(self, namespace: str, dag: str, run: str, phase: str) -> None:
        async with self._locks[namespace, dag]:
            try:
                catalog = await self._catalogs.of(namespace)
            except Damaged:
                return
            if (tick := catalog.last_tick(dag)) is None or tick["run"] != run or "phase" in tick:
                return
            await catalog.record(dag, tick | {"created": True, "phase": phase})
            with contextlib.suppress(Refused):
                if body := await persist(lambda: self._kube.find(path("dags", namespace, dag)), on=Unreachable):
                    await self._reconcile(body)

    async def _reconcile(self, body: Body) -> None:
        reporter = Reporter(self._kube, self._term, "DAG", body)
        try:
            with reading_user_input():
                spec = resolve(parse(DagSpec, body["spec"]))
        except Invalid as error:
            claims = [Claim("Ready", False, "Invalid", str(error))]
        else:
            claims = [Claim("Ready", True, "Valid"), *await self._follow_schedule(body["metadata"], spec)]
        for claim in await reporter.write({"tasks": len(body["spec"]["tasks"])}, *claims):
            if claim.message:
                await reporter.event(claim.reason, claim.message, warning=not claim.holds or claim.type == "Failed")

    async def _follow_schedule(self, metadata: Body, spec: DagSpec) -> list[Claim]:
        if spec.schedule is None:
            return []
        if spec.schedule != ONCE:
            message = f"only {ONCE} is supported: create a DAGRun for each run of {spec.schedule!r}"
            return [Claim("Scheduled", False, "UnsupportedSchedule", message)]
        version = hashlib.sha256(json.dumps(spec.dump(), sort_keys=True).encode()).hexdigest()[:16]
        try:
            tick = await self._fire_once(metadata["namespace"], metadata["name"], version)
        except Damaged as error:
            return [Claim("Scheduled", False, "CatalogDamaged", str(error))]
        except Refused as error:
            return [Claim("Scheduled", False, "RunRefused", str(error))]
        if tick["version"] != version:
            message = (
                f"{ONCE} was used up by an earlier version, as run {tick['run']}; to run this one, create a DAGRun"
            )
            return [Claim("Scheduled", False, "AlreadyRan", message)]
        claims = [Claim("Scheduled", True, "RunCreated", f"its one run is {tick['run']}; for another, create a DAGRun")]
        # So that `kubectl wait` works on the very file that was applied.
        if phase := tick.get("phase"):
            kind = "Complete" if phase == "Succeeded" else "Failed"
            claims.append(Claim(kind, True, f"Run{phase}", f"run {tick['run']}: {phase}"))
        return claims

    async def _fire_once(self, namespace: str, dag: str, version: str) -> Tick:
        catalog = await self._catalogs.of(namespace)
        if (tick := catalog.last_tick(dag)) is None:
            tick = {"run": f"{label_value(dag)}-once", "logical_date": timestamp(time.time()), "version": version}
            await catalog.record(dag, tick)
        if tick.get("created"):
            return tick
        run = {
            "apiVersion": API_VERSION,
            "kind": "DAGRun",
            "metadata": {"name": tick["run"], "labels": {labels.DAG: label_value(dag), labels.SCHEDULED: "true"}},
            "spec": {"dag": dag, "logicalDate": tick["logical_date"]},
        }
        try:
            await persist(lambda: self._kube.fetch("POST", path("dagruns", namespace), run), on=Unreachable)
        except Refused as error:
            if error.reason != "AlreadyExists":
                raise
        await catalog.record(dag, tick | {"created": True})
        return tick
