"""Whether an instance runs, given how the instances that it watches stand.

Each rule asks only whether a count is zero. The engine relies on that, and looks again only when that changes.
"""

from collections.abc import Callable
from typing import Final, NamedTuple

from kubedag_controller.engine.instance import State
from kubedag_controller.resources.dag import TriggerRule

WAIT: Final = State.PENDING
RUN: Final = State.QUEUED
SKIP: Final = State.SKIPPED
BLOCK: Final = State.UPSTREAM_FAILED


class Tally(NamedTuple):
    open: int = 0
    success: int = 0
    failed: int = 0
    skipped: int = 0
    upstream_failed: int = 0

    @property
    def broken(self) -> int:
        return self.failed + self.upstream_failed

    def finally_(self, verdict: State) -> State:
        return WAIT if self.open else verdict


def _all_success(seen: Tally) -> State:
    return BLOCK if seen.broken else SKIP if seen.skipped else seen.finally_(RUN)


_RULES: Final[dict[TriggerRule, Callable[[Tally], State]]] = {
    "all_success": _all_success,
    "all_failed": lambda seen: SKIP if seen.success or seen.skipped else seen.finally_(RUN),
    "all_done": lambda seen: seen.finally_(RUN),
    "all_done_min_one_success": lambda seen: SKIP if seen.skipped else seen.finally_(RUN if seen.success else BLOCK),
    "all_skipped": lambda seen: SKIP if seen.success or seen.broken else seen.finally_(RUN),
    "one_success": lambda seen: RUN if seen.success else seen.finally_(BLOCK if seen.broken else SKIP),
    "one_failed": lambda seen: RUN if seen.broken else seen.finally_(SKIP),
    "one_done": lambda seen: RUN if seen.success or seen.failed else seen.finally_(SKIP),
    "none_failed": lambda seen: BLOCK if seen.broken else seen.finally_(RUN),
    "none_failed_min_one_success": lambda seen: BLOCK if seen.broken else seen.finally_(RUN if seen.success else SKIP),
    "none_skipped": lambda seen: SKIP if seen.skipped else seen.finally_(RUN),
}


def verdict(rule: TriggerRule, upstream: Tally, setups: Tally) -> State:
    """The state that a pending instance moves to, which is the same one if it has to wait."""
    if rule == "always" or not any(upstream):
        return RUN
    if rule == "all_done_setup_success":
        return upstream.finally_(_RULES["one_success"](setups) if any(setups) else RUN)
    prepared = _all_success(setups)
    return _RULES[rule](upstream) if prepared is RUN else prepared
