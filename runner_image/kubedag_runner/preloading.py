"""The one import of a DAG that a reused worker's attempts share, for as long as the Variables it read stay the same."""

import contextlib
import faulthandler
import os
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from kubedag.variables import written_to
from kubedag.wire import Assignment
from kubedag_runner.channel import AttemptChannel, written_variables
from kubedag_runner.client import Client
from kubedag_runner.code import Code
from kubedag_runner.secrecy import sieved_output
from kubedag_runner.supervisor import IMPORT_SECONDS


class _Noting(AttemptChannel):
    reads: dict[str | None, dict[str, str | None]]

    def variables(self, name: str | None) -> dict[str, str | None]:
        written = super().variables(name)
        self.reads.setdefault(name, written)
        return written


class Preloader:
    def __init__(self, client: Client, code: Code) -> None:
        self._client = client
        self._code = code
        self._reads: dict[str | None, dict[str, str | None]] | None = None
        self._modules: set[str] = set()

    def prepare(self, assignment: Assignment) -> None:
        """Costs a call only if the import read Variables."""
        if self._reads is not None and self._is_current(self._reads):
            return
        self._forget()
        before, threads, files = set(sys.modules), threading.active_count(), _open_files()
        channel = _Noting(self._client, assignment, lambda _: None, self._code.nearby)
        self._reads = channel.reads = {}
        with contextlib.closing(channel), written_to(channel), _or_exit(IMPORT_SECONDS), sieved_output():
            self._code.preload()
        # A fork has none of the threads, and shares each connection and each file's position with the next fork.
        is_alive = threading.active_count() > threads or _open_files() > files
        if (self._reads or is_alive) and (folder := self._code.run["spec"].get("code", {}).get("folder")):
            self._modules = {name for name in sys.modules.keys() - before if _is_own(name, folder)}
        if is_alive:
            self._forget()

    def _forget(self) -> None:
        """Whoever needs the DAG next imports it anew."""
        self._code.unload()
        while self._modules:
            sys.modules.pop(self._modules.pop(), None)

    def _is_current(self, reads: dict[str | None, dict[str, str | None]]) -> bool:
        return all(written_variables(self._client, name) == written for name, written in reads.items())


@contextlib.contextmanager
def _or_exit(seconds: float) -> Iterator[None]:
    """No other process watches this one. It says where it hung, even in C code, and exits."""
    with os.fdopen(os.dup(2), "w") as errors:
        faulthandler.dump_traceback_later(seconds, exit=True, file=errors)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()


def _open_files() -> int:
    return len(list(Path("/dev/fd").iterdir()))


def _is_own(module: str, folder: str) -> bool:
    """A project's modules may hold what they read. Libraries stay, since few can be imported twice."""
    file = getattr(sys.modules[module], "__file__", None) or ""
    return file.startswith(f"{folder}/") and "/site-packages/" not in file and not module.startswith("kubedag.")
