"""What a Pod's status says of a task's own container, or of a runner that has not reported."""

import re
from collections.abc import Collection
from datetime import datetime
from typing import Final, NamedTuple

from kubedag.wire import Result, out_of_memory
from kubedag_controller.cluster.api import Body
from kubedag_controller.cluster.pod_manifest import CONTAINER, TOKEN_VOLUME
from kubedag_controller.engine.crowding import Lack

# How long past its grace period a deleted Pod is waited for. Its node may be gone.
DELETION_GRACE: Final = 15

_BROKEN: Final = frozenset(
    {
        "CreateContainerConfigError",
        "CreateContainerError",
        "ImageInspectError",
        "RegistryUnavailable",
        "SignatureValidationFailed",
        "ErrImageNeverPull",
        "ErrImagePull",
        "ImagePullBackOff",
        "InvalidImageName",
    }
)

DELETED: Final[Result] = {"outcome": "interrupted", "error": "its Pod was deleted"}


class Obstacle(NamedTuple):
    message: str | None
    """None while nothing is known to be wrong."""
    is_broken: bool = False
    """Waiting is unlikely to help."""
    lack: Lack | None = None
    """What there is too little of, if other Pods could free it."""


UNHINDERED: Final = Obstacle(None)


def ending(pod: Body) -> Result | None:
    """How a runner ended, if it has. This never proves a success. A sidecar may keep the Pod itself running."""
    return _ending(pod, hint=" (does the image have python and kubedag?)", unreported=" without reporting a result")


def container_ending(pod: Body, skip_on: Collection[int]) -> Result | None:
    ended = _task_state(pod).get("terminated", {})
    # One that was told to stop may exit with 0 and its work half done.
    if ended.get("reason") in ("Completed", "Error") and _ended_by_itself(pod, ended):
        if (code := ended["exitCode"]) in skip_on:
            return {"outcome": "skipped", "error": f"its container exited with code {code}"}
        return _failure(f"its container exited with code {code}") if code else {"outcome": "success"}
    return _ending(pod)


def started_at(pod: Body) -> float | None:
    """When the task's container began to run."""
    state = _task_state(pod)
    at = (state.get("running") or state.get("terminated") or {}).get("startedAt")
    # A container that could not start has the zero of Unix time.
    return (at and _seconds(at)) or None


def has_stopped(pod: Body, sidecar: str) -> bool:
    states = [each.get("state", {}) for each in _statuses(pod) if each["name"] == sidecar]
    return pod.get("status", {}).get("phase") in ("Succeeded", "Failed") or any("terminated" in each for each in states)


def is_refused_as_root(pod: Body) -> bool:
    return any(_is_root(each.get("state", {})) for each in _statuses(pod))


def _is_root(state: Body) -> bool:
    return "has runAsNonRoot and image" in _words(state.get("waiting", {}))


def _ended_by_itself(pod: Body, ended: Body) -> bool:
    metadata, stops = pod["metadata"], []
    if due := metadata.get("deletionTimestamp"):
        stops.append(_seconds(due) - metadata.get("deletionGracePeriodSeconds", 0))
    if disruption := _condition(pod, "DisruptionTarget", "True"):
        stops.append(_seconds(disruption["lastTransitionTime"]))
    elif pod["status"].get("reason"):
        return False
    return all(_seconds(ended["finishedAt"]) < stop for stop in stops)


def _ending(pod: Body, *, hint: str = "", unreported: str = "") -> Result | None:
    status = pod.get("status", {})
    ended = _task_state(pod).get("terminated")
    if ended is None and status.get("phase") not in ("Succeeded", "Failed"):
        return None
    if disruption := _condition(pod, "DisruptionTarget", "True"):
        return {"outcome": "interrupted", "error": f"its Pod was disrupted: {_words(disruption)}"}
    if ended and ended.get("reason") == "OOMKilled":
        return _failure(out_of_memory(_memory_limit(pod)))
    if pod["metadata"].get("deletionTimestamp"):
        return DELETED
    if status.get("reason") in ("Evicted", "DeadlineExceeded"):
        return _failure(f"its Pod went past a limit of its own: {_words(status)}")
    if status.get("reason") or (ended and ended.get("reason") == "ContainerStatusUnknown"):
        return {"outcome": "interrupted", "error": f"its node refused or lost the Pod: {_words(status) or 'no reason'}"}
    for other in status.get("initContainerStatuses", ()):
        if ended is None and (code := other.get("state", {}).get("terminated", {}).get("exitCode")):
            return _failure(f"its init container {other['name']} exited with code {code}")
    if ended and ended.get("reason") == "StartError":
        return _failure(f"its container could not start{hint}: {_words(ended)}")
    return _failure(f"its container exited with code {(ended or {}).get('exitCode')}{unreported}")


def obstacle(pod: Body) -> Obstacle:
    """What keeps the runner from starting."""
    if _is_root(_task_state(pod)) and any(each["name"] == TOKEN_VOLUME for each in pod["spec"].get("volumes", ())):
        needs = "a task's image needs kubedag and a numeric user other than root. For any other, use a container task"
        return Obstacle(f"its image is refused under runAsNonRoot: {needs}", is_broken=True)
    for container in _statuses(pod):
        waiting = container.get("state", {}).get("waiting", {})
        if waiting.get("reason") in _BROKEN:
            return Obstacle(_words(waiting), is_broken=True)
    if unscheduled := _condition(pod, "PodScheduled", "False"):
        message = _words(unscheduled)
        return Obstacle(message, lack="nodes" if re.search("Insufficient|Too many pods", message) else None)
    return UNHINDERED


def awaits_volumes(pod: Body) -> bool:
    """Whether it is on a node that may be unable to mount one of its volumes. Only Events would say so."""
    kinds = {kind for each in pod["spec"].get("volumes", ()) if each["name"] != TOKEN_VOLUME for kind in each}
    return bool(kinds - {"name", "emptyDir"} and _condition(pod, "PodReadyToStartContainers", "False"))


def told_obstacle(events: list[Body]) -> Obstacle:
    """What a Pod's Events say, if the latest is a warning."""
    dated = (each for each in events if each.get("lastTimestamp") and each.get("reason") != "Scheduled")
    last = max(dated, key=lambda each: (each["lastTimestamp"], each.get("type") == "Normal"), default={})
    if last.get("type") != "Warning":
        return UNHINDERED
    return Obstacle(_words(last), is_broken=bool(re.search('" not found|references non-existent', _words(last))))


def deletion_deadline(pod: Body) -> float | None:
    due = pod["metadata"].get("deletionTimestamp")
    return _seconds(due) + DELETION_GRACE if due else None


def _failure(error: str) -> Result:
    return {"outcome": "failed", "died": True, "error": error}


def _seconds(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()


def _statuses(pod: Body) -> list[Body]:
    status = pod.get("status", {})
    return [*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())]


def _task_state(pod: Body) -> Body:
    statuses = pod.get("status", {}).get("containerStatuses", ())
    return next((each.get("state", {}) for each in statuses if each["name"] == CONTAINER), {})


def _condition(pod: Body, kind: str, status: str) -> Body | None:
    conditions = pod.get("status", {}).get("conditions", ())
    return next((each for each in conditions if (each["type"], each["status"]) == (kind, status)), None)


def _words(about: Body) -> str:
    return ": ".join(filter(None, (about.get("reason"), about.get("message"))))


def _memory_limit(pod: Body) -> str | None:
    container = next(each for each in pod["spec"]["containers"] if each["name"] == CONTAINER)
    limit: str | None = container.get("resources", {}).get("limits", {}).get("memory")
    return limit
