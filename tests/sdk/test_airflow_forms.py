"""Less common things that DAG files and their tests take from Airflow."""

from datetime import timedelta
from importlib import import_module
from importlib.util import find_spec

import pytest

from kubedag import DAG, BaseOperator, Param, TaskGroup, get_current_context, task
from kubedag.airflow_compat import install
from kubedag.exceptions import AirflowDagCycleException
from kubedag.templating import macros
from tests.sdk.support import attempt, outcome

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
    ],
)
def test_what_a_task_cannot_ask(ask, error):
    with DAG("d") as dag:
        task(ask, task_id="ask")()
    assert error in attempt(dag, "ask")["error"]


def test_dates_in_a_locale():
    pytest.importorskip("babel")
    assert macros.ds_format_locale("2026-01-02", "%Y-%m-%d", "d MMMM yyyy", "fr_FR") == "2 janvier 2026"
