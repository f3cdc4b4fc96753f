"""Tasks with every kind of log, value and fate that the task page shows."""

import os
import sys
from datetime import date

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, get_current_context, task
from airflow.sdk.log import mask_secret

HOSTILE = '<img src=x onerror="alert(1)"> <a href="javascript:alert(1)">x</a>'


def rate_of(currency):
    return {"EUR": 1.0}[currency]


with DAG("inspected"):

    @task(retries=1, retry_delay=0, on_failure_callback=lambda _: print("calling for help\n" * 800))
    def convert(ti):
        print(f"try {ti.try_number} at {ti.log_url}")
        return 100 * rate_of(HOSTILE)

    @task
    def noisy():
        # Three bytes a character, so that chunks and spans end inside some.
        sys.stdout.write("".join(f"{number} {'€' * 40}\n" for number in range(20_000)))
        print("\x1b[1;32mgreen\x1b[0m plain\x1b]0;title\x07\n10%\r50%\r100%\r\n" + "x" * 50_000, HOSTILE, flush=True)
        os.write(1, b"\nbad \xff byte\n")

    @task
    def values(ti):
        import pandas as pd

        mask_secret("hunter2hunter2")
        ti.xcom_push("frame", pd.DataFrame({"shop": [HOSTILE, "Lyon"] * 500, "sold": range(1000)}))
        ti.xcom_push("rows", {'a",b': list(range(700_000)), "then": "x", **{f"k{n}": [n] for n in range(9)}})
        ti.xcom_push("bytes", b"\x00\xffraw")
        return {"on": date(2026, 1, 2), "url": "https://example.invalid/?key=hunter2hunter2"}

    @task(map_index_template="{{ shop }}", reuse_pods=True)
    def count(number):
        get_current_context()["shop"] = f"shop-{number}" if number else HOSTILE
        if number % 50 == 7:
            raise ValueError(f"shop {number} sent no file")

    @task.branch
    def choose():
        return "export"

    export = BashOperator(task_id="export", bash_command="echo {{ task.task_id }}; exit 3", env={"API_TOKEN": "abc"})
    choose() >> [export, task(lambda: None, task_id="unchosen")()]
    [convert(), noisy(), values(), count.expand(number=list(range(110)))] >> task(lambda: None, task_id="report")()
