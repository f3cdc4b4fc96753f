"""Writes the spec: short, with defaults left out, and the same text for the same DAG in any process."""

import json
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from kubedag.compiler.docs import Docs, doc_of, summary
from kubedag.compiler.inputs import inputs_of
from kubedag.compiler.lengths import expansion_fields
from kubedag.compiler.lineage import lineage_fields
from kubedag.compiler.options import duration, options_of
from kubedag.compiler.scheduling import Scheduling
from kubedag.compiler.warnings import warnings_for
from kubedag.definitions.arguments import NOTSET
from kubedag.definitions.assets import Asset
from kubedag.definitions.dag import DAG
from kubedag.definitions.deadlines import DeadlineAlert
from kubedag.definitions.node import TaskNode
from kubedag.definitions.params import Param
from kubedag.definitions.states import TriggerRule
from kubedag.definitions.task_group import TaskGroup
from kubedag.operators.empty import EmptyOperator

_RUN_METHODS = ("pre_execute", "execute", "post_execute")


class Compiled(NamedTuple):
    spec: dict[str, Any]
    """A DagSpec without `code` and `dagId`."""
    warnings: list[str]
    refusals: list[str]
    """Arguments that a cluster must not go without, and that are not implemented."""


def compile_dag(dag: DAG) -> Compiled:
    tasks = dag.topological_sort()
    defaults, options = options_of(dag)
    scheduling, docs = Scheduling(dag), Docs(dag)
    lateness = list(_set(sla=dag.sla_miss_callback, deadline=dag.deadlines))
    spec = _set(
        **docs.fields(None, dag.doc_md, dag.description),
        tags=sorted({*dag.tags}),
        **scheduling.fields,
        maxActiveRuns=None if dag.max_active_runs == 16 else dag.max_active_runs,
        startPaused=bool(dag.is_paused_upon_creation),
        maxFailedRuns=dag.max_consecutive_failed_dag_runs,
        deadlines=[_deadline(alert) for alert in dag.deadlines],
        retention=_retention(dag.retention),
        maxActiveTasks=None if dag.max_active_tasks == 16 else dag.max_active_tasks,
        runTimeout=duration(dag.dagrun_timeout),
        failFast=dag.fail_fast,
        params=[_param(name, dag.params.get_param(name)) for name in dag.params],
        defaults=defaults,
        callbacks=_callbacks(dag, "success", "failure") + lateness,
        groups=[_group(dag.task_group_dict[group_id], docs) for group_id in sorted(dag.task_group_dict)],
    )
    if dag.max_active_runs == 0:  # The schema refuses it, where leaving it out would mean 16.
        spec["maxActiveRuns"] = 0
    spec["tasks"] = [_task(task, scheduling.task_fields(task) | options[task.task_id], docs) for task in tasks]
    warnings, refusals = scheduling.warnings + warnings_for(dag), scheduling.refusals
    # The round trip leaves only plain types, and no object in two places, which YAML would write as an anchor.
    return Compiled(json.loads(json.dumps(spec)), warnings, refusals)


def _task(task: TaskNode, options: dict[str, Any], docs: Docs) -> dict[str, Any]:
    assert task.task_group
    after = sorted(task.upstream_task_ids)
    edges = {before: task.dag.edge_info.get(before, {}).get(task.task_id) for before in after}
    usual_rule = TriggerRule.ALL_DONE_SETUP_SUCCESS if task.is_teardown else TriggerRule.ALL_SUCCESS
    fields = _set(
        id=task.task_id,
        **docs.fields(task.task_id, doc_of(task)),
        group=task.task_group.group_id,
        empty=_needs_no_pod(task),
        after=after,
        edgeLabels={before: edge["label"] for before, edge in edges.items() if edge},
        inputs=inputs_of(task),
        triggerRule=None if task.trigger_rule == usual_rule else TriggerRule(task.trigger_rule),
        role="setup" if task.is_setup else "teardown" if task.is_teardown else None,
        failsRun=task.is_teardown and task.on_failure_fail_dagrun,
        outlets=sorted({outlet.expression() for outlet in task.outlets if isinstance(outlet, Asset)}),
        **lineage_fields(task),
        callbacks=[event for event in ("failure", "retry") if task.wants_callback(event)],
    )
    return fields | expansion_fields(task.expansion, task.task_group.expansion_path) | options


def _group(group: TaskGroup, docs: Docs) -> dict[str, Any]:
    assert group.parent_group
    about = docs.fields(group.group_id, group.doc_md or group.tooltip, summary(group.tooltip or ""))
    fields = _set(id=group.group_id, **about, group=group.parent_group.group_id)
    return fields | expansion_fields(group.expansion, group.parent_group.expansion_path)


def _deadline(alert: DeadlineAlert) -> dict[str, Any]:
    since = alert.reference.since
    if isinstance(since, datetime):
        return {"at": (since + alert.interval).isoformat(), "after": "0s"}
    return _set(after=duration(alert.interval), since=None if since == "created" else since)


def _retention(given: dict[str, Any]) -> dict[str, Any]:
    age = given.get("age")
    return {name: given[name] for name in sorted(given)} | (
        {"age": duration(age)} if isinstance(age, timedelta | int | float) else {}
    )


def _param(name: str, param: Param) -> dict[str, Any]:
    """A default that does not fit its schema is how Airflow DAGs ask whoever starts a run for a value."""
    required = param.value is NOTSET or param.misfit(param.value) is not None
    default = {} if required or param.value is None else {"default": param.value}
    return {"name": name, **default, **_set(required=required, description=param.description, schema=param.schema)}


def _needs_no_pod(task: TaskNode) -> bool:
    kind = task.operator_class
    if not issubclass(kind, EmptyOperator):
        return False
    is_plain = all(getattr(kind, name) is getattr(EmptyOperator, name) for name in _RUN_METHODS)
    hooks = (task.on_execute_callback, task.on_success_callback, task._pre_execute_hook, task._post_execute_hook)
    # The spec has only an outlet's URI, so it takes a runner to report its name.
    is_named = any(isinstance(outlet, Asset) and outlet.other_names() for outlet in task.outlets)
    return is_plain and not any(hooks) and not is_named


def _callbacks(dag: DAG, *events: str) -> list[str]:
    return [event for event in events if getattr(dag, f"on_{event}_callback")]


def _set(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
