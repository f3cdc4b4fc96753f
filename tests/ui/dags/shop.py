from airflow.sdk import Asset, Param, dag, task

HOSTILE = "<img src=x onerror=alert(1)>"


@dag(
    schedule=[Asset("s3://shop/orders")],
    description=f"Prices the orders {HOSTILE}",
    tags=["sales", HOSTILE],
    params={"limit": Param(2, type="integer", minimum=1)},
)
def shop():
    @task(outlets=[Asset("javascript:alert(1)")])
    def orders(params=None):
        return list(range(params["limit"]))

    @task
    def price(order):
        if order == 1:
            raise ValueError(f"no price for {HOSTILE}")
        return order

    @task
    def report(prices):
        return sum(prices)

    report(price.expand(order=orders()))


shop()
