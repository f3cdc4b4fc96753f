"""Ask the controller for an attempt, run it, report, and repeat until told to exit."""

import contextlib
import gc
import io
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from kubedag.wire import Assignment, Result
from kubedag_runner import processes
from kubedag_runner.client import Client, Dismissed, Refused
from kubedag_runner.code import Code
from kubedag_runner.preloading import Preloader
from kubedag_runner.secrecy import mask_environment
from kubedag_runner.supervisor import INTERRUPTED, Signals, Supervisor


def serve(client: Client, folder: Path) -> None:
    signals = Signals()
    processes.adopt_orphans()
    reply = client.call("exchange", {"need_run": True})
    signals.exit_on_stop = False
    if not reply["assignment"]:
        return
    code = Code(client, reply["run"], folder / "dag")
    mask_environment()
    preloader = Preloader(client, code)
    while assignment := reply["assignment"]:
        if assignment.get("reuse") and not signals.stopping:
            preloader.prepare(assignment)
        result = _attempt(client, code, assignment, signals, folder)
        report: dict[str, Any] = {"attempt": assignment["attempt"], "result": result, "leaving": signals.stopping}
        reply = client.call("exchange", report)


def _attempt(client: Client, code: Code, assignment: Assignment, signals: Signals, folder: Path) -> Result:
    if signals.stopping:
        return {"outcome": "interrupted", "error": INTERRUPTED}
    if not assignment.get("reuse"):
        return Supervisor(client, code, assignment, signals).run(None)
    signals.install()
    # Otherwise each fork's collector would touch, and so copy, every page of the parent.
    gc.freeze()
    scratch = folder / str(assignment["attempt"])
    scratch.mkdir()
    result = Supervisor(client, code, assignment, signals).run(scratch)
    try:
        scratch.rmdir()
    except OSError:
        shutil.rmtree(scratch, ignore_errors=True)
    return result


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        assert isinstance(stream, io.TextIOWrapper)
        # Whole lines, so that the two stay in order and a crash loses none.
        stream.reconfigure(line_buffering=True, encoding="utf-8", errors="backslashreplace")
    client = Client(
        os.environ.pop("KUBEDAG_URL"),
        # Read each time, since the kubelet replaces the token before it expires.
        Path(os.environ.pop("KUBEDAG_TOKEN_FILE")).read_text,
        patience=float(os.environ.pop("KUBEDAG_PATIENCE", "inf")),
        authority=os.environ.pop("KUBEDAG_AUTHORITY", None),
        store_authority=os.environ.pop("KUBEDAG_STORE_AUTHORITY", None),
    )
    try:
        with (
            contextlib.suppress(Dismissed),
            tempfile.TemporaryDirectory(prefix="kubedag-", ignore_cleanup_errors=True) as folder,
        ):
            serve(client, Path(folder))
    except Refused as error:
        sys.exit(f"kubedag: {error}")
    # Nothing is left to do, and a thread that the DAG's import started must not keep the Pod alive.
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
