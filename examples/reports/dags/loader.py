"""An operator of the project's own."""

import csv
import io
from contextlib import closing
from typing import Any

from airflow.providers.amazon.aws.hooks.s3 import S3Hook
from airflow.providers.postgres.hooks.postgres import PostgresHook
from airflow.sdk import BaseOperator, Context


class LoadReportOperator(BaseOperator):
    """Replaces a region's orders of one day with those in a CSV file, and returns how many there are."""

    template_fields = ("key", "day")

    def __init__(
        self, *, conn_id: str, aws_conn_id: str, bucket: str, key: str, day: str, region: str, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.conn_id = conn_id
        self.aws_conn_id = aws_conn_id
        self.bucket = bucket
        self.key = key
        self.day = day
        self.region = region

    def execute(self, context: Context) -> int:
        text = S3Hook(self.aws_conn_id).read_key(self.key, self.bucket)
        rows = [(self.day, self.region, row["item"], row["amount"]) for row in csv.DictReader(io.StringIO(text))]
        # One transaction, so that a retry neither doubles nor loses rows.
        with closing(PostgresHook(self.conn_id).get_conn()) as connection, connection.cursor() as cursor:
            cursor.execute("DELETE FROM orders WHERE day = %s AND region = %s", (self.day, self.region))
            cursor.executemany("INSERT INTO orders VALUES (%s, %s, %s, %s)", rows)
            connection.commit()
        return len(rows)
