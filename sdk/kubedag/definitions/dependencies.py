"""Ordering: `>>`, `<<`, labels and the chain functions, for tasks, references and groups alike."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise, product
from typing import TYPE_CHECKING, Self, TypeAlias, TypeVar

from kubedag.exceptions import AirflowException

if TYPE_CHECKING:
    from kubedag.definitions.node import TaskNode

Side: TypeAlias = "Linkable | Iterable[Linkable]"
_S = TypeVar("_S", bound="Side")


class Linkable:
    """Anything that can stand on either side of `>>`."""

    @property
    def roots(self) -> list[TaskNode]:
        """The tasks that wait for whatever comes before."""
        raise NotImplementedError

    @property
    def leaves(self) -> list[TaskNode]:
        """The tasks that whatever comes after waits for."""
        return self.roots

    def set_downstream(self, task_or_task_list: Side, edge_modifier: Label | None = None) -> None:
        link(self, task_or_task_list, edge_modifier.label if edge_modifier else None)

    def set_upstream(self, task_or_task_list: Side, edge_modifier: Label | None = None) -> None:
        link(task_or_task_list, self, edge_modifier.label if edge_modifier else None)

    def __rshift__(self, other: _S) -> _S:
        self.set_downstream(other)
        return other

    def __lshift__(self, other: _S) -> _S:
        self.set_upstream(other)
        return other

    def __rrshift__(self, other: Side) -> Self:
        self.set_upstream(other)
        return self

    def __rlshift__(self, other: Side) -> Self:
        self.set_downstream(other)
        return self

    def _follows(self, before: Linkable) -> None:
        """Told of each thing that is linked before it."""


class Label(Linkable):
    """Text on an edge: `a >> Label("if late") >> b`. It joins all that come before it to all that come after."""

    def __init__(self, label: str | None = None) -> None:
        self.label = label
        self.before: list[Linkable] = []
        self.after: list[Linkable] = []


def link(upstream: Side, downstream: Side, label: str | None = None) -> None:
    for before, after in product(members(upstream), members(downstream)):
        if isinstance(after, Label):
            after.before.append(before)
            link(before, after.after, after.label)
        elif isinstance(before, Label):
            before.after.append(after)
            link(before.before, after, before.label)
        else:
            for first, second in product(before.leaves, after.roots):
                first._precede(second, label)
            after._follows(before)


def members(side: Side) -> list[Linkable]:
    found = list(side) if isinstance(side, Iterable) and not isinstance(side, Linkable | str) else [side]
    checked = []
    for member in found:
        if not isinstance(member, Linkable):
            hint = ": call it first" if callable(member) else ""
            raise TypeError(f"Only tasks, their results and groups can be ordered, not {member!r}{hint}")
        checked.append(member)
    return checked


def chain(*tasks: Linkable | Sequence[Linkable]) -> None:
    """Order each argument after the one before. Two lists in a row are paired up, item by item."""
    for before, after in pairwise(tasks):
        if isinstance(before, Linkable) or isinstance(after, Linkable):
            link(before, after)
        elif len(before) != len(after):
            raise AirflowException(
                f"chain() cannot pair {len(before)} tasks with {len(after)}; chain_linear() joins all with all"
            )
        else:
            for pair in zip(before, after, strict=True):
                link(*pair)


def chain_linear(*elements: Side) -> None:
    """Order everything in each argument after everything in the one before. Empty lists are passed over."""
    for before, after in pairwise(filter(None, map(members, elements))):
        link(before, after)


def cross_downstream(from_tasks: Side, to_tasks: Side) -> None:
    link(from_tasks, to_tasks)
