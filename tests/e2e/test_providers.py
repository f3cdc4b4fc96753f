"""The real amazon and postgres providers in task Pods, against MinIO and PostgreSQL, with connections from a Secret."""

import json
import os
from pathlib import Path
from string import Template

import pytest

from tests.support import ROOT, Report

PROJECT = ROOT / "examples/reports"
PASSWORD = "shop-password"


@pytest.fixture(scope="module", autouse=True)
def _services(release):
    """A new database, and connections to it and to the release's MinIO."""
    system = release.system
    manifest = Template(Path(__file__).with_name("postgres.yaml").read_text())
    system("delete", "pod/postgres", "--ignore-not-found", "--now")
    system.apply(manifest.substitute(image=os.environ["KUBEDAG_TEST_POSTGRES"], password=PASSWORD))
    key, secret = release.store_keys()
    extra = {"endpoint_url": release.config["store"]["endpoint"]}
    connections = {
        "reports": json.dumps({"conn_type": "aws", "login": key, "password": secret, "extra": extra}),
        "warehouse": f"postgres://shop:{PASSWORD}@postgres.{system.namespace}.svc/postgres",
    }
    for name, value in connections.items():
        done = release.kubedag("connections", "set", name, value)
        assert done.returncode == 0, done.stderr
    system.wait("pod/postgres", "Ready")
    yield
    release.dags("delete", "secret/kubedag-connections")
    system("delete", "pod/postgres", "--now", "--wait=false")


def query(release, sql):
    psql = ["psql", "--host=/data", "--username=shop", "--dbname=postgres", "--tuples-only", "--no-align"]
    return release.system("exec", "postgres", "--", *psql, "--command", sql).split()


def test_the_reports_project(release, kubedag, s3):
    s3.create_bucket(Bucket="reports")
    for file in (PROJECT / "data").glob("*/*.csv"):
        s3.put_object(Bucket="reports", Key=f"{file.parent.name}/{file.name}", Body=file.read_bytes())
    for other in ("2026-01-01/north.csv", "2026-01-02/_SUCCESS"):
        s3.put_object(Bucket="reports", Key=other, Body=b"item,amount\npen,100\n")

    report = Report(kubedag("run", PROJECT, "--cluster", "--json", "--logical-date=2026-01-02"))

    assert [report.value(f"load[{index}]") for index in range(3)] == [2, 1, 3]
    assert report.value("validate") == "6 orders in 3 regions, for 17.65"
    stored = query(release, "SELECT * FROM daily_sales ORDER BY region")
    assert stored == ["2026-01-02|north|2|6.50", "2026-01-02|south|1|7.25", "2026-01-02|west|3|3.90"]


def test_the_postgres_hook_and_operators(kubedag, write):
    dag = write("""
        from airflow import DAG
        from airflow.decorators import task
        from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
        from airflow.providers.postgres.hooks.postgres import PostgresHook
        from airflow.providers.postgres.operators.postgres import PostgresOperator

        with DAG("shop", default_args={"postgres_conn_id": "warehouse"}):
            @task
            def load():
                hook = PostgresHook("warehouse")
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
                sql="CREATE TABLE sales (id int PRIMARY KEY, price numeric, day date); SHOW search_path",
                runtime_parameters={"search_path": "public, other"},
                split_statements=True,
            )
            rows = SQLExecuteQueryOperator(
                task_id="rows", conn_id="warehouse", sql="SELECT * FROM sales WHERE id = %(id)s", parameters={"id": 1}
            )
            frame = load()
            create >> frame >> rows
            describe(frame, rows.output)
    """)
    report = Report(kubedag("run", dag, "--cluster", "--reuse-pods", "--json"))
    assert report.value("describe") == [[1], "[(1, Decimal('2.50'), datetime.date(2026, 1, 2))]"]
    assert report.value("create") == [["public, other"]]
