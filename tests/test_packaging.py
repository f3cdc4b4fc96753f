"""What a release holds, and that it works where only the package is installed: no checkout, cluster extra or tools."""

import json
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from kubedag.version import __version__
from kubedag_cli.ui.guard import KEY_HEADER
from tests.support import ROOT
from tests.ui.browsing import by_address, serving

UV = Path(sys.executable).with_name("uv")
PACKAGES = ("sdk/kubedag", "runner_image/kubedag_runner", "controller/kubedag_controller", "cli/kubedag_cli")
STATIC = "cli/kubedag_cli/ui/static/"


def call(*command, cwd=ROOT):
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)


def output(*command, cwd=ROOT):
    done = call(*command, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done.stdout


def sources(*folders):
    listed = output("git", "ls-files", "--cached", "--others", "--exclude-standard", *folders).splitlines()
    return {name for name in listed if (ROOT / name).exists()}


def install(package, folder):
    output(UV, "venv", "--python", sys.executable, cwd=folder)
    options = ["--python", ".venv/bin/python", "--constraints", ROOT / "requirements/base.txt"]
    output(UV, "pip", "install", *options, package, cwd=folder)
    for name in ("hello.yaml", "etl.py"):
        shutil.copy(ROOT / "examples" / name, folder)
    return folder / ".venv/bin/kubedag"


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    output(ROOT / "scripts/dist", "build", folder := tmp_path_factory.mktemp("dist"))
    return folder


@pytest.fixture(scope="module")
def wheel(dist):
    """The one that the sdist builds."""
    return dist / f"kubedag-{__version__}-py3-none-any.whl"


def test_the_sdist_holds_only_the_source_and_builds_the_checkouts_wheel(dist, wheel, tmp_path):
    with tarfile.open(dist / f"kubedag-{__version__}.tar.gz") as sdist:
        held = {name.partition("/")[2] for name in sdist.getnames()}
    beside = {".gitignore", "CHANGELOG.md", "LICENSE", "PKG-INFO", "README.md", "pyproject.toml"}
    assert held == sources(*PACKAGES) | beside

    output(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path)
    assert (tmp_path / wheel.name).read_bytes() == wheel.read_bytes()
    with zipfile.ZipFile(wheel) as archive:
        installed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert installed == {name.partition("/")[2] for name in sources(*PACKAGES)}


def test_only_the_versions_own_tag_is_released():
    assert re.fullmatch(r"\d+\.\d+\.\d+", __version__), "pip and Helm spell every other kind of version differently"
    assert output(ROOT / "scripts/dist", "notes", f"v{__version__}").strip()
    for tag in (__version__, f"v{__version__}0", ""):
        refused = call(ROOT / "scripts/dist", "notes", tag)
        assert (refused.returncode, refused.stdout) == (1, "")
        assert f"asks for v{__version__}" in refused.stderr


def test_an_installed_wheel_runs_dags_and_serves_the_ui(wheel, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KUBEDAG_HOME", str(tmp_path / "home"))
    kubedag = install(wheel, tmp_path)
    assert output(kubedag, "run", "hello.yaml", cwd=tmp_path) == "total = 30\n"
    assert output(kubedag, "run", "etl.py", cwd=tmp_path) == 'load = "sold 15.00, or 5.00 an order"\n'
    assert "`cluster` extra" in call(kubedag, "run", "etl.py", "--cluster", cwd=tmp_path).stderr
    assert not list((tmp_path / ".venv").glob("lib/*/site-packages/airflow*"))

    with serving("--local", program=kubedag) as link:
        base, _, key = link.partition("#key=")

        def get(path):
            request = Request(by_address(base) + path, headers={KEY_HEADER: key, "Host": "localhost"})
            with build_opener(ProxyHandler({})).open(request) as reply:
                return reply.read()

        assert get("") == (ROOT / STATIC / "index.html").read_bytes()
        for name in sources(STATIC):
            assert get(f"static/{name.removeprefix(STATIC)}") == (ROOT / name).read_bytes()
        assert json.loads(get("api/session"))["version"] == __version__


def test_it_installs_from_its_git_url(tmp_path):
    assert output(install(f"git+file://{ROOT}", tmp_path), "run", "hello.yaml", cwd=tmp_path) == "total = 30\n"
