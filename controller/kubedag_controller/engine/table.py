"""All instances of a run, with the counts that let the engine do work in proportion to what changed."""

import heapq
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Final

from kubedag.wire import Place
from kubedag_controller.engine.graph import Graph, Node
from kubedag_controller.engine.instance import FINAL, Index, Instance, State
from kubedag_controller.engine.trigger_rules import Tally

_COLUMN: Final = {state: Tally._fields.index(state.value) if state in FINAL else 0 for state in State}
_WORTH_CACHING: Final = 32


class Table:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._instances: dict[Node, dict[Index, Instance]] = {node: {} for node in graph.ordered}
        self._widths: dict[tuple[Node, Index], int] = {}
        self._tallies: dict[tuple[Node, int, Index], list[int]] = {}
        self._holders: dict[Node, dict[tuple[Index, str], list[Instance]]] = {}
        self._starts: dict[Node, dict[tuple[Index, str, str], list[int]]] = {}
        self._stale: list[tuple[int, Index]] = []
        self._is_stale: set[tuple[int, Index]] = set()
        self.counts: dict[Node, Counter[State]] = {node: Counter() for node in graph.ordered}
        self.total = 0
        self.open = 0

    def __iter__(self) -> Iterator[Instance]:
        for node in self._graph.ordered:
            yield from self.under(node, ())

    def get(self, node: Node, index: Index) -> Instance | None:
        return self._instances[node].get(index)

    def states(self, task: str) -> set[State]:
        return {state for state, count in self.counts[self._graph.nodes[task]].items() if count}

    def is_expanded(self, node: Node, index: Index) -> bool:
        return (node, index) in self._widths

    def under(self, node: Node, prefix: Index) -> list[Instance]:
        """The instances whose path starts with `prefix`, in order, or the placeholder that stands for them."""
        instances = self._instances[node]
        for depth in range(len(prefix) + 1):
            if instance := instances.get(prefix[:depth]):
                return [instance]
        paths = [(*prefix, position) for position in range(self._widths.get((node, prefix), 0))]
        if len(prefix) + 1 == len(node.scopes):
            return [instances[path] for path in paths]
        return [instance for path in paths for instance in self.under(node, path)]

    def holders(self, node: Node, prefix: Index, key: str) -> list[Instance]:
        """Those instances under `prefix` that have an XCom of this key. Each reader of one item asks for them all."""
        if (found := self._holders.get(node, {}).get((prefix, key))) is not None:
            return found
        instances = self.under(node, prefix)
        found = [instance for instance in instances if key in instance.xcom]
        if len(instances) > _WORTH_CACHING:
            self._holders.setdefault(node, {})[prefix, key] = found
        return found

    def place(self, node: Node, prefix: Index, key: str, name: str, position: int) -> Place | None:
        """Where an item of the holders' lists lies, by the lengths that they reported under `name`."""
        if (starts := self._starts.get(node, {}).get((prefix, key, name))) is None:
            reported = [each.result.get("lengths", {}) for each in self.holders(node, prefix, key) if each.result]
            if not all(name in lengths for lengths in reported):
                return None
            starts = [0, *accumulate(lengths[name] for lengths in reported)]
            if len(starts) > _WORTH_CACHING:
                self._starts.setdefault(node, {})[prefix, key, name] = starts
        if position >= starts[-1]:
            return None
        holder = bisect_right(starts, position) - 1
        return {"holder": holder, "position": position - starts[holder], "items": starts[-1]}

    def seen(self, instance: Instance, lane: int) -> Tally:
        """How the instances that this one watches stand."""
        node, index = instance.node, instance.index
        rows = [row for depth in range(len(index) + 1) if (row := self._tallies.get((node, lane, index[:depth])))]
        return Tally(*map(sum, zip(*rows, strict=True)))

    def add(self, instance: Instance) -> None:
        node, index = instance.node, instance.index
        self._instances[node][index] = instance
        for depth, position in enumerate(index):
            if self._widths.get((node, index[:depth]), 0) <= position:
                self._widths[node, index[:depth]] = position + 1
        self.total += 1
        self._count(instance, instance.state, 1)

    def add_all(self, node: Node, instances: list[Instance]) -> None:
        """All of a task's instances, in order. Those of a simple map are counted at once."""
        if len(node.scopes) > 1 or any(depth for _, _, depth in node.watches):
            for instance in instances:
                self.add(instance)
            return
        self._instances[node] = {each.index: each for each in instances}
        self._widths[node, ()] = len(instances)
        self.total += len(instances)
        for state, count in Counter(each.state for each in instances).items():
            self._count(instances[0], state, count)

    def expand(self, placeholder: Instance, instances: Iterable[Instance]) -> None:
        node, index = placeholder.node, placeholder.index
        for instance in instances:
            self.add(instance)
        del self._instances[node][index]
        self.total -= 1
        self._count(placeholder, placeholder.state, -1)
        self.look_again(node, index)
        self._tell_watchers(placeholder)

    def move(self, instance: Instance, state: State) -> None:
        before, instance.state = instance.state, state
        self._holders.pop(instance.node, None)
        self._starts.pop(instance.node, None)
        if _COLUMN[before] == _COLUMN[state]:
            self.counts[instance.node][before] -= 1
            self.counts[instance.node][state] += 1
            return
        self._count(instance, state, 1)
        self._count(instance, before, -1)
        if instance.is_placeholder:
            self._tell_watchers(instance)

    def look_again(self, node: Node, prefix: Index) -> None:
        if (entry := (node.order, prefix)) not in self._is_stale:
            self._is_stale.add(entry)
            heapq.heappush(self._stale, entry)

    def stale(self) -> Iterator[Instance]:
        """Pending instances whose view has changed, upstream first, so that each is judged on settled facts."""
        while self._stale:
            order, prefix = entry = heapq.heappop(self._stale)
            self._is_stale.remove(entry)
            node = self._graph.ordered[order]
            if self.counts[node][State.PENDING]:
                yield from (instance for instance in self.under(node, prefix) if instance.state is State.PENDING)

    def _tell_watchers(self, placeholder: Instance) -> None:
        # Placeholders wait for each other, which tallies do not show.
        for watcher, _, depth in placeholder.node.watches:
            if depth > len(placeholder.index):
                self.look_again(watcher, placeholder.index)

    def _count(self, instance: Instance, state: State, change: int) -> None:
        column = _COLUMN[state]
        self.counts[instance.node][state] += change
        if column == 0:
            self.open += change
        for watcher, lane, depth in instance.node.watches:
            prefix = instance.index[:depth]
            row = self._tallies.setdefault((watcher, lane, prefix), [0] * len(Tally._fields))
            row[column] += change
            # More open instances can only mean more waiting; any other count matters as it leaves or reaches zero.
            if row[column] == (0 if change < 0 else 1 if column else -1):
                self.look_again(watcher, prefix)
