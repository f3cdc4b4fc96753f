"""Operators that the SQL providers have dropped in favour of SQLExecuteQueryOperator, and that DAGs still use."""

import re
from typing import Any

from kubedag.module_loading import import_string

_Query = import_string("airflow.providers.common.sql.operators.sql.SQLExecuteQueryOperator")


class PostgresOperator(_Query):  # type: ignore[misc, valid-type]
    def __init__(
        self, *, postgres_conn_id: str = "postgres_default", runtime_parameters: Any = None, **kwargs: Any
    ) -> None:
        if runtime_parameters:
            options = " ".join(f"-c {_one_word(f'{name}={value}')}" for name, value in runtime_parameters.items())
            kwargs["hook_params"] = {"options": options, **(kwargs.get("hook_params") or {})}
        super().__init__(**{"conn_id": postgres_conn_id, **kwargs})
        self.postgres_conn_id = self.conn_id


class SqliteOperator(_Query):  # type: ignore[misc, valid-type]
    def __init__(self, *, sqlite_conn_id: str = "sqlite_default", **kwargs: Any) -> None:
        super().__init__(**{"conn_id": sqlite_conn_id, **kwargs})
        self.sqlite_conn_id = self.conn_id


class MySqlOperator(_Query):  # type: ignore[misc, valid-type]
    def __init__(self, *, mysql_conn_id: str = "mysql_default", **kwargs: Any) -> None:
        super().__init__(**{"conn_id": mysql_conn_id, **kwargs})
        self.mysql_conn_id = self.conn_id


class SnowflakeOperator(_Query):  # type: ignore[misc, valid-type]
    def __init__(self, *, snowflake_conn_id: str = "snowflake_default", **kwargs: Any) -> None:
        names = ("warehouse", "database", "role", "schema", "authenticator", "session_parameters")
        session = {name: value for name in names if (value := kwargs.pop(name, None))}
        kwargs["hook_params"] = {**session, **(kwargs.get("hook_params") or {})}
        super().__init__(**{"conn_id": snowflake_conn_id, **kwargs})
        self.snowflake_conn_id = self.conn_id


def _one_word(text: str) -> str:
    """PostgreSQL splits its options at spaces."""
    return re.sub(r"[\s\\]", r"\\\g<0>", text)
