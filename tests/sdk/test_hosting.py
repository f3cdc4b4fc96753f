"""The real SQL provider's operators, standing on the SDK's base classes."""

import json
import sqlite3

import pytest

from kubedag.execution import load_dag
from kubedag.loading import load_file
from tests.sdk.support import Recorder, attempt, outcome, run_info

PIPELINE = """
from airflow.providers.common.sql.operators.sql import BranchSQLOperator, SQLCheckOperator, SQLExecuteQueryOperator
from airflow.providers.common.sql.sensors.sql import SqlSensor
from airflow.sdk import DAG, task

with DAG("hosting", default_args={"conn_id": "shop"}):
    wanted = task(lambda: [{"least": 5}, {"least": 10}], task_id="wanted")()
    SQLExecuteQueryOperator.partial(task_id="mapped", sql="count.sql").expand(parameters=wanted)
    SqlSensor(task_id="sensor", sql="SELECT count(*) FROM stock")
    SQLCheckOperator(task_id="check", sql="SELECT count(*) > 2 FROM stock")
    follow = {"follow_task_ids_if_true": ["yes"], "follow_task_ids_if_false": ["no"]}
    BranchSQLOperator(task_id="branch", sql="SELECT 1", **follow) >> [
        task(lambda: "ran", task_id=name)() for name in ("yes", "no")
    ]
    task.sql(lambda: "SELECT max(n) FROM stock", task_id="decorated")()
"""


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    with sqlite3.connect(file := tmp_path / "shop.db") as database:
        database.executescript("CREATE TABLE stock (n); INSERT INTO stock VALUES (7), (12)")
    monkeypatch.setenv("AIRFLOW_CONN_SHOP", json.dumps({"conn_type": "sqlite", "host": str(file)}))


def test_provider_operators_sensors_and_decorators(tmp_path):
    (tmp_path / "count.sql").write_text("SELECT count(*), {{ ti.map_index }} FROM stock WHERE n >= :least\n")
    (tmp_path / "hosting.py").write_text(PIPELINE)
    (dag,) = load_file(tmp_path / "hosting.py")
    found = outcome(dag)
    assert (found["mapped[0]"], found["mapped[1]"]) == ([(2, 0)], [(1, 1)])
    assert (found["sensor"], found["check"], found["decorated"]) == (None, "failed", [(12,)])
    assert (found["yes"], found["no"]) == ("ran", "skipped")


def test_sql_in_yaml():
    sql = {"connection": "shop", "query": "SELECT n FROM stock WHERE n > :least"}
    spec = {
        "params": [{"name": "least", "default": 10}],
        "tasks": [{"id": "t", "sql": sql, "args": {"least": {"fromParam": "least"}}}],
    }
    attempt(load_dag(run_info(spec=spec)), "t", channel := Recorder())
    assert channel.pushed == {"return_value": [(12,)]}
