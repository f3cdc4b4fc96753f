"""Extract, transform, load, with a dict's keys as separate outputs. This file also runs on Airflow as it is."""

from airflow.sdk import dag, task


@task
def extract() -> list[dict]:
    return [{"item": "pen", "price": 2.5}, {"item": "ink", "price": 7.5}, {"item": "pad", "price": 5.0}]


@task(multiple_outputs=True)
def transform(orders: list[dict]) -> dict[str, float]:
    total = sum(order["price"] for order in orders)
    return {"total": total, "mean": total / len(orders)}


@task
def load(total: float, mean: float) -> str:
    return f"sold {total:.2f}, or {mean:.2f} an order"


@dag(schedule=None)
def etl():
    summary = transform(extract())
    load(summary["total"], summary["mean"])


etl()
