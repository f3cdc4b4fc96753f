"""The standard operators and sensors, and templates, where the recorded Airflow cases do not reach."""

import sys
import time
import zipfile
from datetime import UTC, datetime, timedelta
from datetime import time as clock
from pathlib import PurePosixPath

import pytest

from kubedag import (
    DAG,
    BashOperator,
    BashSensor,
    BranchDateTimeOperator,
    BranchDayOfWeekOperator,
    DateTimeSensor,
    DayOfWeekSensor,
    EmptyOperator,
    FileSensor,
    PythonSensor,
    TimeDeltaSensor,
    TimeSensor,
    task,
)
from kubedag.definitions.context import Context
from kubedag.masking import forgetting, mask_secret
from kubedag.templating.environment import environment, render
from tests.sdk.support import Recorder, attempt, outcome

FRIDAY = datetime(2026, 1, 2, 23, 30, tzinfo=UTC)


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize(
    "text", ["", "\n", "a\r\nb\r", "a\n\n", "42", " 42", "[1, 'a']\n", "{a}", "a\x0bb\u2028", "}}"]
)
def test_plain_text_comes_out_as_jinja_would_give_it(text, native):
    operator = EmptyOperator(task_id="t", render_template_as_native_obj=native)
    assert operator.render_template(text, Context()) == render(environment(None, native=native), text, {})


def test_objects_with_template_fields_are_rendered_as_copies():
    class Query:
        template_fields = ("day",)

        def __init__(self, day):
            self.day = day

    with DAG("d") as dag:
        query = Query(["{{ ds }}", task(lambda: 1, task_id="one")()])
        task(lambda query: query.day, task_id="t")(query)
    assert outcome(dag, logical_date=FRIDAY)["t"] == ["2026-01-02", 1]
    assert query.day[0] == "{{ ds }}"


def test_an_undefined_name_fails_a_native_template():
    with DAG("d", render_template_as_native_obj=True) as dag:
        task(lambda value: None, task_id="t")("{{ nope }}")
    assert "'nope' is undefined" in attempt(dag, "t")["error"]


def test_bash_gets_other_values_as_json_and_knows_its_task():
    with DAG("d") as dag:
        BashOperator(task_id="t", bash_command='echo "$A $B $AIRFLOW_CTX_TASK_ID"', env={"A": [1, None], "B": True})
    assert outcome(dag) == {"t": "[1, null] true t"}


@pytest.mark.parametrize("form", [str, str.encode, lambda token: {"a": [token]}, PurePosixPath])
def test_the_log_shortens_a_result_without_showing_part_of_a_secret(form, caplog):
    token = "sesame" * 200
    with DAG("d") as dag:
        task(lambda: form(token), task_id="t")()
    with forgetting(), caplog.at_level("INFO"):
        mask_secret(token)
        attempt(dag, "t")
    assert "Returned" in caplog.text and "***" in caplog.text and "sesame" not in caplog.text


def test_calendar_branches():
    with DAG("d") as dag:
        for name, kind, options in [
            ("day", BranchDayOfWeekOperator, {"week_day": ["monday", "Friday"]}),
            ("night", BranchDateTimeOperator, {"target_lower": clock(22), "target_upper": clock(2)}),
            ("past", BranchDateTimeOperator, {"target_lower": None, "target_upper": datetime(2020, 1, 1)}),
        ]:
            follow = {"follow_task_ids_if_true": f"{name}_yes", "follow_task_ids_if_false": f"{name}_no"}
            branch = kind(task_id=name, use_task_logical_date=True, **follow, **options)
            branch >> [EmptyOperator(task_id=each) for each in follow.values()]
    skipped = {name for name, state in outcome(dag, logical_date=FRIDAY).items() if state == "skipped"}
    assert skipped == {"day_no", "night_no", "past_yes"}


def test_a_branch_to_nowhere_fails_and_a_short_circuit_spares_teardowns():
    with DAG("d") as dag:
        task.branch(lambda: "nowhere", task_id="branch")() >> EmptyOperator(task_id="next")
        gate = task.short_circuit(lambda: False, task_id="gate")()
        gate >> EmptyOperator(task_id="work") >> EmptyOperator(task_id="clean").as_teardown()
    assert "chose 'nowhere', which is no task or group. Next are: next" in attempt(dag, "branch")["error"]
    assert attempt(dag, "gate") == {"outcome": "success", "skip": ["work"]}


