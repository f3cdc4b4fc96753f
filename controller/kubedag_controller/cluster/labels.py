"""The labels, annotations and token audiences that kubedag's parts recognise each other by."""

from typing import Any, Final

from kubedag.names import label_value

DAG: Final = "kubedag.io/dag"
RUN: Final = "kubedag.io/run"
TASK: Final = "kubedag.io/task"
QUEUE: Final = "kubedag.io/queue"
RUN_UID: Final = "kubedag.io/run-uid"
CREATED_BY: Final = "kubedag.io/created-by"
"""On a DAGRun or DAGAction that kubedag created, and so may prune: schedule, backfill, asset, task or cli."""
ORIGIN: Final = "kubedag.io/origin"
"""An annotation on a DAGRun: the backfill or the try that asked for it."""
ASSET_EVENTS: Final = "kubedag.io/asset-events"
"""An annotation on a DAGRun: the numbers of the events that started it."""
RESTORES: Final = "kubedag.io/restores"
"""An annotation on a DAGRun: the UID of the lost one that it stands for."""
INSTANCE: Final = "kubedag.io/instance"
"""An annotation with the real task id and index, which a label may be too short for."""
LEADER: Final = "kubedag.io/leader-address"
"""An annotation on the Lease: the IP address of its holder."""
CONTAINER: Final = "kubedag.io/container"
"""An annotation on a Pod that holds a task's own container, and no runner."""
SECRET: Final = "kubedag.io/secret"
"""An annotation on such a Pod: the name of the Secret that it owns."""

RUNNER_AUDIENCE: Final = "kubedag.io/runner"
USER_AUDIENCE: Final = "kubedag.io/user"
READER_ACCOUNT: Final = "kubedag-reader"
"""Whoever may mint a token for this ServiceAccount may read its namespace's logs and XComs."""
WRITER_ACCOUNT: Final = "kubedag-writer"
"""The same, for uploading code and for the Variables that tasks have set."""
CONTROLLER: Final = "kubedag.io/controller"
"""An annotation on those accounts: the controller's Service, as NAMESPACE/NAME or NAMESPACE/https:NAME."""


def is_private_copy(metadata: dict[str, Any]) -> bool:
    """Whether a DAG was made for one `kubedag run --cluster`."""
    return bool(metadata.get("generateName")) and DAG in metadata.get("labels", {})


def trial_of(run: dict[str, Any]) -> str | None:
    """For a DAGRun of such a copy, whose name it shares: the DAG that the copy stands for."""
    name = run["metadata"]["name"]
    dag: str | None = run["metadata"].get("labels", {}).get(DAG)
    return dag if run["spec"]["dag"] == name and dag != label_value(name) else None
