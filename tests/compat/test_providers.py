"""The real SQL provider packages run unchanged, on SQLite and on a real PostgreSQL."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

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


@pytest.fixture
def postgres():
    """The URI of a new PostgreSQL on loopback."""
    tools = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if tools is None:
        pytest.skip("Debian's postgresql package is not installed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    user = "postgres" if os.getuid() == 0 else None  # The server refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(tool, *arguments):
            subprocess.run([tools / tool, "-D", f"{folder}/data", *arguments], user=user, cwd=folder, check=True)

        run("initdb", "--username=shop", "--auth=trust", "--no-sync", "--encoding=UTF8", "--locale=C")
        run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            yield f"postgres://shop@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


def test_the_postgres_hook_and_operators(write, postgres):
    dag = write("""
        from airflow import DAG
        from airflow.decorators import task
        from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
        from airflow.providers.postgres.hooks.postgres import PostgresHook
        from airflow.providers.postgres.operators.postgres import PostgresOperator

        with DAG("shop", default_args={"postgres_conn_id": "shop"}):
            @task
            def load():
                hook = PostgresHook("shop")
                for price in ("1.00", "2.50"):
                    row = (1, price, "2026-01-02")
                    hook.insert_rows("public.sales", [row], ["id", "price", "day"], replace=True)
                assert hook.get_sqlalchemy_engine().url.username == "shop"
                return hook.get_df("SELECT id FROM sales")

            @task
            def describe(frame, rows):
                return [frame["id"].tolist(), repr(rows)]

            create = PostgresOperator(
                task_id="create",
                sql="CREATE TABLE sales (id int PRIMARY KEY, price numeric, day date); SHOW statement_timeout",
                runtime_parameters={"statement_timeout": "9s"},
                split_statements=True,
            )
            rows = SQLExecuteQueryOperator(
                task_id="rows", conn_id="shop", sql="SELECT * FROM sales WHERE id = %(id)s", parameters={"id": 1}
            )
            frame = load()
            create >> frame >> rows
            describe(frame, rows.output)
    """)
    report = Report(kubedag("run", dag, "--json", f"--env=AIRFLOW_CONN_SHOP={postgres}"))
    assert report.value("describe") == [[1], "[(1, Decimal('2.50'), datetime.date(2026, 1, 2))]"]
    assert report.value("create") == [["9s"]]
