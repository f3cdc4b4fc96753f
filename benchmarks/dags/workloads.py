"""The DAGs that are timed on both kubedag and Airflow. Each checks its own result."""

from airflow.sdk import DAG, task


@task
def numbers(params=None):
    return list(range(params["width"]))


@task
def increment(value):
    return value + 1


@task
def expect(value, expected):
    assert value == expected, value


@task
def expect_sum(values, params=None):
    assert sum(values) == params["width"] * (params["width"] + 1) // 2


for length in (3, 10):
    with DAG(f"chain_{length}", schedule=None):
        value = 0
        for _ in range(length - 1):
            value = increment(value)
        expect(value, length - 1)

with DAG("fan", schedule=None, max_active_tasks=16, params={"width": 50}):
    expect_sum(increment.expand(value=numbers()))
