"""Runs each job in a fork of its own, so that what one imports, changes or breaks reaches no other."""

import gc
import json
import os
import signal
import sys
import tempfile
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, NamedTuple, NoReturn


class Died(NamedTuple):
    code: int
    """The exit code, or a signal's number below zero."""


def in_forks(jobs: Iterable[Callable[[], Any]]) -> Iterator[Any]:
    """Each job's result, through JSON and in order, or `Died`."""
    running: deque[tuple[int, IO[str]]] = deque()
    try:
        for job in jobs:
            if len(running) >= min(os.cpu_count() or 1, 8):
                yield _result(running)
            file = tempfile.TemporaryFile("w+")  # noqa: SIM115 - closed once its result is read
            sys.stdout.flush()
            sys.stderr.flush()
            gc.freeze()  # Or a collection in the fork would copy every page.
            if (child := os.fork()) == 0:
                _carry_out(job, file)
            running.append((child, file))
        while running:
            yield _result(running)
    finally:
        for child, _ in running:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def _carry_out(job: Callable[[], Any], file: IO[str]) -> NoReturn:
    status, own = 1, os.getpid()
    try:
        # What a DAG file prints must not end up in a manifest or a report.
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        result = job()
        if os.getpid() == own:
            json.dump(result, file)
            file.flush()
        status = 0
    except Exception:
        traceback.print_exc()
    finally:
        try:
            sys.stderr.flush()
        finally:
            os._exit(status)


def _result(running: deque[tuple[int, IO[str]]]) -> Any:
    code = os.waitstatus_to_exitcode(os.waitpid(running[0][0], 0)[1])
    with running.popleft()[1] as file:
        file.seek(0)
        text = file.read()
    return json.loads(text) if text and code == 0 else Died(code)
