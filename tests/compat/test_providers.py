"""The real SQL provider packages run unchanged, on SQLite. The cluster tests run them on PostgreSQL."""

import json

import pytest

from tests.support import Report, kubedag


def test_hooks_are_found_by_the_type_of_connection(python, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_LOCAL", "sqlite://shop.db")
    monkeypatch.setenv("AIRFLOW_CONN_ODD", "odd://")
    script = """
        from kubedag import BaseHook, Connection
        hook = BaseHook.get_hook("local")
        print(type(hook).__name__, hook.get_first("SELECT 1 + 1"))
        print(Connection.get("odd").test_connection()[1])
    """
    found, missing = python(script).splitlines()
    assert found == "SqliteHook (2,)"
    assert missing.startswith("No installed provider package has a hook for connections of type 'odd'")


@pytest.mark.usefixtures("beside_airflow")
def test_an_installed_airflow_is_never_imported(python):
    script = """
        import sys
        from kubedag.providers import ProvidersManager
        for kind in "aws ftp http postgres sftp slack slackwebhook smtp sqlite ssh".split():
            print(ProvidersManager().hook_class(kind).conn_type, end=" ")
        print([name for name, module in sys.modules.items() if "/.venv/airflow/" in str(vars(module).get("__file__"))])
    """
    assert python(script) == "aws ftp http postgres sftp slack slackwebhook smtp sqlite ssh []"


def test_the_sql_operators_run_on_sqlite(write, tmp_path):
    write("CREATE TABLE sales (item, n); INSERT INTO sales VALUES ('pen', {{ params.n }}), ('pad', 1)", "fill.sql")
    dag = write("""
        from airflow.providers.common.sql.operators import sql
        from airflow.providers.common.sql.sensors.sql import SqlSensor
        from airflow.providers.sqlite.operators.sqlite import SqliteOperator
        from airflow.sdk import DAG, task

        with DAG("shop", params={"n": 4}, default_args={"conn_id": "shop"}):
            @task
            def describe(rows):
                return repr(rows)

            @task.sql
            def total():
                return "SELECT sum(n) FROM sales"

            rows = sql.SQLExecuteQueryOperator(task_id="rows", sql="SELECT * FROM sales")
            describe(rows.output)
            sql.SQLExecuteQueryOperator(task_id="fill", sql="fill.sql", split_statements=True) >> [
                rows,
                total(),
                SqlSensor(task_id="sensor", sql="SELECT count(*) FROM sales"),
                SqliteOperator(task_id="retired", sqlite_conn_id="shop", sql="SELECT 7"),
                sql.SQLValueCheckOperator(task_id="check", sql="SELECT max(n) FROM sales", pass_value=5),
                sql.SQLExecuteQueryOperator.partial(task_id="each").expand(sql=["SELECT 1", "SELECT 2"]),
            ]
    """)
    connection = json.dumps({"conn_type": "sqlite", "host": str(tmp_path / "shop.db")})
    report = Report(kubedag("run", dag, "--json", f"--env=AIRFLOW_CONN_SHOP={connection}"))
    assert report.value("describe") == "[('pen', 4), ('pad', 1)]"
    assert [report.value(name) for name in ("total", "retired", "each[1]")] == [[[5]], [[7]], [[2]]]
    assert (report.states["sensor"], report.states["check"]) == ("success", "failed")
    assert "lineage" not in report.stderr
