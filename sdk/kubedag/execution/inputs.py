"""Reads other instances' XComs for one attempt, and no more of them than its code asks for."""

from collections.abc import Sequence
from functools import partial, reduce
from itertools import takewhile
from operator import getitem
from typing import Any

from kubedag.channel import Channel
from kubedag.definitions.node import TaskNode
from kubedag.definitions.references import PlainXComArg
from kubedag.definitions.sequences import MappedItems, PlacedLists, as_items
from kubedag.execution.holders import Holders
from kubedag.execution.outputs import read_stored
from kubedag.execution.selection import ABSENT, names_element, require, select, tuple_element
from kubedag.wire import RETURN_KEY, Assignment, Stored, Subscripts, length_name
from kubedag.xcom import view

Index = tuple[int, ...]


class MappedResults(MappedItems):
    """The results of a mapped task's instances, in index order. Those that gave none are left out."""


class Inputs:
    def __init__(self, node: TaskNode, assignment: Assignment, channel: Channel) -> None:
        self._node = node
        self._index = tuple(assignment["index"])
        self._given = assignment["inputs"]
        self._channel = channel
        self._holders: dict[tuple[str, Index, str], Holders] = {}
        self.gave_lists: set[str] = set()
        """Mapped tasks from which the attempt got an instance's whole list as one item."""

    def value(self, reference: PlainXComArg) -> Any:
        producer, path = reference.operator, reference.path
        if not self._gathers(producer):
            return require(producer, path, self._select(producer, self._view(producer), path))
        keys = tuple(takewhile(lambda step: isinstance(step, str), path))
        holders = self._gathered(producer, keys)

        def read(holder: tuple[list[int], Stored]) -> Any:
            value = require(producer, keys, self._select(producer, tuple(holder[0]), keys, {holders.key: holder[1]}))
            if isinstance(value, list):
                self.gave_lists.add(producer.task_id)
            return value

        results: Any = MappedResults(holders, read)
        return reduce(getitem, path[len(keys) :], results)

    def items(self, reference: PlainXComArg) -> Sequence[Any]:
        producer = reference.operator
        if self._gathers(producer):
            return as_items(self.value(reference))
        return self._items(producer, self._view(producer), reference.path)

    def lists(self, reference: PlainXComArg) -> Sequence[Sequence[Any]]:
        producer, path = reference.operator, reference.path
        if not self._gathers(producer) or any(isinstance(step, int) for step in path):
            return MappedItems(self.items(reference), as_items)
        holders = self._gathered(producer, path)
        return PlacedLists(
            holders,
            lambda each: self._items(producer, tuple(each[0]), path, {holders.key: each[1]}),
            partial(holders.place, length_name(path)),
        )

    def pull(self, task_id: str, key: str, map_index: int | None) -> list[Any]:
        """The values under a key: of all the task's instances, or of the one with that map index."""
        self._holders.clear()  # A task may poll for a value that is not there yet.
        producer = self._node.dag.task_dict.get(task_id)
        if producer is None:
            return []
        depth = len(producer.expansion_path)
        if map_index is not None and (map_index >= 0) != bool(depth):
            return []
        # In nested mapping a map index counts within the innermost expansion that both tasks are in.
        index = () if map_index is None or not depth else (*self._view(producer)[: depth - 1], map_index)
        if len(index) == depth:
            found = list(filter(None, [self._stored(producer, index, key)]))
        else:
            found = [stored for _, stored in self._holding(producer, index, key)]
        if not found and names_element(key):
            elements = (tuple_element(whole, key) for whole in self.pull(task_id, RETURN_KEY, map_index))
            return [element for element in elements if element is not ABSENT]
        return [read_stored(producer, stored, self._channel) for stored in found]

    def _view(self, producer: TaskNode) -> Index:
        """The part of this instance's index that the producer's instances share."""
        return self._index[: producer.shared_depth(self._node.expansion_path)]

    def _gathers(self, producer: TaskNode) -> bool:
        return len(self._view(producer)) < len(producer.expansion_path)

    def _gathered(self, producer: TaskNode, path: Subscripts) -> Holders:
        index = self._view(producer)
        if path and len(named := self._holding(producer, index, str(path[0]))):
            return named
        return self._holding(producer, index, RETURN_KEY)

    def _holding(self, producer: TaskNode, index: Index, key: str) -> Holders:
        query = (producer.task_id, index, key)
        if query not in self._holders:
            self._holders[query] = Holders(self._channel, *query)
        return self._holders[query]

    def _stored(
        self, producer: TaskNode, index: Index, key: str, held: dict[str, Stored] | None = None
    ) -> Stored | None:
        """One instance's XCom. `held` is what a page of the instances has already shown of it."""
        if held is not None and (key in held or not names_element(key) or not producer.unpacked):
            return held.get(key)
        if producer.task_id in self._given and index == self._view(producer):
            return self._given[producer.task_id].get(key)
        return next((stored for _, stored in self._holding(producer, index, key)), None)

    def _select(self, producer: TaskNode, index: Index, path: Subscripts, held: dict[str, Stored] | None = None) -> Any:
        def read(key: str) -> Any:
            stored = self._stored(producer, index, key, held)
            return ABSENT if stored is None else read_stored(producer, stored, self._channel)

        return select(producer, path, read)

    def _items(
        self, producer: TaskNode, index: Index, path: Subscripts, held: dict[str, Stored] | None = None
    ) -> Sequence[Any]:
        """One instance's list. If that is a whole XCom or a part stored apart, its items are read one by one."""
        is_one_xcom = isinstance(path[0], str) and len(path) == 1 if path else not producer.unpacked
        stored = self._stored(producer, index, str(path[0]) if path else RETURN_KEY, held) if is_one_xcom else None
        if stored is None and path and (returned := self._stored(producer, index, RETURN_KEY, held)):
            stored = returned.get("parts", {}).get(length_name(path))
        if stored is not None and "items" in stored and "backend" not in stored:
            return view(stored, self._channel)
        value = self._select(producer, index, path, held)
        if held is not None and (value is ABSENT or value is None):
            return ()
        return as_items(require(producer, path, value))
