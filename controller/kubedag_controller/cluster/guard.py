"""Keeps one bad resource from stopping the controller for everyone."""

import contextlib
import logging
import signal
from collections.abc import Iterator
from typing import Final

from kubedag_controller.resources.problems import Invalid

logger = logging.getLogger(__name__)

# Well within the time that the Lease is trusted for.
CPU_SECONDS: Final = 4


class _OutOfTime(BaseException):
    pass


def _interrupt(*_: object) -> None:
    raise _OutOfTime


@contextlib.contextmanager
def reading_user_input(seconds: float = CPU_SECONDS) -> Iterator[None]:
    """Whatever goes wrong in the block, which must not await, is Invalid. A timer can interrupt even a regex."""
    signal.signal(signal.SIGVTALRM, _interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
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
