"""Fair turns when the nodes or a quota fill up before `maxPods` does.

A reused Pod would keep its place to the end of its run, so it gives way. One that serves one instance soon frees its
place, but Kubernetes gives that to a new Pod before one that it has already turned down, so the new ones are held back.
"""

from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass
from typing import Final, Literal

from kubedag_controller.engine.slot import Slot

# A Pod that still finds no room after this long is taken to need something that the others do not hold.
PATIENCE_SECONDS: Final = 30
# About how long a Pod takes to go, so that no more of them go than are needed.
EVICTION_SECONDS: Final = 1
# The room is kept for this long, in case the run that got it needs another Pod next.
HOLD_SECONDS: Final = 3
# For this long after a refusal a quota counts as full, so that two full ones do not take turns at being refused.
FULL_SECONDS: Final = 5

Lack = Literal["nodes", "quota"]


@dataclass
class _Wait:
    since: float
    scope: str | None
    """The namespace whose quota is used up, or None for the nodes."""
    next_eviction: float = 0


class Crowding:
    def __init__(self) -> None:
        self._waits: dict[Slot, _Wait] = {}
        self._held_until: dict[str | None, float] = {}
        """By scope."""
        self._full_until: dict[str, float] = {}

    def shut_out(self, slot: Slot, now: float, lack: Lack) -> None:
        """There is no room for its worker."""
        self._waits.setdefault(slot, _Wait(now, slot.namespace if lack == "quota" else None))
        if lack == "quota":
            self._full_until[slot.namespace] = now + FULL_SECONDS

    def over_quota(self, *, besides: str) -> Slot | None:
        """A slot of another namespace that has no Pod, since its quota is full: the one that came last."""
        return next((slot for slot, wait in reversed(self._waits.items()) if wait.scope not in (None, besides)), None)

    def is_full(self, namespace: str, now: float) -> bool:
        return now < self._full_until.get(namespace, 0)

    def admit(self, slot: Slot) -> None:
        self._waits.pop(slot, None)

    def holds_back(self, slots: Iterable[Slot], now: float) -> bool:
        """Whether the run with these slots should make do with the workers that it has."""
        return any(slot.warm and self._is_tight(slot.namespace, now) for slot in slots)

    def has_asked_enough(self, run: Hashable, namespace: str, now: float) -> bool:
        """Whether it has a Pod that finds no room, beside another run's. More of its own would only jump the line."""
        lately = ((slot, wait) for slot, wait in self._waits.items() if now - wait.since < PATIENCE_SECONDS)
        waiting = {slot.run for slot, wait in lately if wait.scope in (None, namespace)}
        return run in waiting and len(waiting) > 1

    def giving_way(
        self, now: float, slots_of: Callable[[Hashable], list[Slot]], stirring: Collection[Hashable]
    ) -> list[Slot]:
        """Reused workers to remove for runs that have none. Only `stirring` runs can have one between instances."""
        if not self._waits:
            return []
        warm = {run: [slot for slot in slots_of(run) if slot.warm] for run in {slot.run for slot in self._waits}}
        starved = {
            slot.run: wait
            for slot, wait in reversed(self._waits.items())
            if not warm[slot.run] and now - wait.since < PATIENCE_SECONDS
        }
        going: list[Slot] = []
        for wait in starved.values():
            self._held_until[wait.scope] = now + HOLD_SECONDS
            if now >= wait.next_eviction and (spare := _spare(map(slots_of, stirring), wait.scope, going)):
                wait.next_eviction = now + EVICTION_SECONDS
                going.append(spare)
        # Pods that wait already would be the first to get what is freed.
        waiting = (slot for slot in self._waits if slot.reusable and warm[slot.run] and not slot.warm)
        return going + [slot for slot in waiting if self._is_tight(slot.namespace, now)]

    def _is_tight(self, namespace: str, now: float) -> bool:
        return any(now < self._held_until.get(scope, 0) for scope in (None, namespace))


def _spare(runs: Iterable[list[Slot]], namespace: str | None, going: list[Slot]) -> Slot | None:
    """A worker between instances, of a run that has another."""
    for slots in runs:
        staying = [slot for slot in slots if slot.warm and slot not in going and namespace in (None, slot.namespace)]
        if len(staying) > 1 and (idle := next((slot for slot in staying if slot.instance is None), None)):
            return idle
    return None
