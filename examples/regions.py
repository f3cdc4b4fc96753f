"""One instance per region, and a task that gathers them. mypy checks the arguments of each call."""

from collections.abc import Sequence

from kubedag import dag, task

SALES = {"north": [120, 80], "south": [45], "west": [300, 20, 5]}


@task
def list_regions() -> list[str]:
    return sorted(SALES)


@task
def revenue(region: str, tax: float) -> tuple[str, float]:
    return region, sum(SALES[region]) * (1 + tax)


@task
def aggregate(revenues: Sequence[tuple[str, float]]) -> str:
    best, _ = max(revenues, key=lambda pair: pair[1])
    return f"{sum(amount for _, amount in revenues):.0f} in all, led by {best}"


@dag()
def regions(tax: float = 0.2) -> None:
    aggregate(revenue.partial(tax=tax).expand(region=list_regions()))


regions()
