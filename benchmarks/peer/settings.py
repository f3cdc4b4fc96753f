"""Airflow's configuration: its defaults, less every wait that would only slow a small installation."""

import json
import os
import secrets
import shutil
from pathlib import Path

from benchmarks.cluster import MARK
from benchmarks.commands import WORKLOADS
from benchmarks.peer.install import IMAGE, VENV


def environment(home: Path) -> dict[str, str]:
    """For a new Airflow in this folder, on SQLite."""
    (home / "dags").mkdir(parents=True)
    shutil.copy(WORKLOADS, home / "dags")
    return {"AIRFLOW_HOME": str(home), "PATH": f"{VENV}/bin:{os.environ['PATH']}"} | _variables(
        core={"load_examples": False, "dags_are_paused_at_creation": False}
    )


def tuned(home: Path, *, executor: str, database: str, api: str) -> dict[str, str]:
    shared = _variables(
        core={"load_examples": False, "execution_api_server_url": f"{api}/execution/"},
        api_auth={"jwt_secret": secrets.token_hex(32)},
    )
    in_worker = shared | _variables(core={"dags_folder": "/dags"})
    container = {"name": "base", "image": IMAGE, "env": [{"name": k, "value": v} for k, v in in_worker.items()]}
    template = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "worker", "labels": {MARK: "airflow"}},
        "spec": {"restartPolicy": "Never", "containers": [container]},
    }
    (home / "worker.json").write_text(json.dumps(template))
    tuning = _variables(
        core={"executor": executor, "parallelism": 16},
        database={"sql_alchemy_conn": f"postgresql+psycopg2://{database}"},
        scheduler={"scheduler_idle_sleep_time": 0.1},
        dag_processor={"min_file_process_interval": 3600},
        kubernetes_executor={
            "in_cluster": False,
            "config_file": os.environ["KUBECONFIG"],
            "pod_template_file": home / "worker.json",
            "worker_pods_creation_batch_size": 16,
        },
    )
    return environment(home) | shared | tuning


def _variables(**sections: dict[str, object]) -> dict[str, str]:
    return {
        f"airflow__{section}__{option}".upper(): str(value)
        for section, options in sections.items()
        for option, value in options.items()
    }
