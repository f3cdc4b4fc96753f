"""Less common things that DAG files and their tests take from Airflow."""

import sys
from datetime import UTC, date, datetime, timedelta
from importlib import import_module
from importlib.util import find_spec

import pytest

from kubedag import DAG, BaseOperator, BashOperator, Param, TaskGroup, get_current_context, task
from kubedag.airflow_compat import install
from kubedag.compiler import compile_dag
from kubedag.exceptions import AirflowDagCycleException, ParamValidationError
from kubedag.loading import LoadError, load_file
from kubedag.templating import macros
from tests.sdk.support import Recorder, attempt, outcome

install()


@task
def give(value):
    return value


def test_notset_is_no_default():
    from airflow.utils.types import NOTSET

    assert not Param(NOTSET).has_value
    assert Param().value is NOTSET
    assert Param(3).resolve(NOTSET) == 3


@pytest.mark.parametrize("name", ["airflow.providers.zendesk", "airflow.nowhere"])
def test_asking_for_a_missing_module_gives_none_and_importing_it_says_why(name):
    assert find_spec(name) is None
    with pytest.raises(ModuleNotFoundError, match=r"Install|does not provide"):
        import_module(name)
    assert find_spec("airflow.sensors.weekday")


def test_a_dagbag_holds_dags_and_errors(write, tmp_path):
    from airflow.models import DagBag
    from airflow.utils.dag_cycle_tester import check_cycle

    factory = """
        from airflow.sdk import DAG, get_parsing_context
        if get_parsing_context().dag_id in (None, "one"):
            dag = DAG("one")
    """
    write(factory, "bag_first.py")
    again = write(factory, "deeper/bag_again.py")
    broken = write("import airflow\n1 / 0", "bag_broken.py")
    write("1 / 0", "bag_unrelated.py")
    bag = DagBag(dag_folder=tmp_path, include_examples=False)
    assert (bag.dag_ids, bag.size(), bag.get_dag("other")) == (["one"], 1, None)
    assert bag.import_errors.keys() == {str(again), str(broken)}
    assert "ZeroDivisionError" in bag.import_errors[str(broken)]

    with bag.get_dag("one") as dag:
        first = give(1)
        give(first) >> first
    with pytest.raises(AirflowDagCycleException):
        check_cycle(dag)


def test_a_custom_operator_uses_standard_hooks_and_triggers(monkeypatch):
    from airflow.hooks.filesystem import FSHook
    from airflow.hooks.subprocess import SubprocessHook
    from airflow.providers.standard.triggers.temporal import TimeDeltaTrigger

    class Pause(BaseOperator):
        def execute(self, context):
            self.defer(trigger=TimeDeltaTrigger(timedelta(milliseconds=50)), method_name="finish")

        def finish(self, context, event):
            result = SubprocessHook().run_command(["echo", FSHook("data").get_path()])
            return [event - context["ti"].start_date >= timedelta(milliseconds=50), result.exit_code, result.output]

    monkeypatch.setenv("AIRFLOW_CONN_DATA", '{"conn_type": "fs", "extra": {"path": "/data"}}')
    with DAG("d") as dag:
        Pause(task_id="pause")
    assert outcome(dag) == {"pause": [True, 0, "/data"]}


def test_what_a_task_asks_of_its_context():
    @task(trigger_rule="all_done")
    def look(ti, dag_run):
        context = get_current_context()
        run = {"dag_id": ti.dag_id, "run_ids": [ti.run_id]}
        return {
            "merged": [(context | {"run_id": 1})["run_id"], ({"run_id": 1} | context)["run_id"] == ti.run_id],
            "label": context["task"].label,
            "states": ti.get_task_states(task_ids=["give", "breaks"], **run)[ti.run_id],
            "counts": [ti.get_ti_count(states=["success"], **run), ti.get_ti_count(task_group_id="g", **run)],
            "links": [each.log_url.partition("/tasks/")[2] for each in dag_run.get_task_instances(state="failed")],
        }

    with DAG("d") as dag:
        before = [give.expand(value=[1, 2]), task(lambda: 1 / 0, task_id="breaks")()]
        with TaskGroup("g"):
            before >> look()
    assert outcome(dag)["g.look"] == {
        "merged": [1, True],
        "label": "look",
        "states": {"give_0": "success", "give_1": "success", "breaks": "failed"},
        "counts": [2, 1],
        "links": ["breaks?try=1"],
    }


@pytest.mark.parametrize(
    ("ask", "error"),
    [
        (lambda ti: ti.xcom_pull("ask", key=None), "needs the name of an XCom"),
        (lambda ti: ti.get_ti_count(ti.dag_id), "reads only its own run, so run_ids"),
        (lambda ti: ti.task.dag.partial_subset("ask"), "partial_subset is not provided: kubedag cannot cut a DAG down"),
        (lambda ti: ti.set_state("failed"), "or use `kubedag mark`"),
        (lambda ti: type(ti)(ti.task, execution_date=None), "use dag_run.get_task_instance"),
    ],
)
def test_what_a_task_cannot_ask(ask, error):
    with DAG("d") as dag:
        task(ask, task_id="ask")()
    assert error in attempt(dag, "ask")["error"]


