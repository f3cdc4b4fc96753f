"""What to tell someone who imports a part of Airflow that is not here."""

_DATABASE = "it belongs to Airflow's database, and kubedag has none. A task finds its own run in its context"
_SERVER = "it belongs to Airflow's scheduler or web server, whose work kubedag's controller does without user code"

_REASONS = {
    _DATABASE: (
        "settings.Session settings.engine settings.SQL_ALCHEMY_CONN utils.db utils.session utils.sqlalchemy migrations "
        "models.base models.Base models.DagModel models.dag.DagModel models.DagTag models.dag.DagTag models.Log "
        "models.log models.Pool models.pool models.SlaMiss models.TaskFail models.TaskReschedule models.taskreschedule "
        "models.XComModel models.xcom.XComModel models.serialized_dag models.renderedtifields"
    ),
    _SERVER: "api api_connexion api_fastapi auth cli dag_processing executors jobs security serialization www",
}

# Providers under these have two words in their name, as in apache-airflow-providers-cncf-kubernetes.
_FAMILIES = ("apache", "atlassian", "cncf", "common", "dbt", "ibm", "microsoft")


def explain(dotted: str) -> str:
    inner = f"{dotted.removeprefix('airflow.')}."
    for reason, paths in _REASONS.items():
        if any(inner.startswith(f"{path}.") for path in paths.split()):
            return f"kubedag does not provide {dotted}: {reason}."
    return f"kubedag does not provide {dotted}."


def is_provider_root(dotted: str) -> bool:
    """Whether this path under `airflow.providers` is where a package of its own starts."""
    words = dotted.split(".")[2:]
    return len(words) == 1 or (len(words) == 2 and words[0] in _FAMILIES)


def provider_package(dotted: str) -> str:
    words = dotted.split(".")[2:]
    if len(words) == 1 and words[0] in _FAMILIES:
        words.append({"cncf": "kubernetes", "dbt": "cloud"}.get(words[0], "<name>"))
    return "-".join(["apache-airflow-providers", *words]).replace("_", "-")
