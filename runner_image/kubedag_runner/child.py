"""The forked process in which one attempt runs."""

import atexit
import gc
import json
import os
import signal
import sys
import tempfile
import threading
import traceback
from pathlib import Path
from typing import NoReturn

from kubedag.masking import reporting_secrets
from kubedag.wire import Assignment
from kubedag_runner.channel import AttemptChannel, Message
from kubedag_runner.client import Client
from kubedag_runner.code import Code


def run_child(
    client: Client, code: Code, assignment: Assignment, scratch: Path | None, log: int, pipe: int, nudges: int
) -> NoReturn:
    status = 1
    try:
        _detach(log, scratch)
        _attempt(client, code, assignment, pipe, nudges)
        atexit._run_exitfuncs()
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(status)


def _detach(log: int, scratch: Path | None) -> None:
    os.setpgid(0, 0)
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGTERM, signal.SIGCHLD):
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    os.dup2(log, 1)
    os.dup2(log, 2)
    os.close(log)
    # What the DAG's import registered would clean up things that later attempts still need.
    atexit._clear()
    if "logging" in sys.modules:
        # A task's own handlers may hold records back until then.
        atexit.register(sys.modules["logging"].shutdown)
    if "numpy.random" in sys.modules:
        # Unlike Python's own generator, numpy's would give every fork the same numbers.
        sys.modules["numpy.random"].seed()
    if scratch:
        os.environ["TMPDIR"] = tempfile.tempdir = str(scratch)
        # A working folder that holds files is the image's own, and the task may need them.
        if all(name[0] == "." for name in os.listdir()):  # noqa: PTH208 - a glob costs a fork a millisecond
            os.chdir(scratch)


def _attempt(client: Client, code: Code, assignment: Assignment, pipe: int, nudges: int) -> None:
    # Imports make many objects and no garbage.
    gc.disable()
    from kubedag.execution import run_attempt
    from kubedag.variables import written_to

    gc.freeze()
    gc.enable()
    lock = threading.Lock()
    with os.fdopen(pipe, "wb") as messages:

        def tell(message: Message) -> None:
            with lock:
                messages.write(json.dumps(message).encode() + b"\n")
                messages.flush()

        channel = AttemptChannel(client, assignment, tell, code.nearby)
        # Around the import too, since a DAG file may read Variables.
        with written_to(channel), reporting_secrets(lambda secret: tell({"secret": secret})):
            run_attempt(code.load, code.run, assignment, channel, await_nudge=lambda: bool(os.read(nudges, 1)))
