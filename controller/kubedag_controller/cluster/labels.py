"""The labels, annotations and token audiences that kubedag's parts recognise each other by."""

from typing import Final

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
INSTANCE: Final = "kubedag.io/instance"
"""An annotation with the real task id and index, which a label may be too short for."""

RUNNER_AUDIENCE: Final = "kubedag.io/runner"
USER_AUDIENCE: Final = "kubedag.io/user"
READER_ACCOUNT: Final = "kubedag-reader"
"""Whoever may mint a token for this ServiceAccount may read its namespace's logs and XComs."""