@pytest.mark.parametrize(
    ("module", "version", "is_2", "warns"),
    [
        ("airflow", "", False, True),
        ("airflow", "3", False, False),
        ("airflow", "2", True, False),
        ("airflow.sdk", "2", False, False),
        ("kubedag", "2", False, False),
    ],
)
def test_the_environment_settles_a_file_that_fits_both_airflows(
    write, monkeypatch, capsys, module, version, is_2, warns
):
    file = write(f"""
        from {module} import DAG
        with DAG("d", schedule="@daily") as dag:
            dag.task(print, task_id="up")() >> dag.task(lambda ti: [ti.xcom_pull(key="k")], task_id="t")()
    """)
    monkeypatch.setenv("KUBEDAG_AIRFLOW_VERSION", version)
    (dag,) = load_file(file)
    spec, warnings, _ = compile_dag(dag)
    assert ("dataIntervals" in spec, bool(warnings)) == (is_2, warns)
    assert spec.get("defaults") == ({"env": [{"name": "KUBEDAG_AIRFLOW_VERSION", "value": "2"}]} if is_2 else None)

    channel = Recorder()
    channel.hold("up", "far", key="k")
    attempt(dag, "t", channel)
    assert channel.pushed["return_value"] == ["far" if is_2 else None]
    assert ("xcom_pull names no task" in capsys.readouterr().err) == warns


def test_a_file_that_leaves_its_imports_to_a_factory_is_read_like_the_factory(write, monkeypatch):
    write("from airflow import DAG\ndef make(): return DAG('d', schedule='@daily')", "dialect_factory.py")
    monkeypatch.setenv("KUBEDAG_AIRFLOW_VERSION", "2")
    (dag,) = load_file(write("from dialect_factory import make\ndag = make()"))
    assert (compile_dag(dag).spec["dataIntervals"], dag.xcom_text_keys) == (True, True)


def test_an_unknown_airflow_version_is_an_error(write, monkeypatch):
    monkeypatch.setenv("KUBEDAG_AIRFLOW_VERSION", "2.10")
    with pytest.raises(LoadError, match="must be 2 or 3"):
        load_file(write("import airflow\ndag = airflow.DAG('d')"))


@pytest.mark.parametrize(
    ("options", "pulled", "exited"),
    [({"schedule_interval": None}, [[1], 1, [1], 0], None), ({}, [[0, 1], 1, 1, 0], "failed")],
)
def test_pulls_and_exits_as_each_airflow_has_them(options, pulled, exited):
    @task
    def read(ti):
        return [ti.xcom_pull(ids, default=0) for ids in (["none", "one"], "one", "give", "none")]

    with DAG("d", **options) as dag:
        [give.override(task_id="none")(None), give.override(task_id="one")(1), give.expand(value=[1])] >> read()
        for code in (0, 1):
            task(lambda code: sys.exit(code), task_id=f"exit{code}")(code)
    found = outcome(dag)
    assert (found["read"], found["exit0"], found["exit1"]) == (pulled, exited, "failed")


def test_a_tasks_params_hold_any_object_and_a_dags_only_json():
    with DAG("d") as dag:
        params = {"day": date(2024, 1, 1), "twice": lambda n: n * 2}
        BashOperator(task_id="t", bash_command="echo {{ params.twice(params.day.year) }}{{ params.n }}", params=params)
    assert outcome(dag, run_conf={"n": 1}) == {"t": "40481"}
    with pytest.raises(ParamValidationError, match="param 'day' must be JSON"):
        DAG("d", params=params).validate()


def test_templates_are_rendered_again_on_request_but_never_conf():
    class Late(BaseOperator):
        template_fields = ("early", "late")
        early, late = "{{ dag_run.conf.text }}", None

        def execute(self, context):
            self.late = "{{ run_id }}"
            assert context["ti"].render_templates() is self
            return [self.early, self.late]

    seen = []
    with DAG("d") as dag:
        late = Late(task_id="late", on_failure_callback=lambda context: seen.append(context["ti"].render_templates()))
        task(lambda **context: context["ti"].render_templates().task_id, task_id="function")()
    for name, expected in [("late", ["a b", "r"]), ("function", "function")]:
        attempt(dag, name, channel := Recorder(), conf={"text": "a b"})
        assert channel.pushed == {"return_value": expected}
    attempt(dag, "late", conf={"text": "a"}, callback="failure")
    assert (seen[0].early, late.early) == ("a", "{{ dag_run.conf.text }}")
    assert "UnsafeText" in attempt(dag, "late", conf={"text": "{{ 6 * 7 }}"})["error"]


def test_what_a_report_reads_of_other_instances():
    @task
    def report(dag_run, conn):
        other = dag_run.get_task_instance("give")
        return [other.operator_name, other.max_tries, other.execution_date, other.task.start_date, conn.get("absent")]

    start, day = datetime(2025, 1, 1, tzinfo=UTC), datetime(2026, 1, 2, tzinfo=UTC)
    with DAG("d", start_date=start) as dag:
        (first := give.override(retries=2)(1)) >> report()
    first.operator.inlets.append("mine")
    assert dag.get_task("report").inlets == []
    assert outcome(dag, logical_date=day)["report"] == ["@task", 2, day, start, None]


def test_dates_in_a_locale():
    pytest.importorskip("babel")
    assert macros.ds_format_locale("2026-01-02", "%Y-%m-%d", "d MMMM yyyy", "fr_FR") == "2 janvier 2026"
