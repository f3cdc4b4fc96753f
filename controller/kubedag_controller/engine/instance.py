"""An instance is a task and an index path, with one entry per enclosing expansion.

Until an expansion's length is known, one placeholder with a shorter path stands for its instances. If the expansion
never happens, the placeholder is what ends up skipped or failed.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Final

from kubedag.wire import Callback, Result, Stored
from kubedag_controller.engine.graph import Node

Index = tuple[int, ...]
Key = tuple[str, Index, int]


class State(StrEnum):
    PENDING = "pending"
    QUEUED = "queued"
    RUNNING = "running"
    UP_FOR_RETRY = "up_for_retry"
    UP_FOR_RESCHEDULE = "up_for_reschedule"
    SUCCESS = "success"
    FAILED = "failed"
    SKIPPED = "skipped"
    UPSTREAM_FAILED = "upstream_failed"


FINAL: Final = frozenset({State.SUCCESS, State.FAILED, State.SKIPPED, State.UPSTREAM_FAILED})


@dataclass(slots=True, eq=False)
class Attempt:
    id: int
    try_number: int
    worker: str
    queued: float
    """When the instance became ready for it."""
    launched: float | None
    """When its worker was asked for. None if that was already running."""
    started: float
    ended: float | None = None
    result: Result | None = None
    unfinished: bool = False
    """It ended through no fault of the task, so the next attempt belongs to the same try."""


@dataclass(slots=True, eq=False)
class Instance:
    node: Node
    index: Index
    state: State = State.PENDING
    attempts: list[Attempt] = field(default_factory=list)
    queued: float = 0
    """Since when, while it is queued."""
    due: float | None = None
    """When a retry or a rescheduled sensor goes back into the queue."""
    note: str | None = None
    """Why it failed, if no attempt says so. For a callback, why the task or run did."""
    callback: Callback | None = None
    """If set, this is not the task but one of its callbacks, or one of the DAG's."""
    serial: int = 0
    """Tells callbacks apart, from 1."""
    subject: str = ""
    """For the callback of a late run: which task or deadline."""
    cleared: int = 0
    """How many of its attempts were made before it was last cleared. Their results no longer count."""
    marked: bool = False
    """Its state was given by hand."""
    stopped: bool = False
    """It was given up when the run was cut short."""

    def reset(self) -> None:
        self.state, self.cleared = State.PENDING, len(self.attempts)
        self.due = self.note = None
        self.marked = self.stopped = False

    @property
    def key(self) -> Key:
        return self.node.id, self.index, self.serial

    @property
    def is_placeholder(self) -> bool:
        return self.callback is None and len(self.index) < len(self.node.scopes)

    @property
    def tries(self) -> int:
        return self.attempts[-1].try_number if self.attempts else 0

    @property
    def tries_before(self) -> int:
        """Those before it was last cleared, which use none of its retries."""
        return self.attempts[self.cleared - 1].try_number if self.cleared else 0

    @property
    def last_try(self) -> list[Attempt]:
        """Its attempts, unless the instance has been cleared since."""
        return [each for each in self.attempts[self.cleared :] if each.try_number == self.tries]

    @property
    def result(self) -> Result | None:
        return self.attempts[-1].result if len(self.attempts) > self.cleared else None

    @property
    def xcom(self) -> dict[str, Stored]:
        return result.get("xcom", {}) if (result := self.result) else {}

    @property
    def error(self) -> str:
        reported = result.get("error", "") if (result := self.result) and not self.marked else ""
        return reported if self.callback else self.note or reported

    @property
    def title(self) -> str:
        name = self.node.id + "".join(f"[{position}]" for position in self.index)
        return f"the {self.callback} callback of {name or 'the DAG'}" if self.callback else name
