"""A task's settings as the spec's task options, with those that all tasks share written once."""

from collections import Counter
from datetime import timedelta
from typing import Any

from kubedag.definitions.arguments import as_duration
from kubedag.definitions.dag import DAG
from kubedag.definitions.dialect import VERSION_VARIABLE
from kubedag.definitions.node import TaskNode
from kubedag.definitions.settings import OwnOptions, TaskSettings
from kubedag.definitions.states import WeightRule
from kubedag.exceptions import AirflowException, Unsupported
from kubedag.wire import RUNNER_OPTIONS

Options = dict[str, Any]

_POD_OPTIONS = (*RUNNER_OPTIONS, "resources", "serviceAccountName", "podTemplate")


def options_of(dag: DAG) -> tuple[Options, dict[str, Options]]:
    """The spec's `defaults`, and what is left for each task."""
    defaults = _own_options(dag) | _given(dict(dag.pod_options or {}))
    if dag.dialect.declared == "2":  # Tasks load the file again, and must read it the same way.
        defaults["env"] = [*defaults.get("env", ()), {"name": VERSION_VARIABLE, "value": "2"}]
    priorities = _priorities(dag)
    by_task = {task.task_id: _task_options(task, priorities[task.task_id]) for task in dag.tasks}
    # The DAG's Pod options reach its containers, where a task's are only its runner's.
    has_containers = any(map(_is_container, dag.tasks))
    if len(by_task) > 1:
        for name, value in dict(by_task[min(by_task)]).items():
            # A task's Pod options are merged with the DAG's, so they cannot take their place.
            is_shared = all(options.get(name) == value for options in by_task.values())
            if name not in defaults and is_shared and not (has_containers and name in _POD_OPTIONS):
                defaults[name] = value
    return defaults, {
        task_id: {name: value for name, value in options.items() if defaults.get(name) != value}
        for task_id, options in by_task.items()
    }


def duration(value: timedelta | float | None) -> str | None:
    if value is None:
        return None
    seconds = as_duration(value).total_seconds()
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds and not seconds % size:
            return f"{seconds // size:.0f}{unit}"
    return f"{seconds:f}".rstrip("0").rstrip(".") + "s"


def _task_options(task: TaskNode, priority: int) -> Options:
    backoff = 2 if task.retry_exponential_backoff is True else task.retry_exponential_backoff
    pool = None if task.pool == TaskSettings.pool else task.pool
    options = {
        "retries": task.retries or None,
        "retryDelay": None if task.retry_delay == TaskSettings.retry_delay else duration(task.retry_delay),
        "retryBackoff": backoff or None,
        "maxRetryDelay": duration(task.max_retry_delay),
        "timeout": duration(task.execution_timeout or None),
        "priority": None if priority == 1 else priority,
        "maxActive": task.max_active_tis_per_dagrun or None,
        "maxActiveAcrossRuns": task.max_active_tis_per_dag or None,
        "pool": pool or None,
        "poolSlots": task.pool_slots if pool and task.pool_slots != 1 else None,
        "dependsOnPast": bool(task.depends_on_past or task.wait_for_downstream) or None,
        "waitForDownstream": bool(task.wait_for_downstream) or None,
        "sla": duration(task.sla or None),
        "cache": duration(task.cache_results_for or None),
        "queue": None if task.queue == TaskSettings.queue else task.queue,
    }
    return _given(options) | _own_options(task) | _runner_options(task)


def _is_container(task: TaskNode) -> bool:
    return hasattr(task.operator_class, "container_warnings")


def _runner_options(task: TaskNode) -> Options:
    own = _given(dict(task.pod_options or {}))
    if _is_container(task):
        own = {name: value for name, value in own.items() if name in RUNNER_OPTIONS or name not in _POD_OPTIONS}
    if not task.executor_config:
        return own
    from kubedag.containers.executor_config import pod_options

    try:
        return pod_options(task.executor_config, own, task.dag.folder)
    except (AirflowException, TypeError, ValueError, AttributeError, LookupError) as error:
        raise Unsupported(f"Task {task.task_id!r} has an executor_config that cannot be used: {error}") from None


def _own_options(owner: OwnOptions) -> Options:
    options = {
        "disruptionRetries": owner.disruption_retries,
        "retryMemory": owner.retry_memory,
        "reusePods": owner.reuse_pods,
        "xcomBackend": owner.xcom_backend,
    }
    return _given(options)


def _given(options: Options) -> Options:
    return {name: value for name, value in options.items() if value is not None}


def _priorities(dag: DAG) -> dict[str, int]:
    """By its weight rule a task adds its relatives' weights to its own, so that what leads to urgent work is urgent.

    Only the part of a weight that differs from the DAG's usual one is passed on. Otherwise every task of every DAG
    would carry a number, and working those out would take time quadratic in their count.
    """
    priorities = {task.task_id: task.priority_weight for task in dag.tasks}
    counts = Counter(priorities.values())
    usual = 1 if 1 in counts else min(counts, key=lambda weight: (-counts[weight], weight), default=1)
    for task in dag.tasks:
        if excess := task.priority_weight - usual:
            for upstream, rule in ((True, WeightRule.DOWNSTREAM), (False, WeightRule.UPSTREAM)):
                for relative in task.iter_relatives(upstream):
                    priorities[relative.task_id] += excess if relative.weight_rule == rule else 0
    return priorities
