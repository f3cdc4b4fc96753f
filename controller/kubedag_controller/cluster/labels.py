"""The labels, annotations and token audiences that kubedag's parts recognise each other by."""

from typing import Final

DAG: Final = "kubedag.io/dag"
RUN: Final = "kubedag.io/run"
TASK: Final = "kubedag.io/task"
QUEUE: Final = "kubedag.io/queue"
RUN_UID: Final = "kubedag.io/run-uid"
SCHEDULED: Final = "kubedag.io/scheduled"
"""On a DAGRun that the controller created."""
CREATED_BY: Final = "kubedag.io/created-by"
"""On a DAGRun or DAGAction that kubedag created, and so may prune: schedule, backfill, asset, task or cli."""
INSTANCE: Final = "kubedag.io/instance"
"""An annotation with the real task id and index, which a label may be too short for."""

RUNNER_AUDIENCE: Final = "kubedag.io/runner"
USER_AUDIENCE: Final = "kubedag.io/user"
READER_ACCOUNT: Final = "kubedag-reader"
"""Whoever may mint a token for this ServiceAccount may read its namespace's logs and XComs."""
