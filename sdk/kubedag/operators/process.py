"""A child process whose output is the task's log, and which does not outlive the attempt."""

import contextlib
import io
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kubedag.masking import redact

_GRACE_SECONDS = 2
_PIECE = 2**16


class Exit(NamedTuple):
    exit_code: int
    output: str
    """The last line."""


def run_process(
    command: Sequence[str], *, env: Mapping[str, str] | None = None, cwd: str | None = None, encoding: str = "utf-8"
) -> Exit:
    """Run a command to its end, in an empty temporary folder unless given another."""
    import subprocess
    import tempfile

    with contextlib.ExitStack() as stack:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=cwd or stack.enter_context(tempfile.TemporaryDirectory(prefix="kubedag-")),
            env=env,
            process_group=0,
        )
        assert process.stdout
        output = stack.enter_context(io.TextIOWrapper(process.stdout, encoding, "backslashreplace", newline="\n"))
        # A progress bar, or binary output, can be one line of any length.
        last = stack.enter_context(tempfile.SpooledTemporaryFile(_PIECE * 16, "w+", encoding="utf-8", newline="\n"))
        try:
            is_new = False
            while piece := output.readline(_PIECE):
                if is_new:
                    last.seek(0)
                    last.truncate()
                last.write(piece)
                is_new = piece.endswith("\n")
                is_cut = len(piece) == _PIECE and not is_new
                print(
                    redact(piece if is_cut else piece.rstrip()), end="" if is_cut else "\n", file=sys.stderr, flush=True
                )
            last.seek(0)
            return Exit(process.wait(), last.read().rstrip())
        except BaseException:
            # A timeout or a stop. The whole group goes, since a shell does not pass signals on to its children.
            for number in (signal.SIGTERM, signal.SIGKILL):
                with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, number)
                    process.wait(_GRACE_SECONDS)
            raise
