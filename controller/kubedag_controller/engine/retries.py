"""What follows an attempt that did not succeed."""

import math
from typing import Final

from kubedag_controller.engine.instance import Instance
from kubedag_controller.resources.base import Quantity, size_in_bytes
from kubedag_controller.resources.dag import TaskOptions

DEFAULT_DELAY: Final = 300
DEFAULT_MAX_DELAY: Final = 86400
DEFAULT_DISRUPTIONS: Final = 3


def retry_delay(options: TaskOptions, try_number: int) -> float | None:
    """The pause after a failed try, or None once retries are spent."""
    if try_number > (options.retries or 0):
        return None
    delay = DEFAULT_DELAY if options.retry_delay is None else options.retry_delay
    if options.retry_backoff is None:
        return delay
    ceiling = DEFAULT_MAX_DELAY if options.max_retry_delay is None else options.max_retry_delay
    try:
        return min(max(delay, 1) * options.retry_backoff ** (try_number - 1), ceiling)
    except OverflowError:
        return ceiling


def memory_steps(instance: Instance) -> int:
    """How often the memory of its present or next try has been raised."""
    if instance.node.spec.retry_memory is None:
        return 0
    return sum(1 for attempt in instance.attempts[instance.cleared :] if attempt.result and not attempt.unfinished)


def more_memory(instance: Instance, first: Quantity) -> Quantity:
    """A request or limit of the first try, as it is for this one. It is never lowered."""
    growth, size = instance.node.spec.retry_memory, size_in_bytes(first)
    if growth is None or not size or size >= (ceiling := size_in_bytes(growth.max) or 0):
        return first
    if not (steps := memory_steps(instance)):
        return first
    if steps * math.log(growth.factor) >= math.log(ceiling / size):
        return growth.max
    mebibytes = math.ceil(size * growth.factor**steps / 2**20)
    return f"{mebibytes}Mi" if mebibytes * 2**20 < ceiling else growth.max


def forgives_disruption(instance: Instance) -> bool:
    """Whether the attempt that was just interrupted is repeated for free."""
    allowed = instance.node.spec.disruption_retries
    results = (attempt.result for attempt in instance.attempts[instance.cleared :])
    so_far = sum(1 for result in results if result and result["outcome"] == "interrupted")
    return so_far <= (DEFAULT_DISRUPTIONS if allowed is None else allowed)
