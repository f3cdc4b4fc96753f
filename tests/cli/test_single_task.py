import asyncio

import pytest

from kubedag_controller.local.neighbours import LocalNeighbours
from kubedag_controller.local.session import local_store
from tests.support import Report, kubedag

SOURCE = """
    import uuid
    from kubedag import DAG, task

    with DAG("steps", params={"width": 1}):
        @task
        def make(params):
            return [uuid.uuid4().hex * 1000 for _ in range(params["width"])]

        @task
        def cut(text, ds):
            return ds + text[:BUG]

        @task
        def count(parts):
            return len(parts)

        count(cut.expand(text=make()))
"""


@pytest.fixture(autouse=True)
def _no_earlier_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("KUBEDAG_HOME", str(tmp_path / "home"))


def test_a_repaired_task_runs_alone_on_the_inputs_conf_and_date_of_the_failed_run(write):
    failed = Report(kubedag("run", write(SOURCE), "--json", '--conf={"width": 2}', "--logical-date=2026-03-04"))
    assert kubedag("run", write(SOURCE), "--task=cut").returncode == 1
    path = write(SOURCE.replace("BUG", "8"))
    repaired = Report(kubedag("run", path, "--task=cut", "--json"))
    assert list(repaired.tasks) == ["cut[0]", "cut[1]"]
    assert repaired.value("cut[1]") == "2026-03-04" + failed.value("make")[1][:8]
    assert kubedag("run", path, "--task=count").stdout == "count = 2\n"


def test_the_earlier_run_can_be_named(write):
    path = write(SOURCE.replace("BUG", "8"))
    first, _ = (Report(kubedag("run", path, "--json")) for _ in range(2))
    again = Report(kubedag("run", path, "--task=cut", "--json", f"--from-run={first.whole['run']}"))
    assert again.value("cut[0]") == first.value("cut[0]")


def test_a_first_task_needs_no_earlier_run(write):
    assert list(Report(kubedag("run", write(SOURCE), "--task=make", "--json")).states.items()) == [("make", "success")]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--task=cut"], "run the whole DAG first"),
        (["--task=cutt"], "did you mean 'cut'"),
        (["--task=cut", "--from-run=steps-0"], "no earlier local run of 'steps' named 'steps-0'"),
    ],
)
def test_missing_inputs_are_bad_input(write, flags, message):
    done = kubedag("run", write(SOURCE), *flags)
    assert done.returncode == 2
    assert message in done.stderr


def test_a_task_that_succeeds_alone_is_not_taken_for_a_success_of_its_dag(write):
    path, date = write(SOURCE), "2026-03-04T00:00:00+00:00"
    assert kubedag("run", path, f"--logical-date={date}").returncode == 1
    assert kubedag("run", path, "--task=make").returncode == 0
    query = {"dag_id": "steps", "dates": [date], "tasks": []}
    assert asyncio.run(LocalNeighbours(local_store()).look(None, query)) == {"states": [["failed"]]}
