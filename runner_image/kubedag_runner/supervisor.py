"""Watches over one attempt from outside its process, so that a crash or a hang still ends in a result and a log."""

import contextlib
import json
import os
import select
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Final

from kubedag.wire import Assignment, Result, out_of_memory
from kubedag_runner import memory, processes
from kubedag_runner.channel import Draft, Message
from kubedag_runner.child import run_child
from kubedag_runner.client import Client
from kubedag_runner.code import Code
from kubedag_runner.log import Log

IMPORT_SECONDS: Final = 600
CALLBACK_SECONDS: Final = 600
TIMEOUT_GRACE: Final = 5
# The rest of the Pod's grace period is for storing the log.
STOP_GRACE: Final = float(os.environ.get("KUBEDAG_GRACE_PERIOD", 30)) * 2 / 3
# A task that has not heeded a timeout or a stop after this long is taken to be deaf to signals.
NUDGE_SECONDS: Final = 1
_BACKED_UP_SECONDS: Final = 0.01

INTERRUPTED: Final = "its Pod was told to stop"


class Signals:
    """Turns SIGTERM and SIGCHLD into something that `select` can wait for."""

    def __init__(self) -> None:
        self.stopping = False
        self.exit_on_stop = True
        """Whether there is nothing to wind up or report."""
        self.wakeup, write = os.pipe()
        os.set_blocking(write, False)
        signal.set_wakeup_fd(write, warn_on_full_buffer=False)
        self.install()

    def install(self) -> None:
        signal.signal(signal.SIGTERM, self._stop)
        signal.signal(signal.SIGCHLD, lambda *_: None)

    def _stop(self, *_: object) -> None:
        self.stopping = True
        if self.exit_on_stop:
            sys.exit(128 + signal.SIGTERM)


def _drain(pipe: int, take: Callable[[bytes], None]) -> None:
    with contextlib.suppress(BlockingIOError):
        while data := os.read(pipe, 2**16):
            take(data)


class Supervisor:
    def __init__(self, client: Client, code: Code, assignment: Assignment, signals: Signals) -> None:
        self._client = client
        self._code = code
        self._assignment = assignment
        self._signals = signals
        self._log = Log(client, assignment)
        self._draft = Draft()
        self._unread = b""
        self._stopped = False
        self._deadline = time.monotonic() + IMPORT_SECONDS
        self._overdue = f"importing the DAG took longer than {IMPORT_SECONDS} s"
        self._killed_because: str | None = None
        self._nudge_at = float("inf")

    def run(self, scratch: Path | None) -> Result:
        (log, log_end), (messages, messages_end), (nudges_end, nudges) = os.pipe(), os.pipe(), os.pipe()
        oom_kills = memory.kills()
        sys.stdout.flush()
        # Held back so that the child cannot run this process's handler.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        if (child := os.fork()) == 0:
            for pipe in (log, messages, nudges):
                os.close(pipe)
            run_child(self._client, self._code, self._assignment, scratch, log_end, messages_end, nudges_end)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
        for pipe in (log_end, messages_end, nudges_end):
            os.close(pipe)

        def write_log(data: bytes) -> None:
            # The task tells of a secret before it can print it, so that message is in its pipe by now.
            _drain(messages, self._receive)
            self._log.write(data)

        readers: dict[int, Callable[[bytes], None]] = {log: write_log, messages: self._receive}
        for pipe in readers:
            os.set_blocking(pipe, False)
        code = self._watch(child, readers, log, nudges)
        os.close(nudges)
        processes.kill_leftovers(child)
        for pipe, take in readers.items():
            _drain(pipe, take)
            os.close(pipe)
        result = self._draft.complete(otherwise=self._death(code))
        is_news = self._draft.result is None
        if result["outcome"] == "failed" and not self._killed_because and memory.kills() > oom_kills:
            # The kernel may have chosen a process that the task started, and the task then failed in its own words.
            own_words = "" if is_news else f" ({result.get('error')})"
            result["error"], is_news = out_of_memory(memory.limit()) + own_words, True
        if is_news:
            self._log.write(f"kubedag: {result['error']}\n".encode())
        self._log.close(result)
        for name, offset in self._draft.missed if self._assignment.get("reuse") and not self._stopped else ():
            self._code.nearby.fetch(self._client, name, offset)
        return result

    def _watch(self, child: int, readers: dict[int, Callable[[bytes], None]], log: int, nudges: int) -> int:
        poll = select.poll()
        for pipe in (*readers, self._signals.wakeup):
            poll.register(pipe, select.POLLIN)
        while (code := processes.reap(child)) is None:
            now = time.monotonic()
            if self._signals.stopping and not self._stopped:
                self._stopped, self._deadline = True, min(self._deadline, now + STOP_GRACE)
                os.kill(child, signal.SIGTERM)
                self._nudge_at = min(self._nudge_at, now + NUDGE_SECONDS)
                self._log.hurry()
            if now >= self._nudge_at:
                self._nudge_at = float("inf")
                with contextlib.suppress(BrokenPipeError):
                    os.write(nudges, b"!")
            if now >= self._deadline:
                self._killed_because, self._deadline = self._overdue, float("inf")
                os.kill(child, signal.SIGKILL)
            if now >= self._log.flush_at:
                self._log.flush()
            for pipe, _ in poll.poll(
                1000 * max(0, min(self._deadline, self._nudge_at, self._log.flush_at, now + 60) - now)
            ):
                if pipe == log and self._log.is_backed_up:
                    # The task has to wait for the bucket, but its deadlines must not.
                    time.sleep(_BACKED_UP_SECONDS)
                    continue
                with contextlib.suppress(BlockingIOError):
                    if not (data := os.read(pipe, 2**16)):
                        poll.unregister(pipe)
                    elif pipe in readers:
                        readers[pipe](data)
        return code

    def _receive(self, data: bytes) -> None:
        *lines, self._unread = (self._unread + data).split(b"\n")
        for line in lines:
            # A signal that interrupts the child halfway through a message leaves a torn one.
            with contextlib.suppress(ValueError):
                self._take(json.loads(line))

    def _take(self, message: Message) -> None:
        if "rendered" in message:
            self._log.keep_fields(message["rendered"])
        elif self._stopped:
            if "result" in message and message["result"]["outcome"] != "interrupted":
                # A task that catches the signal and returns may have done only part of its work.
                message = {"result": {"outcome": "interrupted", "error": INTERRUPTED}}
        elif "result" in message:
            self._deadline = time.monotonic() + CALLBACK_SECONDS
        elif "limit" in message:
            timeout = float("inf") if message["limit"] is None else message["limit"]
            self._deadline = time.monotonic() + timeout + TIMEOUT_GRACE
            self._nudge_at = time.monotonic() + timeout + NUDGE_SECONDS
            self._overdue = f"it ran past its timeout of {timeout:g} s and did not stop, so it was killed"
        self._draft.take(message)

    def _death(self, code: int) -> Result:
        if self._stopped:
            return {"outcome": "interrupted", "error": INTERRUPTED}
        if self._killed_because:
            error = self._killed_because
        elif code == -signal.SIGKILL:
            error = "its process was killed by SIGKILL, which usually means that it ran out of memory"
        elif code < 0:
            error = f"its process was killed by signal {-code} ({signal.strsignal(-code)})"
        else:
            error = f"its process exited with code {code} before the task ended"
        return {"outcome": "failed", "died": True, "error": error}
