"""A default_args key that names a function parameter is passed to it, ahead of the function's own default."""

from airflow.sdk import DAG, TaskGroup, task

with DAG("flow_default_args_feed_function", schedule=None, default_args={"region": "north", "day": "{{ ds }}"}):

    @task
    def show(region="fallback", day=None, other="own", **rest):
        return [region, day, other]

    @task
    def star(**kwargs):
        return "region" in kwargs

    show()
    show(region="given")
    star()
    with TaskGroup("g", default_args={"region": "south"}):
        show()
