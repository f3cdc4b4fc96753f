from tests.support import Report, kubedag


def test_a_plain_task_on_a_reused_worker_imports_nothing(write):
    path = write("""
        from airflow.sdk import DAG, task

        with DAG("d", params={"n": 1}):
            task(lambda x, params=None: x + params["n"], task_id="add").expand(x=[1, 2])
    """)
    report = Report(kubedag("run", path, "--json", "--reuse-pods", "--env=PYTHONPROFILEIMPORTTIME=1"))
    log = kubedag("logs", report.whole["run"], "add", "--index=1").stdout
    assert "Returned 3" in log and "import time" not in log
