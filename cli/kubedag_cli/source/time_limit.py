"""How long a DAG file may take to load."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import Final

TIMEOUT: Final = "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT"
TOO_SLOW: Final = f"Move slow work into tasks, or raise {TIMEOUT}"
_GRACE: Final = 5
_NO_LIMIT: Final = 10**8
"""Timers overflow not far above it."""


class Overdue(BaseException):
    """No `Exception`, so that a loop which retries on any error does not swallow it."""


@contextlib.contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise Overdue

    timer = threading.Timer(seconds, signal.pthread_kill, (threading.get_ident(), signal.SIGUSR1))
    if 0 < seconds < _NO_LIMIT:
        signal.signal(signal.SIGUSR1, interrupt)
        timer.start()
        # This one ends the process, for code that swallows the interruption or never sees it.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, seconds + _GRACE)
    try:
        yield
    finally:
        timer.cancel()
        signal.setitimer(signal.ITIMER_REAL, 0)