def test_sensors(tmp_path):
    (tmp_path / "full" / "deep").mkdir(parents=True)
    (tmp_path / "full" / "deep" / "a.csv").touch()
    (tmp_path / "hollow").mkdir()
    with DAG("d", default_args={"poke_interval": 0.01, "timeout": 0.2, "soft_fail": True}) as dag:
        FileSensor(task_id="full", filepath=str(tmp_path / "f*"))
        FileSensor(task_id="hollow", filepath=str(tmp_path / "hollow"))
        BashSensor(task_id="second_time", bash_command=f"test -e {tmp_path}/mark || ! touch {tmp_path}/mark", timeout=9)
        BashSensor(task_id="wrong_code", bash_command="exit 2", retry_exit_code=1, soft_fail=False)
        DateTimeSensor(task_id="future", target_time="{{ logical_date.add(years=500) }}")
        TimeDeltaSensor(task_id="delta", delta=timedelta(seconds=1))
        TimeSensor(task_id="midnight", target_time=clock(0))
        DayOfWeekSensor(task_id="friday", week_day="Friday", use_task_logical_date=True)
        task.sensor(lambda: 1 / 0, task_id="silent", silent_fail=True)()
        task.sensor(lambda: 1 / 0, task_id="loud")()
    assert outcome(dag, logical_date=FRIDAY) == {
        **dict.fromkeys(["full", "second_time", "delta", "midnight", "friday"]),
        **dict.fromkeys(["hollow", "future", "silent"], "skipped"),
        **dict.fromkeys(["wrong_code", "loud"], "failed"),
    }


def test_a_deferrable_clock_sensor_comes_back_at_its_moment():
    moment = datetime.now(UTC) + timedelta(hours=3)
    with DAG("d") as dag:
        DateTimeSensor(task_id="t", target_time=moment, deferrable=True)
    assert attempt(dag, "t")["until"] == pytest.approx(moment.timestamp(), abs=1)


def test_backoff_grows_with_the_wait_up_to_its_limit():
    with DAG("d") as dag:
        PythonSensor(
            task_id="t",
            python_callable=lambda: False,
            mode="reschedule",
            poke_interval=10,
            exponential_backoff=True,
            max_wait=100,
        )
    for waited, pause in [(0, 10), (40, 40), (900, 100)]:
        assert attempt(dag, "t", first_started=time.time() - waited)["until"] - time.time() == pytest.approx(
            pause, abs=3
        )


def test_external_python(capsys):
    @task.external_python(python=sys.executable, env_vars={"WHO": "ann"}, skip_on_exit_code=7)
    def elsewhere(items, ds=None, **context):
        import os
        import sys

        if not items:
            sys.exit(7)
        return [sum(items), ds, os.environ["WHO"], "ti" in context, "kubedag" in sys.modules]

    with DAG("d") as dag:
        elsewhere(task(lambda n: n, task_id="n").expand(n=[1, 2]))
        elsewhere.override(task_id="skips")([])
        elsewhere.override(task_id="breaks")(["text"])
    dag.dialect.imports_sdk = True
    found = outcome(dag, logical_date=FRIDAY)
    assert found["elsewhere"] == [3, "2026-01-02", "ann", False, False]
    assert (found["skips"], found["breaks"]) == ("skipped", "failed")
    attempt(dag, "breaks")
    assert "return [sum(items), ds" in capsys.readouterr().err


def test_a_virtualenv_has_its_requirements_and_is_kept(tmp_path):
    with zipfile.ZipFile(wheel := tmp_path / "tiny-1-py3-none-any.whl", "w") as archive:
        archive.writestr("tiny.py", "ANSWER = 42")
        archive.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        archive.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr("tiny-1.dist-info/RECORD", "")

    @task.virtualenv(requirements=[str(wheel)], index_urls=[], system_site_packages=False, venv_cache_path=tmp_path)
    def isolated(logical_date):
        from importlib.util import find_spec

        import tiny

        return [tiny.ANSWER, logical_date.year, find_spec("jinja2")]

    @task.virtualenv
    def sharing(logical_date):
        return logical_date.add(days=1).day

    with DAG("d") as dag:
        isolated(), sharing()
    for task_id, expected in [("isolated", [42, 2026, None]), ("isolated", [42, 2026, None]), ("sharing", 3)]:
        attempt(dag, task_id, channel := Recorder())
        assert channel.pushed == {"return_value": expected}
        wheel.unlink(missing_ok=True)


def test_a_finished_run_answers_as_airflows_does():
    with DAG("d") as dag:
        task(lambda n: 6 // n, task_id="divide").expand(n=[2, 0, 3])
    run = dag.test()
    assert run.state == "failed"
    assert [each.map_index for each in run.get_task_instances(state="failed")] == [1]
    assert run.get_task_instance("divide", map_index=2).xcom_pull() == 2
    assert run.xcom_pull("divide") == [3, 2]
