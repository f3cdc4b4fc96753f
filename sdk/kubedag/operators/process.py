"""A child process whose output is the task's log, and which does not outlive the attempt."""

import contextlib
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kubedag.masking import redact

_GRACE_SECONDS = 2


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
        line = ""
        try:
            for raw in stack.enter_context(process.stdout):
                line = raw.decode(encoding, errors="backslashreplace").rstrip()
                print(redact(line), file=sys.stderr, flush=True)
            return Exit(process.wait(), line)
        except BaseException:
            # A timeout or a stop. The whole group goes, since a shell does not pass signals on to its children.
            for number in (signal.SIGTERM, signal.SIGKILL):
                with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, number)
                    process.wait(_GRACE_SECONDS)
            raise
