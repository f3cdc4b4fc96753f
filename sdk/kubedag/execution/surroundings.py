"""What an attempt changes in its process, each for as long as it runs: logging, variables and signal handlers."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from kubedag.definitions.arguments import as_list
from kubedag.execution.task_instance import TaskInstance
from kubedag.variables import written_to


@contextmanager
def logging_to_stderr() -> Iterator[None]:
    root, handler = logging.getLogger(), logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("[%(asctime)s] %(levelname)s - %(message)s"))
    level = root.level
    root.addHandler(handler)
    root.setLevel(logging.INFO)
    try:
        yield
    finally:
        root.removeHandler(handler)
        root.setLevel(level)


def facts_of(ti: TaskInstance) -> dict[str, str]:
    """The AIRFLOW_CTX_* variables, by which scripts and tools learn which task started them."""
    facts = {
        "DAG_ID": ti.dag_id,
        "TASK_ID": ti.task_id,
        "DAG_RUN_ID": ti.run_id,
        "TRY_NUMBER": str(ti.try_number),
        "LOGICAL_DATE": ti.dag_run.moment.isoformat(),
        "EXECUTION_DATE": ti.dag_run.moment.isoformat(),
        "DAG_OWNER": ",".join(as_list(ti.node.owner)),
        "DAG_EMAIL": ",".join(as_list(ti.node.email)),
    }
    return {f"AIRFLOW_CTX_{name}": value for name, value in facts.items() if value}


@contextmanager
def context_variables(ti: TaskInstance) -> Iterator[None]:
    """Puts those facts in the environment, and lets the task write Variables."""
    with patch_environ(facts_of(ti)), written_to(ti.channel):
        yield


@contextmanager
def patch_environ(new_env_variables: Mapping[str, str]) -> Iterator[None]:
    """Providers use this too, by these names."""
    replaced = {name: os.environ[name] for name in new_env_variables if name in os.environ}
    os.environ.update(new_env_variables)
    try:
        yield
    finally:
        for name in new_env_variables:
            os.environ.pop(name, None)
        os.environ.update(replaced)


@contextmanager
def on_signal(number: signal.Signals, react: Callable[[], None]) -> Iterator[bool]:
    """Gives whether the handler is in place: Python allows that only on the main thread."""
    if threading.current_thread() is not threading.main_thread():
        yield False
        return
    owner = os.getpid()

    def handle(*_: object) -> None:
        if os.getpid() == owner:
            react()
        else:
            # A process that the task forked, such as a pool's worker, inherits the handler but is not the attempt.
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    before = signal.signal(number, handle)
    try:
        yield True
    finally:
        signal.signal(number, before)


@contextmanager
def after_seconds(seconds: float | None, react: Callable[[], None]) -> Iterator[None]:
    if seconds is None:
        yield
        return
    with on_signal(signal.SIGALRM, react) as is_handled:
        # Zero would switch the timer off.
        before = signal.setitimer(signal.ITIMER_REAL, max(seconds, 1e-6)) if is_handled else None
        try:
            yield
        finally:
            if before is not None:
                signal.setitimer(signal.ITIMER_REAL, *before)
