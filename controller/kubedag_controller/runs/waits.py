"""Lets a run's instances go on when other runs have got far enough. Until then they hold no worker."""

import asyncio
import json
import time
from typing import Final

from kubedag.wire import Awaited, is_settled
from kubedag_controller.catalog.history import Entry, RunRecord, has_ended
from kubedag_controller.engine.facts import Passed, Released
from kubedag_controller.engine.graph import Node
from kubedag_controller.engine.instance import Instance
from kubedag_controller.runs.conductor import Conductor
from kubedag_controller.runs.live import LiveRun
from kubedag_controller.runs.neighbours import Neighbours
from kubedag_controller.store import Unavailable
from kubedag_controller.store.journal import Damaged

_PAUSE: Final = 0.1
_PAUSE_AFTER_TROUBLE: Final = 5


async def follow_waits(live: LiveRun, conductor: Conductor, neighbours: Neighbours) -> None:
    """Runs until it is cancelled."""
    engine, stirred = live.engine, live.stirred
    while True:
        stirred.clear()
        awaited = {instance: _awaited(instance) for instance in engine.awaiting}
        if not awaited and not engine.held:
            await stirred.wait()
            continue
        with neighbours.listening(live.run, {each["dag_id"] for each in awaited.values()}, stirred):
            try:
                await _pass_on(live, conductor, neighbours)
                await _release(live, conductor, neighbours, awaited)
            except (Unavailable, Damaged) as error:
                live.hold_back(dict.fromkeys(engine.held, str(error)))
                await asyncio.sleep(_PAUSE_AFTER_TROUBLE)
                continue
            await stirred.wait()
        await asyncio.sleep(_PAUSE)


def _awaited(instance: Instance) -> Awaited:
    assert instance.result
    return instance.result["awaits"]


async def _pass_on(live: LiveRun, conductor: Conductor, neighbours: Neighbours) -> None:
    if live.engine.held:
        previous = await neighbours.predecessor(live.run)
        reasons = {node: _holds_back(previous, node) if previous else None for node in live.engine.held}
        live.hold_back({node: reason for node, reason in reasons.items() if reason})
        if passed := sorted(node.id for node, reason in reasons.items() if reason is None):
            conductor.tell(live, Passed(time.time(), passed))


def _holds_back(previous: Entry, node: Node) -> str | None:
    record, outcome = previous
    if outcome is None:
        standing = "has failed" if has_ended(record) else "has yet to start"
        return f"the previous run, {record['name']}{_whereabouts(record)}, {standing}"
    for task in (node, *(node.downstream if node.spec.wait_for_downstream else ())):
        if unfit := sorted({*outcome.get(task.id, ())} - {"success", "skipped"}):
            return f"{task.id} is {unfit[0]} in the previous run, {record['name']}{_whereabouts(record)}"
    return None


def _whereabouts(record: RunRecord) -> str:
    if record.get("doomed"):
        return ", which was pruned: backfill its date with --rerun failed, or mark this task"
    return ", which was lost: see kubedag restore" if record.get("lost") else ""


async def _release(
    live: LiveRun, conductor: Conductor, neighbours: Neighbours, awaited: dict[Instance, Awaited]
) -> None:
    settled: dict[str, bool] = {}
    for instance, wait in awaited.items():
        if (key := json.dumps(wait)) not in settled:
            states = (await neighbours.look(live.run, wait))["states"]
            settled[key] = is_settled(states, allowed=wait["allowed"], decisive=wait["decisive"])
        if settled[key]:
            conductor.tell(live, Released(time.time(), instance.node.id, instance.index))
