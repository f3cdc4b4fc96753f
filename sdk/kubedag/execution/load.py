"""The DAG that a run's spec stands for."""

from pathlib import Path

from kubedag.airflow_compat import install
from kubedag.definitions.dag import DAG
from kubedag.exceptions import DagNotFound
from kubedag.layout import Layout
from kubedag.loading import import_dags
from kubedag.wire import RunInfo


def load_dag(run: RunInfo) -> DAG:
    if (code := run["spec"].get("code")) is None:
        from kubedag.yaml_dag import build_dag

        install()
        return build_dag(run["dag_id"], run["spec"])
    dags = {dag.dag_id: dag for dag in import_dags(Path(code["folder"], code["file"]), Layout.of_code(code))}
    if run["dag_id"] not in dags:
        raise DagNotFound(
            f"{code['file']} does not define the DAG {run['dag_id']!r} here, as it did when it was compiled. "
            f"It defines: {', '.join(sorted(dags)) or 'none'}"
        )
    return dags[run["dag_id"]]
