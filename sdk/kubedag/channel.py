"""The SDK's view of the world during an attempt. The runner provides it, so the SDK itself does no networking."""

from collections.abc import Sequence
from typing import Protocol

from kubedag.variables import Written
from kubedag.wire import (
    AssetEvent,
    InstanceState,
    PastRun,
    Result,
    RunQuery,
    Sighting,
    Stored,
    TriggerReply,
    TriggerRequest,
    ValuePage,
    ValueQuery,
)


class Objects(Protocol):
    """The run's folder in the bucket."""

    def read(self, name: str, offset: int, size: int) -> bytes:
        """Exactly `size` bytes of an object."""

    def write(self, label: str, parts: Sequence[bytes | memoryview]) -> str:
        """Store the parts as one new object of this attempt, and give its name. `label` only helps people find it."""


class Channel(Objects, Written, Protocol):
    def values(self, query: ValueQuery) -> ValuePage:
        """XComs of instances of this run whose attempts have ended. An unknown task has none."""

    def states(self, task: str | None) -> list[InstanceState]:
        """The instances of one task of this run, or of all."""

    def look(self, query: RunQuery) -> Sighting:
        """How other runs stand. A run's own states are running, success and failed."""

    def previous(self, *, successful: bool) -> PastRun | None:
        """The run of this DAG with the latest logical date before this one's."""

    def events(self, asset: str) -> list[AssetEvent]:
        """The latest events of an asset or an alias, oldest first."""

    def trigger(self, request: TriggerRequest) -> TriggerReply: ...

    def recall(self, key: str) -> Result | None:
        """The unexpired result that this task left under a key, with its objects copied into this attempt."""

    def push(self, key: str, value: Stored) -> None:
        """Add an XCom to the attempt's result. It is kept however the attempt ends."""

    def rendered(self, fields: dict[str, str]) -> None:
        """Keep the rendered template fields, however the attempt ends."""

    def limit(self, seconds: float | None) -> None:
        """Have the attempt killed unless this is called again within that time, or a little more. None lifts it."""

    def finish(self, result: Result) -> None:
        """Settle the outcome. Callbacks run after this, so nothing that they do can change it."""
