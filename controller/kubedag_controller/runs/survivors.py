"""What a new leader makes of the workers that an earlier one started."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kubedag_controller.engine.engine import Engine
from kubedag_controller.engine.instance import Instance, State
from kubedag_controller.engine.launching import launch_of


class Survivor(NamedTuple):
    """A worker, and the key of the instance that it was started for."""

    name: str
    key: tuple[str, tuple[int, ...], int]
    is_container: bool = False


class Findings(NamedTuple):
    serving: dict[Instance, Survivor]
    """Each runs its instance, or has yet to ask for it."""
    stopping: dict[Instance, Survivor]
    """Each had its instance's last attempt, which was stopped, and has not reported."""
    orphans: list[Instance]
    """They are running, but their workers are gone."""


def sort_out(engine: Engine, survivors: Iterable[Survivor]) -> Findings:
    """The run has no use for a survivor that the findings leave out."""
    orphans = {instance.attempts[-1].worker: instance for instance in engine.running.values()}
    serving: dict[Instance, Survivor] = {}
    others: dict[str, Survivor] = {}
    for survivor in survivors:
        instance = orphans.pop(survivor.name, None) or _awaited_by(survivor, engine.find(*survivor.key))
        if instance and instance not in serving:
            serving[instance] = survivor
        else:
            others[survivor.name] = survivor
    return Findings(serving, dict(_stopping(engine, others)), list(orphans.values()))


def _awaited_by(survivor: Survivor, instance: Instance | None) -> Instance | None:
    """The instance, if this worker has yet to ask for it. One that has served it before is on its way out."""
    if instance is None or instance.state is not State.QUEUED or survivor.is_container != bool(launch_of(instance)):
        return None
    return None if any(attempt.worker == survivor.name for attempt in instance.attempts) else instance


def _stopping(engine: Engine, survivors: dict[str, Survivor]) -> Iterator[tuple[Instance, Survivor]]:
    for instance in engine.table if survivors else ():
        for attempt in instance.attempts[-1:]:
            if (survivor := survivors.get(attempt.worker)) and attempt.result and "log_chunks" not in attempt.result:
                yield instance, survivor
