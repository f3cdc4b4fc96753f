"""`import airflow` gives the SDK under each of Airflow's paths, and a clear error for the rest."""

import os
import subprocess
import sys
from importlib import import_module

import pytest

import kubedag
from kubedag.airflow_compat import NotProvided, ProviderMissing, install
from kubedag.airflow_compat.paths import PATHS
from kubedag.exceptions import Unsupported
from tests.support import kubedag as command

install()


@pytest.mark.parametrize("path", PATHS)
def test_every_name_in_the_table_resolves(path):
    try:
        module = import_module(path)
        for name in {*dir(module), *PATHS[path]} - {"*"}:
            assert f"{path}.{name}" not in PATHS, "importing the module would replace the name"
            getattr(module, name)
    except ProviderMissing as error:
        assert error.package == "apache-airflow-providers-mysql"


def test_old_and_new_paths_give_the_same_object():
    from airflow.operators.python import PythonOperator as Two
    from airflow.operators.python_operator import PythonOperator as One
    from airflow.providers.standard.operators.python import PythonOperator as Three

    assert One is Two is Three is kubedag.PythonOperator


def test_modules_are_reached_as_attributes_and_nothing_loads_early(python):
    script = """
        import sys
        from kubedag.airflow_compat import install
        install()
        install()
        import airflow.operators.bash
        print(sum("kubedag" in type(finder).__module__ for finder in sys.meta_path))
        print([name for name in sys.modules if name.startswith(("kubedag.definitions", "pendulum", "jinja2"))])
        print(airflow.utils.trigger_rule.TriggerRule.ALL_DONE, airflow.__version__)
        from airflow.decorators import *
        print(task_group.__name__, hasattr(airflow, "absent"))
    """
    assert python(script).splitlines() == ["1", "[]", "all_done 3.3.2", "task_group False"]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("from airflow.sdk import Teleporter", "kubedag does not provide airflow.sdk.Teleporter."),
        ("import airflow.nowhere.deeper", "kubedag does not provide airflow.nowhere."),
        ("from airflow.utils.sqlalchemy import UtcDateTime", "Airflow's database"),
        ("from airflow.operators.subdag import SubDagOperator", "use a TaskGroup"),
        ("from airflow.www.app import create_app", "web server"),
        ("from airflow.providers.standard.operators.hitl import HITLOperator", "does not provide"),
    ],
)
def test_a_name_that_is_lacking_says_so(statement, message):
    with pytest.raises(NotProvided) as raised:
        exec(statement)
    assert message in str(raised.value)
    assert isinstance(raised.value, Unsupported)


@pytest.mark.parametrize(
    ("statement", "use"),
    [
        ("from airflow.models import DagModel", "DagModel.get_dagmodel('a')"),
        ("from airflow.models import DagRun", "DagRun.find(dag_id='a')"),
        ("from airflow.settings import Session; hint = Session | None", "Session()"),
        ("from airflow.utils.db import create_session", "create_session()"),
        ("from airflow.utils.session import provide_session; query = provide_session(print)", "query()"),
    ],
)
def test_what_needs_the_database_imports_and_fails_on_use(statement, use):
    exec(statement, names := {})
    with pytest.raises(Unsupported, match="Airflow's database"):
        exec(use, names)


def test_a_custom_timetable_loads_so_that_the_compiler_can_refuse_it(write):
    dag = write("""
        from airflow import DAG
        from airflow.operators.empty import EmptyOperator
        from airflow.plugins_manager import AirflowPlugin
        from airflow.timetables.base import DagRunInfo, Timetable

        class Workdays(Timetable):
            def next_dagrun_info(self, *, last_automated_data_interval, restriction):
                return DagRunInfo.exact(restriction.earliest)

        class Plugin(AirflowPlugin):
            timetables = [Workdays]

        with DAG("office", schedule=Workdays()):
            EmptyOperator(task_id="a")
    """)
    done = command("compile", dag)
    assert done.returncode and "Workdays" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("module", "package"),
    [
        ("zendesk.hooks.zendesk", "zendesk"),
        ("dbt.cloud.operators", "dbt-cloud"),
        ("microsoft.azure.hooks.wasb", "microsoft-azure"),
        ("common.messaging", "common-messaging"),
    ],
)
def test_a_missing_provider_names_its_package(module, package):
    with pytest.raises(ProviderMissing, match=f"Install apache-airflow-providers-{package} "):
        import_module(f"airflow.providers.{module}")


@pytest.fixture
def installed_airflow(write, tmp_path):
    """A package laid out like Airflow itself, with its standard provider and one other."""
    write("REAL = True", "site/airflow/__init__.py")
    write("raise SystemExit('ran')", "site/airflow/providers/__init__.py")
    write("raise SystemExit('ran')", "site/airflow/providers/standard/__init__.py")
    write("from airflow.sdk import BaseHook", "site/airflow/providers/acme/__init__.py")
    return tmp_path / "site"


def test_the_hook_wins_over_an_installed_airflow_but_keeps_its_providers(python, installed_airflow):
    script = """
        import sys
        sys.path.insert(0, "site")
        import airflow
        assert airflow.REAL
        from kubedag.airflow_compat import install
        install()
        from airflow.providers.standard.operators.empty import EmptyOperator
        from airflow.providers.acme import BaseHook
        from airflow import DAG
        print({each.__module__.partition(".")[0] for each in (EmptyOperator, BaseHook, DAG)})
    """
    assert python(script) == "{'kubedag'}"


@pytest.mark.parametrize(
    ("is_installed", "is_asked", "is_real"), [(False, False, False), (True, False, True), (True, True, False)]
)
def test_the_pytest_plugin(write, tmp_path, installed_airflow, is_installed, is_asked, is_real):
    write(f"[pytest]\nkubedag_replace_airflow = {is_asked}", "project/pytest.ini")
    write("import airflow", "project/conftest.py")
    write(f"import airflow\ndef test(): assert hasattr(airflow, 'DAG') is not {is_real}", "project/test_it.py")
    env = {**os.environ, "PYTHONPATH": str(installed_airflow) if is_installed else ""}
    command = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(command, cwd=tmp_path / "project", env=env, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("airflow.operators.dagrun_operator", "TriggerDagRunOperator"),
        ("airflow.providers.standard.operators.trigger_dagrun", "TriggerDagRunOperator"),
        ("airflow.operators.latest_only", "LatestOnlyOperator"),
        ("airflow.sensors.external_task_sensor", "ExternalTaskSensor"),
        ("airflow.providers.standard.sensors.external_task", "ExternalTaskMarker"),
        ("airflow.sdk.definitions.deadline", "DeadlineAlert"),
        ("airflow.sdk", "asset"),
    ],
)
def test_cross_dag_names_are_under_each_versions_path(module, name):
    assert getattr(import_module(module), name) is getattr(kubedag, name)
