"""The SDK's view of the world during an attempt. The runner provides it, so the SDK itself does no networking."""

from collections.abc import Sequence
from typing import Protocol

from kubedag.wire import InstanceState, Result, Stored, ValuePage, ValueQuery


class Objects(Protocol):
    """The run's folder in the bucket."""

    def read(self, name: str, offset: int, size: int) -> bytes:
        """Exactly `size` bytes of an object."""

    def write(self, label: str, parts: Sequence[bytes | memoryview]) -> str:
        """Store the parts as one new object of this attempt, and give its name. `label` only helps people find it."""


class Channel(Objects, Protocol):
    def values(self, query: ValueQuery) -> ValuePage:
        """XComs of instances of this run whose attempts have ended. An unknown task has none."""

    def states(self, task: str | None) -> list[InstanceState]:
        """The instances of one task of this run, or of all."""

    def push(self, key: str, value: Stored) -> None:
        """Add an XCom to the attempt's result. It is kept however the attempt ends."""

    def limit(self, seconds: float | None) -> None:
        """Have the attempt killed unless this is called again within that time, or a little more. None lifts it."""

    def finish(self, result: Result) -> None:
        """Settle the outcome. Callbacks run after this, so nothing that they do can change it."""
