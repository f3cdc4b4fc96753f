"""The facts that move a run. They are what its journal stores, so their fields are a stored format."""

from typing import Any, NamedTuple

from kubedag.wire import Result


class Started(NamedTuple):
    """A queued instance was handed to a worker."""

    at: float
    task: str
    path: tuple[int, ...]
    serial: int
    worker: str


class Ended(NamedTuple):
    at: float
    attempt: int
    result: Result


class Woke(NamedTuple):
    """Time has passed: whatever was due by now happens."""

    at: float


Fact = Started | Ended | Woke

_KINDS: dict[str, Any] = {"Started": Started, "Ended": Ended, "Woke": Woke}


def to_record(fact: Fact) -> list[Any]:
    return [type(fact).__name__, *fact]


def from_record(record: list[Any]) -> Fact:
    fact: Fact = _KINDS[record[0]](*record[1:])
    return fact
