"""Launching a container: the attempt ends, the controller runs the Pod, and another attempt may take it from there."""

from contextvars import ContextVar

from kubedag.channel import Objects
from kubedag.exceptions import AirflowException
from kubedag.wire import Assignment, Ending, Launch, Result


class Launching(BaseException):
    """It is no `Exception`, so that a subclass's handler around `execute` does not take it for a failure."""

    def __init__(self, launch: Launch, endings: list[Ending], *, replay: bool) -> None:
        """With `replay`, the next attempt runs `execute` from the top, since code around the launch has to go on."""
        super().__init__()
        self.result: Result = {"outcome": "waiting", "launch": launch, "memo": {"endings": endings, "replay": replay}}


class Launcher:
    """How the containers that this try has launched so far ended."""

    def __init__(self, assignment: Assignment, objects: Objects) -> None:
        memo = assignment.get("memo") or {}
        self.objects = objects
        self.is_measured = bool(assignment["measure"])
        self.is_cached = bool(assignment.get("cache"))
        self.endings: list[Ending] = [*memo.get("endings", ()), *([memo["ending"]] if "ending" in memo else [])]
        self._unseen = iter(self.endings)

    def next_ending(self) -> Ending | None:
        """When `execute` runs again, each launch that it comes to gets the ending of its container, in order."""
        return next(self._unseen, None)


LAUNCHER: ContextVar[Launcher] = ContextVar("launcher")


def current_launcher() -> Launcher:
    if (launcher := LAUNCHER.get(None)) is None:
        raise AirflowException("A container can be launched only by a task of a run, from the task's own thread")
    return launcher
