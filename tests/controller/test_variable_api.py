"""Which writes of Variables the controller takes."""

import asyncio
from types import SimpleNamespace as Fake

import pytest
from aiohttp import web

from kubedag_controller.local.settings import SettingsFile
from kubedag_controller.server import variable_api

NAME = "AIRFLOW_VAR_MARK"


@pytest.fixture
def write(tmp_path):
    """Writes as a worker that is on its attempt 2."""
    worker = Fake(slot=object(), attempt=Fake(id=2, ended=None), live=Fake(run=Fake(header=Fake(namespace="ns"))))

    def write(text, *, attempt=2, replace=True):
        body = {"attempt": attempt, "name": NAME, "text": text, "replace": replace}
        return asyncio.run(variable_api.write_variable(SettingsFile(tmp_path), None, worker, body))

    return write


def test_the_first_default_holds_and_a_given_up_attempt_changes_nothing(write, tmp_path):
    assert [write("first", replace=False), write("second", replace=False)] == ["first", "first"]
    with pytest.raises(web.HTTPGone):
        write("stale", attempt=1)
    assert SettingsFile(tmp_path).load().written == {NAME: "first"}


def test_a_full_namespace_takes_only_writes_that_do_not_grow_it(write, tmp_path, monkeypatch):
    write("x" * 100)
    monkeypatch.setattr(variable_api, "MAX_TOTAL", 50)
    assert write("x" * 99) == "x" * 99
    with pytest.raises(web.HTTPConflict):
        write("x" * 100)
    assert SettingsFile(tmp_path).load().written == {NAME: "x" * 99}
