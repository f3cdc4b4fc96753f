import subprocess
import sys

from kubedag_cli.runs import local_runs
from tests.support import Report, kubedag


async def fields_of(name, task, *index):
    which = {"task": task, "index": list(index), "callback": 0, "try_number": None}
    return await (await local_runs.find(name)).reader().rendered(which)


async def test_fields_are_masked_and_cut_and_outlive_a_crash(write):
    path = write("""
        import os
        from airflow.sdk import DAG, BaseOperator

        class Query(BaseOperator):
            template_fields = ("sql", "url", "unset")

            def __init__(self, sql, **options):
                super().__init__(**options)
                self.sql, self.url, self.unset = sql, "db?key={{ var.value.api_key }}", None

            def execute(self, context):
                os._exit(3)

        with DAG("d"):
            Query.partial(task_id="query").expand(sql=["select 1", "x" * 100_000])
    """)
    run = Report(kubedag("run", path, "--json", "--env=AIRFLOW_VAR_API_KEY=hunter2hunter2")).whole["run"]
    assert await fields_of(run, "query", 0) == {"sql": "select 1", "url": "db?key=***"}
    assert await fields_of(run, "query", 1) == {"sql": "x" * 32_000 + "…", "url": "db?key=***"}


async def test_a_plain_reused_success_keeps_no_fields_and_past_the_budget_failures_store_theirs(write):
    path = write("""
        from airflow.sdk import DAG, task

        with DAG("d", max_active_tasks=1):
            task(lambda n: 1 / n, task_id="each").expand(n=[1, 0, 0])
    """)
    lowered = "import kubedag_controller.runs.live as m; m.RENDERED_BUDGET = 1; "
    lowered += "from kubedag_cli.main import main; main()"
    command = [sys.executable, "-c", lowered, "run", path, "--json", "--reuse-pods"]
    run = Report(subprocess.run(command, capture_output=True, text=True, check=False)).whole["run"]
    assert [await fields_of(run, "each", n) for n in range(3)] == [{}, *[{"op_kwargs": '{"n": 0}'}] * 2]
    stored = await local_runs.find(run)
    assert ["rendered" in each.result for each in stored.run.engine.table] == [False, True, False]
