"""Where things are, and running other programs."""

import os
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent
DAGS = HERE / "dags"
WORKLOADS = DAGS / "workloads.py"
CLUSTER = HERE.parent / "scripts" / "cluster"
KUBEDAG = Path(sys.executable).with_name("kubedag")


class Failed(Exception):
    """Something did not work, so there is no figure for it."""


def output(*command: str | Path, env: dict[str, str] | None = None, timeout: float = 600) -> str:
    """`env` adds to this process's variables."""
    done = subprocess.run(command, env=os.environ | (env or {}), capture_output=True, text=True, timeout=timeout)
    if done.returncode:
        said = f"{done.stdout[-2000:]}{done.stderr[-2000:]}"
        raise Failed(f"{' '.join(map(str, command))} exited {done.returncode}\n{said}")
    return done.stdout


def seconds(*command: str | Path, env: dict[str, str] | None = None) -> float:
    """Of the whole process."""
    began = time.monotonic()
    output(*command, env=env)
    return time.monotonic() - began
