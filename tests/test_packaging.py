"""The command works where only the package is installed, with none of the cluster extra or the test tools."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT

UV = Path(sys.executable).with_name("uv")


def call(*command, cwd):
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_command_runs_dags(tmp_path, source):
    package = f"git+file://{ROOT}"
    if source == "wheel":
        built = call(UV, "build", "--wheel", "--out-dir", tmp_path, cwd=ROOT)
        assert built.returncode == 0, built.stderr
        (package,) = tmp_path.glob("*.whl")
    call(UV, "venv", "--python", sys.executable, cwd=tmp_path)
    options = ["--python", ".venv/bin/python", "--constraints", ROOT / "requirements/base.txt"]
    installed = call(UV, "pip", "install", *options, package, cwd=tmp_path)
    assert installed.returncode == 0, installed.stderr
    for name in ("hello.yaml", "etl.py"):
        shutil.copy(ROOT / "examples" / name, tmp_path)

    assert call(".venv/bin/kubedag", "run", "hello.yaml", cwd=tmp_path).stdout == "total = 30\n"
    assert call(".venv/bin/kubedag", "run", "etl.py", cwd=tmp_path).stdout == 'load = "sold 15.00, or 5.00 an order"\n'
    assert "`cluster` extra" in call(".venv/bin/kubedag", "run", "etl.py", "--cluster", cwd=tmp_path).stderr
    assert not list((tmp_path / ".venv").glob("lib/*/site-packages/airflow*"))
