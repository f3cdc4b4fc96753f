"""The names that DAG files import most, under the paths of Airflow 1.10, 2 and 3."""

from importlib import import_module

import pytest

from kubedag import DAG, task
from kubedag.airflow_compat import install
from tests.sdk.support import outcome

install()

STANDARD = "providers.standard"
USED = {
    "DAG": ". models models.dag sdk",
    "dag task task_group": "decorators sdk",
    "PythonOperator BranchPythonOperator ShortCircuitOperator": (
        f"operators.python_operator operators.python {STANDARD}.operators.python"
    ),
    "PythonOperator ShortCircuitOperator": "operators.python providers.common.compat.standard.operators",
    "BashOperator": f"operators.bash_operator operators.bash {STANDARD}.operators.bash",
    "EmptyOperator": f"operators.empty {STANDARD}.operators.empty",
    "DummyOperator": "operators.dummy_operator operators.dummy",
    "TriggerDagRunOperator": f"operators.dagrun_operator operators.trigger_dagrun {STANDARD}.operators.trigger_dagrun",
    "LatestOnlyOperator": f"operators.latest_only_operator operators.latest_only {STANDARD}.operators.latest_only",
    "ExternalTaskSensor": f"sensors.external_task_sensor sensors.external_task {STANDARD}.sensors.external_task",
    "PythonSensor": f"contrib.sensors.python_sensor sensors.python {STANDARD}.sensors.python",
    "FileSensor": f"contrib.sensors.file_sensor sensors.filesystem {STANDARD}.sensors.filesystem",
    "BaseSensorOperator": "sensors.base_sensor_operator sensors.base sdk sdk.bases.sensor",
    "PokeReturnValue": "sensors.base sdk",
    "BaseOperator": "models models.baseoperator sdk sdk.bases.operator",
    "BaseHook": "hooks.base_hook hooks.base sdk",
    "Variable": "models models.variable sdk",
    "Connection": "models models.connection sdk",
    "Param": "models models.param sdk",
    "TaskGroup": "utils.task_group sdk",
    "TriggerRule": "utils.trigger_rule task.trigger_rule sdk",
    "AirflowException": ". exceptions sdk.exceptions",
    "AirflowSkipException AirflowFailException": "exceptions sdk.exceptions",
    "get_current_context": f"operators.python {STANDARD}.operators.python sdk",
    "Context": "utils.context sdk sdk.definitions.context",
    "DagRun": "models models.dagrun",
    "TaskInstance": "models models.taskinstance",
    "State": "utils.state",
    "TaskInstanceState DagRunState": "utils.state sdk",
    "chain": "utils.helpers models.baseoperator sdk",
    "XComArg": ". models.xcom_arg sdk",
    "CronTriggerTimetable": "timetables.trigger sdk",
    "CronDataIntervalTimetable": "timetables.interval sdk",
    "Timetable DagRunInfo DataInterval TimeRestriction": "timetables.base",
    "NullTimetable OnceTimetable": "timetables.simple",
    "Asset": "sdk sdk.definitions.asset providers.common.compat.assets",
    "Dataset": ". datasets",
    "ObjectStoragePath": "io.path sdk sdk.io",
    "send_email": "utils.email",
    "conf": "configuration sdk",
    "utcnow make_aware": "utils.timezone sdk.timezone",
    "apply_defaults": "utils.decorators",
    "days_ago": "utils.dates",
    "Session": "settings",
    "DagModel": "models models.dag",
    "provide_session create_session": "utils.db utils.session",
    "PostgresHook": "hooks.postgres_hook providers.postgres.hooks.postgres",
    "PostgresOperator": "operators.postgres_operator providers.postgres.operators.postgres",
    "SQLExecuteQueryOperator": "providers.common.sql.operators.sql",
    "S3Hook": "hooks.S3_hook providers.amazon.aws.hooks.s3",
    "HttpHook": "hooks.http_hook providers.http.hooks.http",
    "HttpOperator": "providers.http.operators.http",
    "SimpleHttpOperator": "operators.http_operator providers.http.operators.http",
    "EmailOperator": "operators.email_operator operators.email providers.smtp.operators.smtp",
    "SSHOperator": "contrib.operators.ssh_operator providers.ssh.operators.ssh",
    "GCSHook": "providers.google.cloud.hooks.gcs",
}


@pytest.mark.parametrize(("name", "paths"), [(name, paths) for names, paths in USED.items() for name in names.split()])
def test_each_path_gives_the_same_object(name, paths):
    first, *others = (getattr(import_module(f"airflow.{path}".rstrip(".")), name) for path in paths.split())
    assert all(other is first for other in others)


def test_airflows_folders_are_those_of_the_project_being_loaded(monkeypatch):
    settings = import_module("airflow.settings")
    for name in ("AIRFLOW__CORE__DAGS_FOLDER", "AIRFLOW__CORE__PLUGINS_FOLDER"):
        monkeypatch.delenv(name, raising=False)
    for home in ("/one", "/two"):
        monkeypatch.setenv("AIRFLOW_HOME", home)
        found = [settings.AIRFLOW_HOME, settings.DAGS_FOLDER, settings.PLUGINS_FOLDER]
        assert found == [home, f"{home}/dags", f"{home}/plugins"]


def test_the_context_as_variables():
    convert = import_module("airflow.utils.operator_helpers").context_to_airflow_vars
    with DAG("d") as dag:

        @task
        def read(**context):
            return [convert(context)["airflow.ctx.dag_id"], convert(context, True)["AIRFLOW_CTX_TASK_ID"]]

        read()
    assert outcome(dag)["read"] == ["d", "read"]


def test_a_task_that_counts_and_names_itself():
    stats, key = import_module("airflow.stats").Stats, import_module("airflow.models.taskinstance").TaskInstanceKey
    with DAG("d") as dag:

        @task
        def count(ti):
            with stats.timer("load") as timer:
                stats.incr("rows", 2, tags={})
            return [timer.duration >= 0, ti.key == key("d", "count", ti.run_id)]

        count()
    assert outcome(dag)["count"] == [True, True]
