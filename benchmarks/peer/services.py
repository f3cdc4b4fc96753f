"""Airflow's processes and their database, for the length of a block."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.commands import Failed, output
from benchmarks.peer import settings
from benchmarks.peer.install import AIRFLOW, postgres_programs

# The cluster's network is its own, so nothing else uses these.
_DATABASE_PORT = 5433
_API_PORT = 8081
_DATABASE = f"postgres@127.0.0.1:{_DATABASE_PORT}/postgres"


@dataclass
class Airflow:
    env: dict[str, str]
    programs: Path

    def command(self, *arguments: str) -> None:
        output(AIRFLOW, *arguments, env=self.env)

    def row(self, query: str, *, timeout: float = 120) -> list[str]:
        """Waits until the query gives one."""
        psql = self.programs / "psql", f"postgresql://{_DATABASE}", "--no-psqlrc", "-At", "-c", query
        return _eventually(lambda: output(*psql).strip(), timeout).split("|")


@contextlib.contextmanager
def running(executor: str, address: str) -> Iterator[Airflow]:
    if (programs := postgres_programs()) is None:
        raise Failed("PostgreSQL is not installed: use --prepare")
    with contextlib.ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="kubedag-bench-airflow-")))
        shutil.chown(home, "postgres")  # It refuses to run as root.
        env = settings.tuned(home, executor=executor, database=_DATABASE, api=f"http://{address}:{_API_PORT}")
        airflow, log = Airflow(env, programs), stack.enter_context((home / "services.log").open("ab"))

        def start(*command: str | Path, user: str | None = None) -> subprocess.Popen[bytes]:
            process = subprocess.Popen(
                command, env=os.environ | env, cwd=home, user=user, stdout=log, stderr=log, start_new_session=True
            )
            stack.callback(_stop, process)
            return process

        try:
            start(programs / "initdb", "--auth=trust", "--no-sync", "data", user="postgres").wait()
            start(programs / "postgres", "-D", "data", "-p", str(_DATABASE_PORT), "-k", home, user="postgres")
            airflow.row("select 1", timeout=30)
            airflow.command("db", "migrate")
            start(AIRFLOW, "api-server", "--host", address, "--port", str(_API_PORT))
            start(AIRFLOW, "dag-processor")
            start(AIRFLOW, "scheduler")
            _eventually(lambda: _greet(address), 120)
            yield airflow
        except Failed as error:
            error.add_note(Path(log.name).read_text(errors="replace")[-4000:])
            raise


def _greet(address: str) -> str:
    with socket.create_connection((address, _API_PORT)):
        return address


def _eventually(probe: Callable[[], str], timeout: float) -> str:
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        with contextlib.suppress(Failed, OSError):
            if answer := probe():
                return answer
        time.sleep(1)
    raise Failed(f"Airflow gave no answer in {timeout:g} s")


def _stop(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        os.killpg(process.pid, signal.SIGINT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(3)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
