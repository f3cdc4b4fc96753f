"""Templates are rendered in partial() and in literal expand() values, not in expanded XComs."""

from airflow.sdk import DAG, task

with DAG("tmpl_mapped_values", schedule=None):

    @task
    def source():
        return ["{{ ds }}"]

    @task
    def echo(fixed, item):
        return [fixed, item]

    echo.override(task_id="from_literal").partial(fixed="{{ ti.map_index }}").expand(item=["{{ ds }}", "plain"])
    echo.override(task_id="from_xcom").partial(fixed="{{ ds }}").expand(item=source())
