"""The DAGs that are timed. They run on Airflow too, and each checks its own result."""

from airflow.sdk import DAG, task


@task
def numbers(count: int) -> list[int]:
    return list(range(count))


@task
def increment(value: int) -> int:
    return value + 1


@task
def expect(value: int, expected: int) -> None:
    assert value == expected, value


@task
def expect_sum(values: list[int], expected: int) -> None:
    assert sum(values) == expected


with DAG("chain_10", schedule=None):
    value = 0
    for _ in range(9):
        value = increment(value)
    expect(value, 9)

for width in (50, 500, 10_000):
    with DAG(f"fan_{width}", schedule=None, max_active_tasks=16):
        expect_sum(increment.expand(value=numbers(width)), width * (width + 1) // 2)
