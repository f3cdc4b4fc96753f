"""A task that keeps catch-up and backfill runs out of what comes after it."""

from datetime import datetime
from time import time

from kubedag.definitions.context import Context
from kubedag.execution.dag_run import DagRun
from kubedag.operators.branch import BaseBranchOperator, Choice


class LatestOnlyOperator(BaseBranchOperator):
    """Skips its direct downstream tasks if the schedule's next run is already due. A manual run skips nothing."""

    def choose_branch(self, context: Context) -> Choice:
        run: DagRun = context["dag_run"]
        due = None if run.external_trigger or run.next_due is None else datetime.fromisoformat(run.next_due)
        if due is not None and due.timestamp() < time():
            self.log.info("This is not the latest run: the next was due at %s", due.isoformat())
            return []
        return sorted(self.downstream_task_ids)
