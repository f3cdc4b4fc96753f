"""Loads each region's daily sales report from a bucket into PostgreSQL, and checks the merged totals."""

from datetime import datetime
from decimal import Decimal
from pathlib import PurePosixPath

from airflow.providers.amazon.aws.hooks.s3 import S3Hook
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sdk import DAG, task
from airflow.sdk.exceptions import AirflowFailException
from loader import LoadReportOperator

BUCKET = "reports"


def to_arguments(key: str) -> dict[str, str]:
    return {"key": key, "region": PurePosixPath(key).stem}


with DAG("reports", schedule="@daily", start_date=datetime(2026, 1, 1), default_args={"conn_id": "warehouse"}):

    @task
    def list_reports(ds: str) -> list[str]:
        keys = S3Hook("reports").list_keys(BUCKET, prefix=f"{ds}/")
        return [key for key in keys if key.endswith(".csv")]

    @task
    def validate(totals: list[tuple[str, int, Decimal]]) -> str:
        if negative := [region for region, _, revenue in totals if revenue < 0]:
            raise AirflowFailException(f"Revenue is negative in {', '.join(negative)}")
        orders, revenue = sum(row[1] for row in totals), sum(row[2] for row in totals)
        return f"{orders} orders in {len(totals)} regions, for {revenue}"

    create = SQLExecuteQueryOperator(task_id="create", sql="sql/create.sql")
    load = LoadReportOperator.partial(task_id="load", aws_conn_id="reports", bucket=BUCKET, day="{{ ds }}")
    loads = load.expand_kwargs(list_reports().map(to_arguments))
    merge = SQLExecuteQueryOperator(task_id="merge", sql="sql/merge.sql", parameters={"day": "{{ ds }}"})

    create >> loads >> merge
    validate(merge.output)
