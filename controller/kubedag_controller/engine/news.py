"""What an engine has to tell those who only watch. None of it is stored, so a replay tells nothing twice."""

from typing import Literal, NamedTuple

from kubedag_controller.engine.instance import FINAL, Attempt, Instance, State


class RunNews(NamedTuple):
    kind: Literal["began", "reopened", "ended", "dropped"]
    at: float


class AttemptNews(NamedTuple):
    kind: Literal["started", "resumed", "ended", "stopped", "given_up"]
    """`resumed` starts a further attempt of the same try. `given_up` stops a try between two of its attempts."""
    at: float
    instance: Instance
    attempt: Attempt
    reason: str = ""
    """Why it was stopped or given up."""


class EmptySuccess(NamedTuple):
    """A task with nothing to do has succeeded, with no attempt."""

    at: float
    instance: Instance


News = RunNews | AttemptNews | EmptySuccess


def stopping(instance: Instance, reason: str, now: float) -> list[News]:
    """The news of stopping this instance: none, unless a try is under way."""
    if instance.state is State.RUNNING:
        return [AttemptNews("stopped", now, instance, instance.attempts[-1], reason)]
    if instance.state not in FINAL and instance.result and instance.attempts[-1].unfinished:
        return [AttemptNews("given_up", now, instance, instance.attempts[-1], reason)]
    return []
