"""A resolved DAG, arranged for the engine: who watches whom, and through how many shared expansions."""

import graphlib
import json
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from kubedag_controller.resources.dag import DagSpec, Group, Task, TriggerRule
from kubedag_controller.resources.pod import PodOptions
from kubedag_controller.resources.references import Computed, GroupItem, Output, Source, leaves, producers, sources
from kubedag_controller.resources.resolve import enclosing

# A task keeps separate tallies of the tasks it watches: its upstream, its setups, and each expansion's producers.
UPSTREAM: Final = 0
SETUPS: Final = 1
PRODUCERS: Final = 2

_SHAPE: Final = {*PodOptions.model_fields, "queue", "reuse_pods"}


@dataclass(slots=True, eq=False)
class Scope:
    """One expansion: of a mapped task, or of a mapped group for all the tasks in it."""

    id: str
    factors: list[Source]
    computed: bool = False
    """Only a runner can tell its length."""


class Watch(NamedTuple):
    watcher: "Node"
    lane: int
    depth: int


@dataclass(slots=True, eq=False)
class Node:
    id: str
    spec: Task
    scopes: tuple[Scope, ...] = ()
    order: int = 0
    """Upstream tasks have lower ones."""
    upstream: list["Node"] = field(default_factory=list, repr=False)
    downstream: list["Node"] = field(default_factory=list, repr=False)
    watches: list[Watch] = field(default_factory=list, repr=False)
    measure: dict[tuple[str | int, ...], bool] = field(default_factory=dict)
    """Outputs whose lengths its results must give, and whether each may be absent."""
    shape: str = ""
    """Equal for tasks that one Pod can serve."""

    @property
    def rule(self) -> TriggerRule:
        return self.spec.trigger_rule or ("all_done_setup_success" if self.spec.role == "teardown" else "all_success")

    @property
    def looks_back(self) -> bool:
        """Whether it waits for the previous run."""
        return bool(self.spec.depends_on_past or self.spec.wait_for_downstream)

    def shared_depth(self, other: "Node") -> int:
        """How many expansions both are in. Their instances meet where their paths agree this far."""
        return sum(mine is theirs for mine, theirs in zip(self.scopes, other.scopes, strict=False))


class Graph:
    def __init__(self, spec: DagSpec, only_task: str | None = None) -> None:
        self.spec = spec
        self.only_task = only_task
        self.nodes = {task.id: Node(task.id, task, shape=_shape(task)) for task in spec.tasks}
        self.dag = Node("", Task.model_construct(id=""))
        """Stands for the DAG itself, whose callbacks run like a task with no settings of its own."""
        self._assign_scopes()
        for node in self.nodes.values():
            node.upstream = [self.nodes[name] for name in node.spec.after]
            for before in node.upstream:
                before.downstream.append(node)
                _watch(node, before, UPSTREAM)
            for level, scope in enumerate(node.scopes):
                self._watch_producers(node, scope, level)
        self.ordered = self._sort()
        self._watch_setups()

    def _assign_scopes(self) -> None:
        groups = {group.id: group for group in self.spec.groups}
        items: list[Task | Group] = [*self.spec.groups, *self.spec.tasks]
        factors = {item.id: sources(item, compiled=self.spec.code is not None) for item in items}
        scopes = {name: Scope(name, found) for name, found in factors.items() if found}
        for node in self.nodes.values():
            path = [*(group.id for group in enclosing(node.spec, groups)), node.id]
            node.scopes = tuple(scopes[name] for name in path if name in scopes)

    def _watch_producers(self, node: Node, scope: Scope, level: int) -> None:
        for name in dict.fromkeys(producers(scope.factors)):
            _watch(node, self.nodes[name], PRODUCERS + level)
        for leaf in leaves(scope.factors):
            if not isinstance(leaf, Output):
                scope.computed |= isinstance(leaf, Computed | GroupItem)
                continue
            producer = self.nodes[leaf.task]
            if node.shared_depth(producer) == len(producer.scopes):
                scope.computed |= leaf.flatten
                producer.measure[leaf.path] = False
            elif any(isinstance(step, int) for step in leaf.path):
                scope.computed = True
            elif leaf.flatten:
                producer.measure.setdefault(leaf.path, True)

    def _sort(self) -> list[Node]:
        sorter: graphlib.TopologicalSorter[Node] = graphlib.TopologicalSorter({n: [] for n in self.nodes.values()})
        for node in self.nodes.values():
            for watch in node.watches:
                sorter.add(watch.watcher, node)
        ordered = list(sorter.static_order())
        for order, node in enumerate(ordered):
            node.order = order
        return ordered

    def _watch_setups(self) -> None:
        """A teardown looks at its own setups. Other tasks also need each farther setup whose scope they are in."""
        for setup in self.ordered:
            if setup.spec.role != "setup":
                continue
            teardowns = [node for node in setup.downstream if node.spec.role == "teardown"]
            for teardown in teardowns:
                _watch(teardown, setup, SETUPS)
            covered = _reachable([setup], "downstream")
            if teardowns:
                covered &= _reachable(teardowns, "upstream")
            for node in sorted(covered.difference(setup.downstream), key=lambda node: node.order):
                if node.spec.role != "teardown" and node.rule != "all_done_setup_success":
                    _watch(node, setup, SETUPS)

    def ancestors(self, node: Node) -> set[Node]:
        """The tasks that it waits for, directly or not."""
        found = {node}
        for other in reversed(self.ordered):
            if any(watch.watcher in found for watch in other.watches):
                found.add(other)
        return found - {node}

    def deciding(self) -> list[Node]:
        """The tasks whose outcome is the run's: the last ones, not counting teardowns that may fail."""
        if self.only_task is not None:
            return [self.nodes[self.only_task]]

        def ignored(node: Node) -> bool:
            return node.spec.role == "teardown" and not node.spec.fails_run

        last = [node for node in self.ordered if not ignored(node) and all(map(ignored, node.downstream))]
        return last or [node for node in self.ordered if not node.downstream]


def _watch(watcher: Node, watched: Node, lane: int) -> None:
    watched.watches.append(Watch(watcher, lane, watcher.shared_depth(watched)))


def _shape(task: Task) -> str:
    return json.dumps(task.model_dump(mode="json", include=_SHAPE, exclude_defaults=True), sort_keys=True)


def _reachable(start: list[Node], direction: str) -> set[Node]:
    found: set[Node] = set()
    stack = list(start)
    while stack:
        fresh = set(getattr(stack.pop(), direction)) - found
        found |= fresh
        stack += fresh
    return found
