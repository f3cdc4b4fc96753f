"""Installs Airflow, PostgreSQL and a worker image, skipping what is there."""

import os
import sys
from pathlib import Path

from benchmarks.commands import CLUSTER, HERE, output

VENV = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "kubedag-bench", "airflow")
AIRFLOW = VENV / "bin" / "airflow"
IMAGE = "localhost/airflow-worker:bench"

_DRIVERS = ("apache-airflow-providers-postgres", "asyncpg", "psycopg2-binary")


def postgres_programs() -> Path | None:
    return max((found.parent for found in Path("/usr/lib/postgresql").glob("*/bin/initdb")), default=None)


def program() -> None:
    requirements, installed = HERE / "peer" / "requirements.txt", VENV / "installed.txt"
    if installed.exists() and installed.read_text() == requirements.read_text():
        return
    print(f"bench: installing Airflow into {VENV}", file=sys.stderr)
    uv = Path(sys.executable).with_name("uv")
    output(uv, "venv", "--clear", "--python", sys.executable, VENV)
    output(uv, "pip", "install", "--python", VENV, "--compile-bytecode", "-r", requirements, *_DRIVERS)
    installed.write_text(requirements.read_text())


def services() -> None:
    """What the executors need besides."""
    if postgres_programs() is None:
        print("bench: installing Debian's PostgreSQL", file=sys.stderr)
        output("apt-get", "update")
        output("apt-get", "install", "-y", "postgresql", env={"DEBIAN_FRONTEND": "noninteractive"})
    output(CLUSTER, "build", IMAGE, "--file", HERE / "peer" / "Dockerfile", HERE, timeout=1800)
