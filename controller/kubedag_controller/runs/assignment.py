"""What a runner is told about the attempt that it is to carry out."""

import itertools
from typing import Final

from kubedag.wire import Assignment, Stored
from kubedag_controller.engine.instance import FINAL, Instance
from kubedag_controller.engine.launching import last_wait
from kubedag_controller.resources.references import producers
from kubedag_controller.runs.live import LiveRun
from kubedag_controller.runs.run import attempt_folder

_MAX_INPUT_TASKS: Final = 64
_MAX_INPUT_BYTES: Final = 64 * 1024


def assignment_for(live: LiveRun, instance: Instance) -> Assignment:
    node, attempt = instance.node, instance.attempts[-1]
    this_try = list(itertools.takewhile(lambda each: each.try_number == attempt.try_number, instance.attempts[::-1]))
    assignment: Assignment = {
        "attempt": attempt.id,
        "task": node.id,
        "index": list(instance.index),
        "try_number": attempt.try_number,
        "first_started": this_try[-1].started,
        "prefix": attempt_folder(instance, attempt),
        "inline_limit": live.inline_limit,
        "measure": list(node.measure.items()),
        "inputs": _inputs(live, instance),
    }
    if node.spec.reuse_pods:
        assignment["reuse"] = True
    if live.is_crowded:
        assignment["crowded"] = True
    if instance.tries_before:
        assignment["tries_before"] = instance.tries_before
    if instance.callback:
        assignment["callback"] = instance.callback
        if instance.subject:
            assignment["subject"] = instance.subject
        assignment["error"] = instance.note or ""
        if subject := live.engine.find(node.id, instance.index, 0):
            assignment["try_number"] = subject.tries
        return assignment
    waits = (each.result for each in this_try if each.result and each.result["outcome"] == "waiting")
    if reschedules := sum("memo" not in wait for wait in waits):
        assignment["reschedules"] = reschedules
    if node.spec.timeout is not None:
        assignment["timeout"] = node.spec.timeout
    if node.spec.cache:
        assignment["cache"] = True
    if (wait := last_wait(instance)) and "memo" in wait:
        assignment["memo"] = wait["memo"]
    return assignment


def _inputs(live: LiveRun, instance: Instance) -> dict[str, dict[str, Stored]]:
    node, engine = instance.node, live.engine
    expanded_over = (engine.graph.nodes[name] for scope in node.scopes for name in producers(scope.factors))
    inputs, room = {}, _MAX_INPUT_BYTES
    for before in itertools.islice(itertools.chain(expanded_over, node.upstream), _MAX_INPUT_TASKS):
        depth = len(before.scopes)
        if before.id in inputs or node.shared_depth(before) < depth or len(instance.index) < depth:
            continue
        source = engine.table.get(before, instance.index[:depth])
        if source is None or source.state not in FINAL or len(source.xcom) > _MAX_INPUT_TASKS:
            continue
        size = sum(len(stored.get("text", "")) for stored in source.xcom.values())
        if size <= room:
            inputs[before.id], room = source.xcom, room - size
    return inputs
