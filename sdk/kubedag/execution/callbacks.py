"""Runs the callbacks of tasks and DAGs. One that fails is logged, and stops neither the others nor the task."""

import sys

from kubedag.channel import Channel
from kubedag.definitions.arguments import as_list
from kubedag.definitions.context import Context
from kubedag.definitions.dag import DAG
from kubedag.definitions.node import TaskNode
from kubedag.definitions.states import DagRunState, TaskInstanceState
from kubedag.execution.dag_run import STATES
from kubedag.execution.task_instance import TaskInstance
from kubedag.tracebacks import format_traceback
from kubedag.wire import Assignment, RunInfo

STATE_AT = {
    "success": TaskInstanceState.SUCCESS,
    "failure": TaskInstanceState.FAILED,
    "retry": TaskInstanceState.UP_FOR_RETRY,
    "skipped": TaskInstanceState.SKIPPED,
}


def run_callbacks(owner: DAG | TaskNode, event: str, context: Context) -> Exception | SystemExit | None:
    """Gives the first error, if any."""
    errors: list[Exception | SystemExit] = []
    for callback in as_list(getattr(owner, f"on_{event}_callback")):
        try:
            callback(context)
        except (Exception, SystemExit) as error:
            print(f"on_{event}_callback failed:\n{format_traceback(error)}", end="", file=sys.stderr)
            errors.append(error)
    return errors[0] if errors else None


def instance_for_dag(dag: DAG, run: RunInfo, assignment: Assignment, channel: Channel) -> TaskInstance:
    """A DAG's callback gets the context of one of its instances: the first that failed, or else the last."""
    instances = [each for each in channel.states(None) if dag.has_task(each["task"])]
    chosen = next((each for each in instances if each["state"] == "failed"), instances[-1])
    own: Assignment = {**assignment, "index": chosen["index"], "try_number": chosen["tries"], "inputs": {}}
    ti = TaskInstance(dag.get_task(chosen["task"]), run, own, channel)
    ti.state = STATES.get(chosen["state"])
    ti.dag_run.state = DagRunState.SUCCESS if assignment["callback"] == "success" else DagRunState.FAILED
    ti.context["reason"] = assignment.get("error", assignment["callback"])
    return ti
