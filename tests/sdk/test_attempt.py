"""One attempt: its outcome, its report, its callbacks, and what it leaves behind in the process."""

import os
import signal
import subprocess
import sys
import threading
import time
from datetime import timedelta
from types import SimpleNamespace

import pytest

from kubedag import DAG, BaseNotifier, BaseOperator, BashOperator, Param, task
from kubedag.exceptions import AirflowFailException, AirflowSkipException
from tests.sdk.support import Recorder, attempt


def single(function, **settings):
    with DAG("d") as dag:
        task(function, task_id="t", **settings)()
    return dag


def test_the_traceback_starts_at_the_users_code(capsys):
    async def breaks():
        raise ValueError("first\nsecond")

    result = attempt(single(breaks), "t")
    assert (result["outcome"], result["error"]) == ("failed", "ValueError: first second")
    frames = [line for line in result["traceback"].splitlines() if line.startswith("  File")]
    assert len(frames) == 1 and frames[0].endswith("in breaks")
    assert result["traceback"] in capsys.readouterr().err


@pytest.mark.parametrize(
    ("raised", "try_number", "expected", "event"),
    [
        (None, 1, "success", "success"),
        (KeyError(), 1, "failed", "retry"),
        (KeyError(), 2, "failed", "failure"),
        (SystemExit(3), 2, "failed", "failure"),
        (AirflowFailException(), 1, "aborted", "failure"),
        (AirflowSkipException(), 1, "skipped", "skipped"),
    ],
)
def test_callbacks_run_after_the_outcome_is_settled(raised, try_number, expected, event):
    channel, seen = Recorder(), []

    def work():
        if raised:
            raise raised

    def noting(name):
        return [
            lambda context: 1 / 0,
            lambda context: seen.append((name, len(channel.results), context.get("exception"))),
        ]

    callbacks = {f"on_{name}_callback": noting(name) for name in ("execute", "success", "failure", "retry", "skipped")}
    assert attempt(single(work, retries=1, **callbacks), "t", channel, try_number=try_number)["outcome"] == expected
    assert seen == [("execute", 0, None), (event, 1, raised if event in ("retry", "failure") else None)]


def test_a_callback_can_be_run_alone():
    said = []

    class Say(BaseNotifier):
        template_fields = ("text",)
        text = "{{ ti.task_id }} {{ ti.state }}: {{ exception }}"

        def notify(self, context):
            said.append(self.text)

    dag = single(lambda: said.append("ran"), on_failure_callback=Say())
    dag.on_failure_callback = [Say(), lambda context: said.append(context["dag_run"].state)]
    dag.on_success_callback = lambda context: 1 / 0
    states = [{"task": "t", "index": [], "state": "failed", "tries": 1}]
    assert attempt(dag, "t", callback="failure", error="OOMKilled") == {"outcome": "success"}
    assert attempt(dag, "", Recorder(states), callback="failure", error="t failed") == {"outcome": "success"}
    assert attempt(dag, "", Recorder(states), callback="success")["outcome"] == "failed"
    assert said == ["t failed: OOMKilled", "t failed: t failed", "failed"]


def test_a_stop_is_never_a_success():
    events = []

    class Stubborn(BaseOperator):
        def execute(self, context):
            try:
                signal.raise_signal(signal.SIGTERM)
            except BaseException:
                return "half done"

        def on_kill(self):
            events.append("killed")

    with DAG("d") as dag:
        Stubborn(task_id="t", on_failure_callback=events.append, on_success_callback=events.append)
    before, channel = signal.getsignal(signal.SIGTERM), Recorder()
    assert attempt(dag, "t", channel)["outcome"] == "interrupted"
    assert (events, channel.pushed) == (["killed"], {})
    assert signal.getsignal(signal.SIGTERM) == before


def test_a_timeout_ends_a_scripts_children_too(tmp_path):
    with DAG("d") as dag:
        BashOperator(
            task_id="t", bash_command="(until [ -e go ]; do sleep 0.02; done; touch late) & wait", cwd=str(tmp_path)
        )
    assert attempt(dag, "t", timeout=0.2)["error"].endswith("timeout of 0.2s")
    (tmp_path / "go").touch()
    time.sleep(0.3)
    assert not (tmp_path / "late").exists()


