"""Leader election. The client library's own can overrun its deadline, and never gives a Lease back."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Final

from kubedag_controller.backoff import persist
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Kube, Refused, Unreachable, path
from kubedag_controller.store import Store, Unavailable

logger = logging.getLogger(__name__)

DURATION: Final = 15
# Less than others wait, so the two sides may disagree about how fast time passes.
TRUSTED_FOR: Final = 10
RENEW_EVERY: Final = 3

EPOCHS: Final = "epochs/"


class Deposed(Exception):
    pass


def _now() -> float:
    # Unlike the monotonic clock, this one runs on while a virtual machine is suspended.
    return time.clock_gettime(time.CLOCK_BOOTTIME)


class Lease:
    def __init__(self, kube: Kube, *, namespace: str, name: str, identity: str, address: str) -> None:
        self.epoch = 0
        self.on_leader: Callable[[str | None], None] = lambda address: None
        """Told the address of the other replica that leads, or None, for as long as this one stands by."""
        self._address = address
        self._kube = kube
        self._namespace, self._name = namespace, name
        self._url = path("leases", namespace, name)
        self._identity = identity
        self._trusted_until = 0.0
        self._renewed = asyncio.Event()

    @property
    def is_trusted(self) -> bool:
        return _now() < self._trusted_until

    async def acquire(self, store: Store) -> None:
        """Waits for its turn. Its epoch then exceeds any in the Lease or, should that be new, in the bucket."""
        holder = "an earlier leader" if await persist(lambda: store.keys(EPOCHS), on=Unavailable) else None
        version, unchanged_since = None, _now()
        while True:
            lease = await persist(lambda: self._kube.find(self._url), on=Unreachable)
            spec = lease["spec"] if lease else {}
            if (seen := lease and lease["metadata"]["resourceVersion"]) != version:
                version, unchanged_since = seen, _now()
            # A leader whose Lease is deleted acts until it finds that out, so it is waited for like a dead one.
            holder = spec.get("holderIdentity") if lease else holder
            # Under its own name, the holder was this Pod's previous container, which has ended.
            is_free = holder in (None, "", self._identity) or _now() - unchanged_since > DURATION
            self.on_leader(
                lease["metadata"].get("annotations", {}).get(labels.LEADER) if lease and not is_free else None
            )
            if is_free:
                marks = await persist(lambda: store.keys(EPOCHS), on=Unavailable)
                earlier = [int(mark.removeprefix(EPOCHS)) for mark in marks]
                self.epoch = 1 + max([spec.get("leaseTransitions", 0), *earlier])
                with contextlib.suppress(Unreachable, _Raced):
                    await self._write(lease, self._identity)
                    break
            await asyncio.sleep(0.5)
        await persist(lambda: store.put(f"{EPOCHS}{self.epoch:010}", b""), on=Unavailable)
        logger.info("leading, in epoch %d", self.epoch)

    async def keep(self) -> None:
        """Renews until another takes over. While the API server is away, `confirm` waits instead of failing."""
        while True:
            await asyncio.sleep(RENEW_EVERY if self.is_trusted else 0.5)
            try:
                await self._write(await self._mine(), self._identity)
            except (Unreachable, _Raced) as error:
                logger.warning("could not renew the Lease: %s", error)

    async def confirm(self) -> None:
        while not self.is_trusted:
            await self._renewed.wait()

    async def release(self) -> None:
        """Lets the next leader start at once. `keep` must have been stopped."""
        self._trusted_until = 0
        # An uninstall takes the controller's rights away before it has stopped.
        with contextlib.suppress(Unreachable, Refused, Deposed, _Raced):
            await self._write(await self._mine(), None)

    async def _mine(self) -> Body:
        lease = await self._kube.find(self._url, timeout=RENEW_EVERY, unqueued=True)
        spec = lease["spec"] if lease else {}
        if lease is None or (spec.get("holderIdentity"), spec.get("leaseTransitions")) != (self._identity, self.epoch):
            self._trusted_until = 0
            raise Deposed(f"the Lease has passed to {spec.get('holderIdentity')}")
        return lease

    async def _write(self, lease: Body | None, holder: str | None) -> None:
        """Succeeds only if nobody has written since `lease` was read."""
        began = _now()
        metadata: Body = lease["metadata"] if lease else {"name": self._name}
        metadata["annotations"] = metadata.get("annotations", {}) | {labels.LEADER: self._address}
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        is_renewal = lease is not None and lease["spec"].get("leaseTransitions") == self.epoch
        body = {
            "apiVersion": "coordination.k8s.io/v1",
            "kind": "Lease",
            "metadata": metadata,
            "spec": {
                "holderIdentity": holder,
                "leaseDurationSeconds": DURATION,
                "leaseTransitions": self.epoch,
                "acquireTime": lease["spec"].get("acquireTime") if lease and is_renewal else now,
                "renewTime": now,
            },
        }
        method, url = ("PUT", self._url) if lease else ("POST", path("leases", self._namespace))
        try:
            await self._kube.call(method, url, body, timeout=RENEW_EVERY, unqueued=True)
        except Refused as error:
            raise _Raced(error) if error.status == 409 else error from None
        if holder:
            self._trusted_until = began + TRUSTED_FOR
            self._renewed.set()
            self._renewed.clear()


class _Raced(Exception):
    pass
