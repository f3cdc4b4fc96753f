"""Carrying the results of an ended run over to another version of its DAG."""

from dataclasses import replace

from kubedag.wire import length_name
from kubedag_controller.engine.engine import Engine
from kubedag_controller.engine.graph import Node
from kubedag_controller.engine.instance import Instance, State
from kubedag_controller.resources.references import ParamValue, leaves


def carry_over(old: Engine, new: Engine) -> list[Instance]:
    """Fills the new engine. Gives the instances that must run, as their task is new or is used differently."""
    new.ended, new.success, new.reason = old.ended, old.success, old.reason
    new.cancelled = old.cancelled
    new.attempts_made, new.outbox, new.lateness.checked = old.attempts_made, old.outbox, old.lateness.checked
    new.lateness.missed, new.earlier = old.lateness.missed, dict(old.earlier)
    fresh = []
    for node in new.graph.ordered:
        before = old.graph.nodes.get(node.id)
        instances = old.table.under(before, ()) if before else []
        if before and expands_alike(before, node, instances) and _same_params(node, old, new):
            for instance in instances:
                new.restore(replace(instance, node=node))
        else:
            for instance in instances:
                new.set_aside(instance)
            fresh.append(new.new_instance(node, ()))
            new.restore(fresh[-1])
    for callback in old.callbacks:
        if owner := (new.graph.nodes.get(callback.node.id) if callback.node.id else new.graph.dag):
            new.restore(replace(callback, node=owner, serial=len(new.callbacks) + 1))
    return fresh


def expands_alike(before: Node, node: Node, instances: list[Instance]) -> bool:
    """Whether the task is mapped as it was, and its results give the lengths that others now expand over."""
    if [(scope.id, scope.factors) for scope in before.scopes] != [(scope.id, scope.factors) for scope in node.scopes]:
        return False
    needed = {length_name(path) for path in node.measure.keys() - before.measure.keys()}
    results = (each.result for each in instances if each.state is State.SUCCESS)
    return all(needed <= (result.get("lengths", {}) if result else {}).keys() for result in results)


def _same_params(node: Node, old: Engine, new: Engine) -> bool:
    used = (leaf for scope in node.scopes for leaf in leaves(scope.factors) if isinstance(leaf, ParamValue))
    return all(old.params.get(leaf.name) == new.params.get(leaf.name) for leaf in used)