def test_attempts_share_nothing_and_work_off_the_main_thread():
    @task
    def grow(items, params=None):
        items.append(os.environ["AIRFLOW_CTX_TASK_ID"])
        params["seen"].append(1)
        return [items, params]

    with DAG("d", params={"seen": []}) as dag:
        grow(["{{ ti.try_number }}"])
    for number in (1, 2):
        channel = Recorder()
        options = {"try_number": number, "timeout": 5}
        thread = threading.Thread(target=attempt, args=(dag, "grow", channel), kwargs=options)
        thread.start()
        thread.join()
        assert channel.pushed["return_value"] == [[str(number), "grow"], {"seen": [1]}]
    assert "AIRFLOW_CTX_TASK_ID" not in os.environ


def test_a_task_reads_back_what_it_pushed_as_it_was():
    def work(ti):
        ti.xcom_push("k", items := [1])
        items.append(2)
        return [ti.xcom_pull(key="k"), ti.xcom_pull("t", key="none", default=5)]

    channel = Recorder()
    assert attempt(single(work), "t", channel, measure=[(["k"], False), ([], False)])["lengths"] == {
        '["k"]': 1,
        "[]": 2,
    }
    assert channel.pushed == {"k": [1], "return_value": [[1], 5]}


def test_only_an_airflow_2_dag_pulls_a_key_from_whoever_pushed_it():
    for options, expected in [({"schedule_interval": None}, ["far"]), ({}, [None])]:
        with DAG("d", **options) as dag:
            task(print, task_id="up")() >> task(lambda ti: [ti.xcom_pull(key="k")], task_id="t")()
        channel = Recorder()
        channel.hold("up", "far", key="k")
        attempt(dag, "t", channel)
        assert channel.pushed["return_value"] == expected


@pytest.mark.parametrize(
    ("dag", "task_id", "message"),
    [
        (single(lambda ti: ti.xcom_pull("t", include_prior_dates=True)), "t", "include_prior_dates is not supported"),
        (single(lambda: {"rows": [object()]}), "t", "object"),
        (single(lambda: [1], multiple_outputs=True), "t", "must return a dict"),
        (single(lambda: 1, params={"n": Param(1, type="integer")}), "t", "Param 'n'"),
        (single(lambda task_state_store=None: 1), "t", "'task_state_store' is not supported"),
        (single(lambda: 1), "gone", "has no task 'gone'"),
        (lambda: 1 / 0, "t", "ZeroDivisionError"),
    ],
)
def test_failures_say_why(dag, task_id, message):
    channel = Recorder()
    result = attempt(dag, task_id, channel, conf={"n": "text"})
    assert result["outcome"] == "failed" and message in result["error"]
    assert channel.pushed == {}


def test_a_rescheduling_sensor_frees_its_pod_until_it_times_out():
    with DAG("d") as dag:
        task.sensor(lambda: False, task_id="t", mode="reschedule", poke_interval=30, timeout=timedelta(minutes=5))()
    result = attempt(dag, "t")
    assert (result["outcome"], result["until"]) == ("waiting", pytest.approx(time.time() + 30, abs=5))
    assert attempt(dag, "t", first_started=time.time() - 301)["outcome"] == "aborted"


def test_a_deferred_operator_resumes_with_its_triggers_event():
    class Trigger:
        async def run(self):
            yield SimpleNamespace(payload="ready")

        async def cleanup(self):
            pass

    class Waits(BaseOperator):
        def execute(self, context):
            self.defer(trigger=Trigger(), method_name="finish", kwargs={"n": 1})

        def finish(self, context, event, n):
            return [event, n]

    with DAG("d") as dag:
        Waits(task_id="t")
    attempt(dag, "t", channel := Recorder())
    assert channel.pushed == {"return_value": ["ready", 1]}


def test_a_plain_task_imports_no_heavy_library(tmp_path):
    (tmp_path / "light.py").write_text(
        "from airflow.sdk import DAG, Param, task\n"
        "with DAG('d', params={'n': Param(1, type='integer')}):\n"
        "    task(lambda text, ti, ds, params: [text, ds, params], task_id='t')('plain\\n')\n"
    )
    script = f"""
import sys
from tests.sdk.support import Recorder, attempt, run_info
from kubedag.execution import load_dag
run = run_info(spec={{"code": {{"folder": {str(tmp_path)!r}, "file": "light.py"}}}})
attempt(lambda: load_dag(run), "t", channel := Recorder())
heavy = {{"jinja2", "pendulum", "pydantic", "asyncio", "yaml", "jsonschema", "subprocess", "tempfile"}}
print(channel.pushed["return_value"], heavy & sys.modules.keys())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "['plain', '2026-01-02', {'n': 1}] set()\n", done.stderr
