"""Which attempts are a container that the controller launches, and not a runner's. It follows from those before."""

from typing import Final

from kubedag.wire import JINJA, Launch, Result
from kubedag_controller.engine.instance import Instance
from kubedag_controller.engine.retries import memory_steps
from kubedag_controller.resources.dag import Task

CONTAINER_SHAPE: Final = "container"
"""No runner has this shape, so none is given such an attempt."""


def launch_of(instance: Instance) -> Launch | None:
    """The container that a queued instance needs next, or that a running one has."""
    if instance.callback or instance.is_placeholder:
        return None
    if wait := last_wait(instance):
        return wait.get("launch")
    task = instance.node.spec
    if task.container is None or _needs_runner(task):
        return None
    launch: Launch = {"skip_on": task.container.skip_on, "logs": True, "then": []}
    if task.container.xcom:
        launch["value"], launch["then"] = "file", ["success"]
    return launch


def last_wait(instance: Instance) -> Result | None:
    """The latest result with which the present try asked to go on."""
    for attempt in reversed(instance.attempts[instance.cleared :]):
        if attempt.result and not attempt.unfinished:
            break
        if attempt.result and attempt.result["outcome"] == "waiting":
            return attempt.result
    return None


def shape_of(instance: Instance) -> str:
    if launch_of(instance):
        return CONTAINER_SHAPE
    if steps := memory_steps(instance):
        return f"{instance.node.shape} {instance.node.spec.retry_memory} {steps}"
    return instance.node.shape


def is_reusable(instance: Instance) -> bool:
    """Whether the worker that it needs can go on to serve others."""
    return bool(instance.node.spec.reuse_pods) and not launch_of(instance)


def _needs_runner(task: Task) -> bool:
    assert task.container
    if task.expand or task.expand_kwargs is not None or task.cache:
        return True
    container = task.container
    texts = (container.image, container.working_dir or "", *container.command, *container.args, *task.args.values())
    return any(not isinstance(text, str) or JINJA.search(text) for text in texts)
