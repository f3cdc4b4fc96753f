"""Keeps one bad resource from stopping the controller for everyone."""

import contextlib
import logging
import sys
from collections.abc import Iterator
from typing import Final

from kubedag_controller.resources.cpu_limit import OutOfTime, cpu_limit
from kubedag_controller.resources.problems import Invalid

logger = logging.getLogger(__name__)

# Well within the time that the Lease is trusted for.
CPU_SECONDS: Final = 4
_SAFE_DEPTH: Final = 1000


def allow_deep_json() -> None:
    """The API server stores JSON up to 10,000 deep, and one object that cannot be parsed breaks every list."""
    sys.setrecursionlimit(10_000 + _SAFE_DEPTH)


@contextlib.contextmanager
def reading_user_input(seconds: float = CPU_SECONDS) -> Iterator[None]:
    """Whatever goes wrong in the block, which must not await, is Invalid."""
    depth = sys.getrecursionlimit()
    sys.setrecursionlimit(_SAFE_DEPTH)
    try:
        with cpu_limit(seconds):
            yield
    except Invalid:
        raise
    except OutOfTime:
        raise Invalid(f"checking it took more than {seconds:g} s") from None
    except Exception as error:
        logger.exception("a resource could not be read")
        raise Invalid(f"it cannot be read: {error!r}") from None
    finally:
        sys.setrecursionlimit(depth)
