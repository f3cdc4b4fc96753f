"""Cuts short a computation whose cost a user decides. Only a signal can: a regular expression yields to no thread."""

import contextlib
import signal
import threading
from collections.abc import Iterator


class OutOfTime(BaseException):
    """No `Exception`, so that no library takes it for its own."""


@contextlib.contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    """It counts CPU time, so a busy machine changes nothing. Only the main thread, where servers run, gets signals."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> None:
        if is_armed:
            raise OutOfTime

    is_armed = True
    # The handler stays, since without one a signal that is already on its way would end the process.
    outer_handler = signal.signal(signal.SIGVTALRM, interrupt)
    outer_left, _ = signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        is_armed = False
        left, _ = signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        if outer_left:  # A limit around this one goes on.
            signal.signal(signal.SIGVTALRM, outer_handler)
            signal.setitimer(signal.ITIMER_VIRTUAL, max(outer_left - (seconds - left), 0.001))
