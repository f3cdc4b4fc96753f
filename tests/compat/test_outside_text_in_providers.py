"""The real providers' commands and statements are judged too."""

import json
import re

from tests.support import Report, kubedag


def test_sql_and_ssh_operators(write, tmp_path):
    write("SELECT '{{ params.bad }}'", "query.sql")
    dag = write("""
        from airflow.providers.common.sql.operators import sql
        from airflow.providers.common.sql.sensors.sql import SqlSensor
        from airflow.providers.ssh.operators.ssh import SSHOperator
        from airflow.sdk import DAG, task

        with DAG("shop", default_args={"conn_id": "shop"}):
            @task.sql
            def returned():
                return "SELECT '{{ params.bad }}'"

            returned()
            query = sql.SQLExecuteQueryOperator
            query(task_id="plain", sql="SELECT '{{ params.name }}'")
            query(task_id="bound", sql="SELECT ?", parameters=["{{ params.bad }}"])
            query(task_id="file", sql="query.sql")
            query(task_id="listed", sql=["SELECT 1", "SELECT '{{ params.bad }}'"])
            SqlSensor(task_id="sensor", sql="SELECT '{{ params.bad }}'")
            sql.SQLTableCheckOperator(task_id="table", table="{{ params.name }}", checks={})
            SSHOperator(task_id="ssh", ssh_conn_id="absent", command="echo '{{ params.bad }}'")
    """)
    connection = json.dumps({"conn_type": "sqlite", "host": str(tmp_path / "shop.db")})
    conf = json.dumps({"name": "Ann Lee", "bad": "O'Brien"})
    done = kubedag("run", dag, "--json", "--reuse-pods", f"--env=AIRFLOW_CONN_SHOP={connection}", f"--conf={conf}")
    report = Report(done)
    assert [report.value("plain"), report.value("bound")] == [[["Ann Lee"]], [["O'Brien"]]]
    status = kubedag("status", report.whole["run"]).stdout
    for name in ("returned", "file", "listed", "sensor", "table", "ssh"):
        assert report.states[name] == "failed"
        assert re.search(rf"(?m)^{name} .*UnsafeText", status), status
