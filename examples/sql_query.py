"""The SQL provider's own operator, unchanged. It needs a connection:

kubedag run examples/sql_query.py --env 'AIRFLOW_CONN_SHOP={"conn_type": "sqlite", "host": ":memory:"}'
"""

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sdk import DAG, task

with DAG("sql_query", schedule=None, params={"minimum": 5}):
    query = SQLExecuteQueryOperator(
        task_id="query",
        conn_id="shop",
        sql="""
            WITH stock(item, count) AS (VALUES ('pen', 12), ('ink', 3), ('pad', 7))
            SELECT item, count FROM stock WHERE count >= {{ params.minimum }} ORDER BY item
        """,
    )

    @task
    def report(rows: list[tuple[str, int]]) -> str:
        return ", ".join(f"{count} x {item}" for item, count in rows)

    report(query.output)
