"""Branches, groups, a map and a retry, with docs that try to be more than text."""

from datetime import timedelta

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import Label, dag, task, task_group

DOC = """
# Sales by region

Loads **each** region, see [the guide](https://example.com/guide).

| Region | Owner |
|---|---|
| north | `sales` |

<img src=x onerror=alert(1)> [click](javascript:alert(1)) ![logo](https://example.com/logo.png)
"""


@dag(schedule=None, doc_md=DOC)
def regions():
    @task(multiple_outputs=True)
    def survey():
        return {"names": ["north", "south", "west"], "year": 2026}

    @task
    def fetch(region):
        """Fetches one region.

        - It is *idempotent*.
        """
        return region

    @task(retries=1, retry_delay=timedelta(0))
    def merge(tables, year, ti=None):
        if ti.try_number == 1:
            raise ConnectionError("the warehouse is busy")
        return len(tables)

    @task_group
    def load(names, year):
        return merge(fetch.expand(region=names), year)

    @task.branch
    def decide(count):
        return "publish" if count else "alert"

    found = survey()
    choice = decide(load(found["names"], found["year"]))
    choice >> Label("<b>has rows</b>") >> EmptyOperator(task_id="publish")
    choice >> Label("empty") >> EmptyOperator(task_id="alert")


regions()
