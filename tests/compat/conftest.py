import json
import subprocess
import sys
import textwrap

import pytest

from tests.compat import servers
from tests.support import ROOT, Report, kubedag


@pytest.fixture
def python(tmp_path):
    """Runs a script in a fresh interpreter, in the test's folder, and gives what it printed."""

    def run(script):
        command = [sys.executable, "-c", textwrap.dedent(script)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run


@pytest.fixture
def beside_airflow(monkeypatch):
    """The providers are installed with --no-deps. This adds the Airflow that a plain `pip install` brings."""
    folder = ROOT / ".venv/airflow"
    assert (folder / "airflow/__init__.py").is_file(), "run `make unit`, which installs it"
    monkeypatch.setenv("PYTHONPATH", str(folder))


@pytest.fixture
def run(write, monkeypatch, tmp_path):
    """Runs a DAG with these connections. Its tasks share workers, since providers are slow to import."""
    monkeypatch.setenv("HOME", str(tmp_path))  # SSH and AWS clients read keys and settings there.
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def run(source, **connections):
        texts = {name: each if isinstance(each, str) else json.dumps(each) for name, each in connections.items()}
        flags = [f"--env=AIRFLOW_CONN_{name.upper()}={text}" for name, text in texts.items()]
        return Report(kubedag("run", write(source), "--json", "--reuse-pods", "--logical-date=2026-01-02", *flags))

    return run


@pytest.fixture
def web():
    with servers.web_server() as server:
        yield server


@pytest.fixture
def mailbox():
    with servers.mail_server() as mailbox:
        yield mailbox
