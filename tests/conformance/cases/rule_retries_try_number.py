"""Retries run until success or exhaustion, and try_number counts from one."""

from datetime import timedelta

from airflow.sdk import DAG, task

with DAG("rule_retries_try_number", schedule=None, default_args={"retries": 2, "retry_delay": timedelta(seconds=0)}):

    @task
    def flaky(needed, ti=None):
        if ti.try_number < needed:
            raise ValueError("again")
        return [ti.try_number, ti.max_tries]

    @task(trigger_rule="one_failed")
    def alarm():
        return "rang"

    recovers, exhausts = flaky.override(task_id="recovers")(3), flaky.override(task_id="exhausts")(4)
    recovers >> alarm()
    exhausts >> flaky.override(task_id="blocked")(1)
    flaky.override(task_id="never_again", retries=0)(2)
