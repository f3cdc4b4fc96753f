"""Fills the context of an attempt."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from kubedag.definitions.context import UNSUPPORTED_KEYS, Context, Deferred
from kubedag.exceptions import Unsupported
from kubedag.execution.other_runs import as_pendulum
from kubedag.templating.dates import FORMATS

if TYPE_CHECKING:
    from kubedag.execution.dag_run import DagRun
    from kubedag.execution.task_instance import TaskInstance

_OF_LAST_SUCCESS = {
    f"prev_{name}_success": name for name in ("data_interval_start", "data_interval_end", "start_date", "end_date")
}


def build_context(ti: TaskInstance) -> Context:
    run, node = ti.dag_run, ti.node
    dates = {name: form(run.moment) for name, form in FORMATS.items()}
    context = Context(
        ti=ti,
        task_instance=ti,
        task=node,
        dag=node.dag,
        dag_run=run,
        run_id=run.run_id,
        try_number=ti.try_number,
        task_reschedule_count=ti.reschedules,
        test_mode=False,
        task_instance_key_str=f"{ti.dag_id}__{ti.task_id}__{dates['ds_nodash']}",
        params=Deferred(lambda: _params(run, ti.task.params)),
        **dates,
        logical_date=Deferred(lambda: run.logical_date),
        data_interval_start=Deferred(lambda: run.data_interval_start),
        data_interval_end=Deferred(lambda: run.data_interval_end),
        **{key: Deferred(partial(_of_last_success, run, name)) for key, name in _OF_LAST_SUCCESS.items()},
        partition_key=None,
        partition_date=None,
        macros=Deferred(lambda: import_module("kubedag.templating.macros")),
        var=Deferred(lambda: import_module("kubedag.templating.accessors").variables()),
        conn=Deferred(lambda: import_module("kubedag.templating.accessors").connections()),
        map_index_template=node.map_index_template,
        expanded_ti_count=Deferred(lambda: _siblings(ti)),
        inlets=list(node.inlets),
        outlets=list(node.outlets),
        inlet_events=Deferred(lambda: _asset_events().InletEvents(node.inlets, node.dag, run.events_of)),
        outlet_events=Deferred(lambda: ti.outlet_events),
        triggering_asset_events=Deferred(lambda: _asset_events().TriggeringEvents(run.consumed_asset_events)),
    )
    context.unlisted = {name: Deferred(partial(_refuse, name)) for name in UNSUPPORTED_KEYS}
    older = {name: Deferred(make) for name, make in _from_airflow_2(run).items()}
    if node.dag.dialect.lists_airflow_2_keys:
        context.update(older)
    else:
        context.unlisted.update(older)
    return context


def _params(run: DagRun, declared: Mapping[str, Any]) -> dict[str, Any]:
    """The run's conf over the defaults, as a copy that the task may change."""
    return copy.deepcopy(dict(declared) | run.conf)


def _refuse(name: str) -> None:
    raise Unsupported(f"The context value {name!r} is not supported: keep such state in your own storage")


def _siblings(ti: TaskInstance) -> int | None:
    expansions = ti.node.expansion_path
    if not expansions or len(ti.map_indexes) < len(expansions):
        return None
    return expansions[-1].length(ti.context)


def _asset_events() -> ModuleType:
    return import_module("kubedag.execution.asset_events")


def _of_last_success(run: DagRun, name: str) -> Any:
    return getattr(run.get_previous_dagrun("success"), name, None)


def _from_airflow_2(run: DagRun) -> dict[str, Callable[[], Any]]:
    names: dict[str, Callable[[], Any]] = {
        "execution_date": lambda: run.logical_date,
        "prev_execution_date_success": partial(_of_last_success, run, "logical_date"),
        "triggering_dataset_events": lambda: _asset_events().TriggeringEvents(run.consumed_asset_events, by_uri=True),
        "conf": lambda: import_module("kubedag.airflow_compat.configuration").conf,
    }
    days: dict[str, datetime | None] = {"yesterday": run.moment - timedelta(1), "tomorrow": run.moment + timedelta(1)}
    for side, tick in zip(("prev", "next"), run.ticks, strict=True):
        # A run that was started by hand is on no schedule, so its next and previous dates are its own.
        days[side] = (
            run.moment if run.external_trigger else datetime.fromisoformat(tick).astimezone(UTC) if tick else None
        )
        names[f"{side}_execution_date"] = partial(_unless_none, as_pendulum, days[side])
    for day, moment in days.items():
        for form in ("ds", "ds_nodash"):
            names[f"{day}_{form}"] = partial(_unless_none, FORMATS[form], moment)
    return names


def _unless_none(convert: Callable[[datetime], Any], moment: datetime | None) -> Any:
    return None if moment is None else convert(moment)
