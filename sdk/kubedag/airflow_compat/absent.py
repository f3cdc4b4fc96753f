"""What to tell someone who imports or uses a part of Airflow that is not here."""

_DATABASE = (
    "it belongs to Airflow's database, and kubedag has none. A task finds its own run in its context, and waits for "
    "other DAGs with ExternalTaskSensor or an asset"
)
_SERVER = (
    "it belongs to Airflow's scheduler or web server, whose work kubedag's controller does without user code. "
    "Use the kubedag command or the Kubernetes API"
)

_XCOM_QUERIES = ("get_one", "get_many", "set", "clear", "delete")
DAG_QUERIES = ("get_last_dagrun", "get_active_runs", "get_latest_execution_date", "create_dagrun", "get_is_paused")
"""Methods whose names alone give them away."""

_CLEARING = "use `kubedag clear`, or create a DAGAction"
_MEMBERS = {
    _DATABASE: (*DAG_QUERIES, "get_one", "get_many", "get_dagrun", "get_task_instances", "refresh_from_db"),
    f"kubedag cannot cut a DAG down. To run some of its tasks again, {_CLEARING}": ("partial_subset", "sub_dag"),
    _CLEARING: ("clear",),
    "raise AirflowSkipException or AirflowFailException in the task, or use `kubedag mark`": ("set_state",),
    "use dag_run.get_previous_dagrun()": ("get_previous_ti", "previous_ti", "get_previous_start_date"),
    "use data_interval_start and data_interval_end": ("following_schedule", "previous_schedule"),
    "use dag.test(), or the kubedag command": ("cli", "run"),
}
"""What DAGs, tasks, runs and instances have in Airflow, by what to do instead."""

_REASONS = {
    "get the ticket in the task, or from a sidecar that renews it": "security.kerberos",
    _DATABASE: (
        "settings.Session settings.engine settings.SQL_ALCHEMY_CONN utils.db utils.session utils.sqlalchemy migrations "
        "models.base models.Base models.DagModel models.dag.DagModel models.DagTag models.dag.DagTag models.Log "
        "models.log models.Pool models.pool models.SlaMiss models.slamiss models.TaskFail models.taskfail "
        "models.TaskReschedule models.taskreschedule models.XComModel models.xcom.XComModel models.serialized_dag "
        "models.renderedtifields models.asset models.DagRun.find models.dagrun.DagRun.find "
        + " ".join(f"models.{path}XCom.{verb}" for path in ("", "xcom.") for verb in _XCOM_QUERIES)
        + "".join(f" DAG.{method}" for method in DAG_QUERIES)
    ),
    _SERVER: "api api_connexion api_fastapi auth cli dag_processing executors jobs security serialization www",
    _CLEARING: "models.taskinstance.clear_task_instances",
    "use a TaskGroup": "operators.subdag operators.subdag_operator",
    "use BigQueryInsertJobOperator from the google provider": "contrib.operators.bigquery_operator",
    "use callbacks on the DAG or its tasks": "listeners",
    "wait for the person's answer with a sensor": "providers.standard.operators.hitl",
    "import it from its provider package, under airflow.providers": "contrib",
}

# Providers under these have two words in their name, as in apache-airflow-providers-cncf-kubernetes.
_FAMILIES = ("apache", "atlassian", "cncf", "common", "dbt", "ibm", "microsoft")


def explain(dotted: str) -> str:
    inner = f"{dotted.removeprefix('airflow.')}."
    for reason, paths in _REASONS.items():
        if any(inner.startswith(f"{path}.") for path in paths.split()):
            return f"kubedag does not provide {dotted}: {reason}."
    return f"kubedag does not provide {dotted}. Check the spelling, or see docs/airflow.md for what takes its place."


def explain_member(name: str) -> str | None:
    return next((reason for reason, names in _MEMBERS.items() if name in names), None)


def is_family(dotted: str) -> bool:
    return dotted.removeprefix("airflow.providers.") in _FAMILIES


def needs_database(dotted: str) -> bool:
    return _DATABASE in explain(dotted)


def is_provider_root(dotted: str) -> bool:
    """Whether this path under `airflow.providers` is where a package of its own starts."""
    words = dotted.split(".")[2:]
    return len(words) == (2 if words[0] in _FAMILIES else 1)


def provider_package(dotted: str) -> str:
    return "-".join(["apache-airflow-providers", *dotted.split(".")[2:]]).replace("_", "-")
