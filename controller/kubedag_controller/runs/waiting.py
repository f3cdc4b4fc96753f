"""What an instance waits for, in words."""

from kubedag.wire import Awaited
from kubedag_controller.engine.dispatcher import Dispatcher
from kubedag_controller.engine.instance import Instance, State
from kubedag_controller.runs.live import LiveRun
from kubedag_controller.runs.summary import timestamp


def why_waiting(live: LiveRun, dispatcher: Dispatcher, instance: Instance) -> str:
    """Empty if it is running or has ended."""
    if live.over.is_set():
        return ""
    if instance.state is State.PENDING:
        return live.held_back.get(instance.node) or "for its upstream tasks"
    if instance.state is State.QUEUED:
        for slot, worker in live.workers.items():
            if slot.instance is instance:
                return worker.waiting_for or "for its Pod to start"
        for worker in live.stopping:
            if worker.remnant and worker.remnant.key == instance.key:
                return f"for its last attempt to stop, in {worker.name}"
        if not live.run.has_turn:
            return no_turn(live.run.spec.max_active_runs)
        return found[1] if (found := dispatcher.obstacle(live, instance)) else "for a free Pod"
    if instance.due is None:
        return ""
    if instance.state is State.UP_FOR_RETRY:
        return f"for its retry at {timestamp(instance.due)}, after: {instance.error}"
    awaits = instance.result.get("awaits") if instance.result else None
    return f"for {_awaited(awaits)}" if awaits else f"until {timestamp(instance.due)}"


def main_wait(live: LiveRun, dispatcher: Dispatcher) -> str | None:
    """The wait that is most worth a line in the run's status."""
    if live.over.is_set():
        return None
    if not live.run.has_turn:
        return no_turn(live.run.spec.max_active_runs)
    for worker in live.workers.values():
        if worker.waiting_for:
            return f"{worker.node.id} waits: {worker.waiting_for}"
    for worker in live.stopping:
        if worker.remnant and (stopped := live.engine.find(*worker.remnant.key)) and stopped.state is State.QUEUED:
            return f"{stopped.title} waits {why_waiting(live, dispatcher, stopped)}"
    if found := dispatcher.obstacle(live):
        return f"{found[0].node.id or found[0].title} waits: {found[1]}"
    for node, reason in live.held_back.items():
        if State.PENDING in live.engine.table.states(node.id):
            return f"{node.id} waits: {reason}"
    instance = live.engine.next_due or next(iter(live.engine.awaiting), None)
    return f"{instance.title} waits {why_waiting(live, dispatcher, instance)}" if instance else None


def no_turn(limit: int) -> str:
    return f"other runs of the DAG use up its maxActiveRuns of {limit}"


def _awaited(awaits: Awaited) -> str:
    runs = [*awaits.get("dates", ()), *awaits.get("run_ids", ())]
    tasks = f"{', '.join(awaits['tasks'])} of " if awaits["tasks"] else ""
    return f"{tasks}the DAG {awaits['dag_id']} ({', '.join(runs[:3])}{', …' * (len(runs) > 3)})"
