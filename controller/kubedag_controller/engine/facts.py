"""The facts that move a run. They are what its journal stores, so their fields are a stored format."""

from typing import Any, NamedTuple, get_args

from kubedag.wire import Result
from kubedag_controller.resources.shapes import check_shape, row_of


class Started(NamedTuple):
    """A queued instance was handed to a worker."""

    at: float
    task: str
    path: tuple[int, ...]
    serial: int
    worker: str
    launched: float | None = None
    """When the worker was asked for, unless it has served before."""


class Ended(NamedTuple):
    at: float
    attempt: int
    result: Result


class Woke(NamedTuple):
    """Time has passed: whatever was due by now happens."""

    at: float


class Released(NamedTuple):
    """What an instance awaited of other runs has happened."""

    at: float
    task: str
    path: tuple[int, ...]


class Passed(NamedTuple):
    """The previous run no longer holds these tasks back."""

    at: float
    tasks: list[str]


Fact = Started | Ended | Woke | Released | Passed

_KINDS: dict[str, Any] = {kind.__name__: kind for kind in get_args(Fact)}
_ROWS = {name: row_of(kind) for name, kind in _KINDS.items()}


def to_record(fact: Fact) -> list[Any]:
    return [type(fact).__name__, *fact]


def from_record(record: list[Any]) -> Fact:
    fact: Fact = _KINDS[record[0]](*record[1:])
    check_shape(_ROWS[record[0]], fact, record[0])
    return fact
