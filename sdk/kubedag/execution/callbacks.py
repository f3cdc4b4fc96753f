"""Runs the callbacks of tasks and DAGs. One that fails is logged, and stops neither the others nor the task."""

import sys
from collections.abc import Callable, Iterable
from functools import partial

from kubedag.channel import Channel
from kubedag.definitions.arguments import as_list
from kubedag.definitions.context import Context
from kubedag.definitions.dag import DAG
from kubedag.definitions.node import TaskNode
from kubedag.definitions.states import DagRunState, TaskInstanceState
from kubedag.execution.dag_run import STATES
from kubedag.execution.task_instance import TaskInstance
from kubedag.tracebacks import format_traceback
from kubedag.wire import Assignment, InstanceState, RunInfo

STATE_AT = {
    "success": TaskInstanceState.SUCCESS,
    "failure": TaskInstanceState.FAILED,
    "retry": TaskInstanceState.UP_FOR_RETRY,
    "skipped": TaskInstanceState.SKIPPED,
}
_RUN_STATE_AT = {"success": DagRunState.SUCCESS, "failure": DagRunState.FAILED}


def run_callbacks(owner: DAG | TaskNode, event: str, context: Context) -> Exception | SystemExit | None:
    callbacks = as_list(getattr(owner, f"on_{event}_callback"))
    error = call_each(f"on_{event}_callback", [partial(_call, callback, context) for callback in callbacks])
    if isinstance(owner, TaskNode) and owner.wants_email(event):
        unsent = call_each(f"email_on_{event}", [partial(_mail, owner, context)])
        return error or unsent
    return error


def _mail(task: TaskNode, context: Context) -> None:
    from kubedag.execution.alerts import send_alert

    send_alert(task.email or (), context)


def _call(callback: Callable[[Context], object], context: Context) -> None:
    """A callback that cannot be called fails here, like any other, and not when the list is made."""
    callback(context)


def call_each(name: str, calls: Iterable[Callable[[], object]]) -> Exception | SystemExit | None:
    """Gives the first error, if any."""
    errors: list[Exception | SystemExit] = []
    for call in calls:
        try:
            call()
        except (Exception, SystemExit) as error:
            print(f"{name} failed:\n{format_traceback(error)}", end="", file=sys.stderr)
            errors.append(error)
    return errors[0] if errors else None


def instance_for_dag(dag: DAG, run: RunInfo, assignment: Assignment, channel: Channel) -> TaskInstance:
    """A DAG's callback gets the context of one of its instances: the late one, the first that failed, or the last."""
    event = assignment["callback"]
    instances = [each for each in channel.states(None) if dag.has_task(each["task"])]
    late = [each for each in instances if event == "sla" and each["task"] == assignment.get("subject")]
    failed = [each for each in instances if each["state"] == "failed"]
    # A run can be late before any instance of it exists.
    unborn = InstanceState(task=dag.task_ids[-1], index=[], state="", tries=0)
    chosen = next(iter(late or failed or instances[-1:]), unborn)
    own: Assignment = {**assignment, "index": chosen["index"], "try_number": chosen["tries"], "inputs": {}}
    ti = TaskInstance(dag.get_task(chosen["task"]), run, own, channel)
    ti.state = STATES.get(chosen["state"])
    ti.dag_run.state = _RUN_STATE_AT.get(event, DagRunState.RUNNING)
    ti.context["reason"] = assignment.get("error", event)
    return ti
