"""Keeps one bad resource from stopping the controller for everyone."""

import contextlib
import logging
import signal
import sys
from collections.abc import Iterator
from typing import Final

from kubedag_controller.resources.problems import Invalid

logger = logging.getLogger(__name__)

# Well within the time that the Lease is trusted for.
CPU_SECONDS: Final = 4
_SAFE_DEPTH: Final = 1000


class _OutOfTime(BaseException):
    pass


def _interrupt(*_: object) -> None:
    raise _OutOfTime


def allow_deep_json() -> None:
    """The API server stores JSON up to 10,000 deep, and one object that cannot be parsed breaks every list."""
    sys.setrecursionlimit(10_000 + _SAFE_DEPTH)


@contextlib.contextmanager
def reading_user_input(seconds: float = CPU_SECONDS) -> Iterator[None]:
    """Whatever goes wrong in the block, which must not await, is Invalid. A timer can interrupt even a regex."""
    signal.signal(signal.SIGVTALRM, _interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    depth = sys.getrecursionlimit()
    sys.setrecursionlimit(_SAFE_DEPTH)
    try:
        yield
    except Invalid:
        raise
    except _OutOfTime:
        raise Invalid(
            f"checking it took more than {seconds:g} s; a param's pattern or uniqueItems can do that"
        ) from None
    except Exception as error:
        logger.exception("a resource could not be read")
        raise Invalid(f"it cannot be read: {error!r}") from None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        sys.setrecursionlimit(depth)
