"""A sensor timeout fails without retrying, or skips with soft_fail."""

from airflow import DAG
from airflow.operators.empty import EmptyOperator
from airflow.sensors.base import PokeReturnValue
from airflow.sensors.python import PythonSensor

with DAG(
    "ops_sensor_timeout_retries",
    schedule=None,
    default_args={"retries": 1, "retry_delay": 0, "poke_interval": 0.2, "timeout": 0.5},
):
    PythonSensor(task_id="hard", python_callable=lambda: False) >> EmptyOperator(task_id="after_hard")
    PythonSensor(task_id="soft", python_callable=lambda: False, soft_fail=True) >> EmptyOperator(task_id="after_soft")
    PythonSensor(task_id="ready", python_callable=lambda day: PokeReturnValue(True, day), op_args=["{{ ds }}"])
