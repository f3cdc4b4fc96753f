from airflow.sdk import Asset, Param, dag, task, task_group

HOSTILE = "<img src=x onerror=alert(1)>"


@dag(
    schedule=[Asset("s3://shop/orders")],
    description=f"Prices the orders {HOSTILE}",
    tags=["sales", HOSTILE],
    params={
        "limit": Param(2, type="integer", minimum=1, description=f"How many orders {HOSTILE}"),
        "region": Param("eu", enum=["eu", "us"], values_display={"us": "America"}),
        "kinds": Param(["pen"], type="array", items={"enum": ["pad", "pen"]}),
        "note": Param(None, type=["null", "string"]),
        "dry": False,
        "exact": {"id": 2**64 + 1, "rate": 1.0},
    },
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

    @task_group
    def publish(prices):
        report(prices)

    publish(price.expand(order=orders()))


shop()
