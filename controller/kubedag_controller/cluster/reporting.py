"""Telling users about one resource: its status, with conditions, and its Events."""

import contextlib
import logging
import time
from typing import NamedTuple

from kubedag_controller.backoff import persist
from kubedag_controller.cluster.api import Body, Kube, Refused, Unreachable, path
from kubedag_controller.resources.base import API_VERSION
from kubedag_controller.runs.summary import brief, timestamp
from kubedag_controller.store.journal import Term

logger = logging.getLogger(__name__)

_MAX_MESSAGE = 1000


class Claim(NamedTuple):
    """A condition, less its dates."""

    type: str
    holds: bool
    reason: str
    message: str = ""


class Reporter:
    def __init__(self, kube: Kube, term: Term, kind: str, body: Body) -> None:
        self._kube = kube
        self._term = term
        self._kind = kind
        self._metadata = {key: body["metadata"][key] for key in ("namespace", "name", "uid", "generation")}
        self.uid: str = self._metadata["uid"]
        self.generation: int = self._metadata["generation"]
        self.name = f"{kind} {self._metadata['namespace']}/{self._metadata['name']}"
        self.log_fields = _log_fields(kind, body)
        self.status: Body = body.get("status") or {}

    async def write(self, status: Body, *claims: Claim) -> list[Claim]:
        """Replace the status if it differs. Gives the claims that are news."""
        before = {each["type"]: each for each in self.status.get("conditions", ())}
        conditions = [self._condition(claim, before.get(claim.type, {})) for claim in claims]
        status = status | {"conditions": conditions} if conditions else status
        if status == self.status:
            return []
        # The test keeps this off a newer object of the same name.
        patch: list[Body] = [
            {"op": "test", "path": "/metadata/uid", "value": self._metadata["uid"]},
            {"op": "add", "path": "/status", "value": status},
        ]
        url = f"{path(f'{self._kind.lower()}s', self._metadata['namespace'], self._metadata['name'])}/status"

        async def send() -> None:
            await self._term.confirm()
            try:
                await self._kube.patch(url, patch)
            except Refused as error:
                # These can pass, and a final status that never lands would leave `kubectl wait` hanging.
                raise Unreachable(error) if error.status in (401, 403, 409) else error from None

        try:
            await persist(send, on=Unreachable)
        except Refused as error:
            level = logging.DEBUG if error.status == 404 else logging.WARNING
            logger.log(level, "could not patch %s: %s", url, error, extra=self.log_fields)
            return []
        self.status = status
        return [claim for claim, now in zip(claims, conditions, strict=True) if _differs(now, before.get(claim.type))]

    def _condition(self, claim: Claim, before: Body) -> Body:
        holds = str(claim.holds)
        return {
            "type": claim.type,
            "status": holds,
            "reason": claim.reason,
            "message": brief(claim.message, _MAX_MESSAGE),
            "lastTransitionTime": before["lastTransitionTime"]
            if before.get("status") == holds
            else timestamp(time.time()),
            "observedGeneration": self._metadata["generation"],
        }

    async def event(self, reason: str, message: str, *, warning: bool) -> None:
        namespace, name, now = self._metadata["namespace"], self._metadata["name"], timestamp(time.time())
        subject = {"namespace": namespace, "name": name, "uid": self._metadata["uid"]}
        event = {
            "metadata": {"generateName": f"{name[:50].rstrip('.')}-"},
            "involvedObject": {"apiVersion": API_VERSION, "kind": self._kind} | subject,
            "type": "Warning" if warning else "Normal",
            "reason": reason,
            "message": brief(message, _MAX_MESSAGE),
            "source": {"component": "kubedag"},
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        }
        # The status says the same, so a lost Event loses nothing.
        with contextlib.suppress(Unreachable, Refused):
            await self._kube.fetch("POST", path("events", namespace), event, timeout=5)


def _log_fields(kind: str, body: Body) -> dict[str, str]:
    metadata = body["metadata"]
    fields = {"namespace": metadata["namespace"], kind.removeprefix("DAG").lower() or "dag": metadata["name"]}
    return fields | {"dag": body["spec"]["dag"]} if kind == "DAGRun" else fields


def _differs(condition: Body, before: Body | None) -> bool:
    return before is None or any(condition[key] != before.get(key) for key in ("status", "reason", "message"))
