"""One browser, one `kubedag ui --local` and one set of runs for all tests here. None of them may be async."""

import functools
import os
from pathlib import Path

import pytest

from tests.support import Report, kubedag
from tests.ui.browsing import chromium, serving, tab


@pytest.fixture(scope="package")
def env(tmp_path_factory):
    return os.environ | {"KUBEDAG_HOME": str(tmp_path_factory.mktemp("ui")), "AWS_EC2_METADATA_DISABLED": "true"}


@pytest.fixture(scope="package")
def run(env):
    """`run("shop.py")` gives the name of a run of that file in `dags`, which is made once."""

    @functools.cache
    def run(file, *flags):
        return Report(kubedag("run", Path(__file__).with_name("dags") / file, "--json", *flags, env=env)).whole["run"]

    return run


@pytest.fixture(scope="package")
def link(env):
    with serving("--local", env=env) as link:
        yield link


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, link):
    """It has been let in, and takes links such as `#/local/runs/NAME`."""
    with tab(browser, link) as page:
        yield page
