"""What a DAG file sees of a namespace's settings when some cannot be read. The API server is a stand-in."""

import base64
import contextlib
import json
from types import SimpleNamespace as Fake

import pytest

from kubedag_cli.cluster import connection
from kubedag_cli.cluster.settings import ClusterPlace
from kubedag_cli.errors import Trouble
from kubedag_cli.source import files
from kubedag_cli.source.options import Source
from kubedag_cli.target import Target
from kubedag_controller.cluster.api import Refused

HELD = {"AIRFLOW_VAR_TWOx20xWORDS": "ours", "AIRFLOW_CONN_DB": "postgres://host"}
ASKS = {
    "none": "'plain'",
    "copy": "dict(os.environ) and 'copied'",
    "held": "Variable.get('two words')",
    "connection": "Connection.get('db').host",
    "default": "Variable.get('other', 'fallback')",
    "caught": "careful('other')",
    "direct": "os.getenv('AIRFLOW_VAR_OTHER', 'fallback')",
    "keys": "str(len(Variable.keys()))",
    "flag": "Variable.get('flag')",
}
FILE = """
    import os
    from airflow.sdk import DAG, Connection, Variable, task

    def careful(key):
        try:
            return Variable.get(key)
        except BaseException:
            return "fallback"

    with DAG("NAME"):
        task(task_id=ASK)(lambda: 1)()
"""
SURE = {"none": "plain", "copy": "copied", "connection": "host", "flag": "given"}
DEFAULTS = dict.fromkeys(("default", "caught", "direct"), "fallback")


@pytest.fixture
def load(write, tmp_path, monkeypatch):
    def load(fault, names=ASKS, depth="files"):
        async def find(url):
            if url.endswith("/chart") and fault == "forbidden":
                raise Refused(403, json.dumps({"message": "no", "reason": "Forbidden"}).encode())
            is_ours = "/secrets/kubedag-" in url
            return {"data": {name: base64.b64encode(text.encode()) for name, text in HELD.items() if is_ours}}

        async def call(*_, **__):
            if fault == "away":
                raise Trouble("the controller does not answer")
            return {
                "envFrom": [{"secretRef": {"name": each}} for each in ("chart", "kubedag-variables")],
                "written": {},
            }

        async def writer(_):
            return Fake(call=call)

        @contextlib.asynccontextmanager
        async def connected(_):
            assert fault != "must not connect"
            yield Fake(namespace="ns", find=find)

        monkeypatch.setattr(connection, "connected", connected)
        monkeypatch.setattr(ClusterPlace, "_writer", writer)
        monkeypatch.setenv("AIRFLOW_VAR_FLAG", "given")
        for name in names:
            write(FILE.replace("NAME", name).replace("ASK", ASKS[name]), f"dags/{name}.py")
        source = Source(settings_of=Target("ns", None, None), env_names=("AIRFLOW_VAR_FLAG",))
        found = files.read_all(tmp_path / "dags", depth, source)
        tasks = {dag.dag_id: dag.spec.tasks[0].id for file in found for dag in file.dags}
        return tasks, {file.path.stem: problem for file in found for problem in file.problems}

    return load


def test_files_that_ask_for_nothing_cost_no_call(load):
    assert load("must not connect", ["none", "flag"]) == ({"none": "plain", "flag": "given"}, {})


def test_check_reads_the_namespace_for_what_tasks_will_need(load, capsys):
    assert load("forbidden", ["none"], "migration") == ({"none": "plain"}, {})
    assert "forbidden to read secret/chart" in capsys.readouterr().err


def test_a_default_holds_once_every_source_has_been_read(load):
    assert load(None) == (SURE | DEFAULTS | {"held": "ours", "keys": "2"}, {})


@pytest.mark.parametrize(
    ("fault", "cause", "more"),
    [("forbidden", "forbidden to read secret/chart", {"held": "ours"}), ("away", "does not answer", {})],
)
def test_a_file_fails_if_its_answer_may_lie_in_what_could_not_be_read(load, fault, cause, more):
    tasks, problems = load(fault)
    assert (tasks, problems.keys()) == (SURE | more, ASKS.keys() - tasks.keys())
    assert all(cause in each.message and each.kind == "missing-setting" for each in problems.values())
    assert "Variable 'other'" in problems["default"].message and problems["default"].line
