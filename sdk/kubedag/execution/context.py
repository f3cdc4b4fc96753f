"""Fills the context of an attempt."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from kubedag.definitions.assets import OutletEvent
from kubedag.definitions.context import UNSUPPORTED_KEYS, Context, Deferred
from kubedag.exceptions import AirflowException
from kubedag.templating.dates import FORMATS

if TYPE_CHECKING:
    from kubedag.execution.dag_run import DagRun
    from kubedag.execution.task_instance import TaskInstance

_NO_HISTORY = (
    *("prev_data_interval_start_success", "prev_data_interval_end_success"),
    *("prev_start_date_success", "prev_end_date_success"),
)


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
        test_mode=False,
        task_instance_key_str=f"{ti.dag_id}__{ti.task_id}__{dates['ds_nodash']}",
        params=Deferred(lambda: _params(run, ti.task.params)),
        **dates,
        **dict.fromkeys(
            ("logical_date", "data_interval_start", "data_interval_end"), Deferred(lambda: run.logical_date)
        ),
        **dict.fromkeys(_NO_HISTORY),
        partition_key=None,
        partition_date=None,
        macros=Deferred(lambda: import_module("kubedag.templating.macros")),
        var=Deferred(lambda: import_module("kubedag.templating.accessors").variables()),
        conn=Deferred(lambda: import_module("kubedag.templating.accessors").connections()),
        map_index_template=node.map_index_template,
        expanded_ti_count=Deferred(lambda: _siblings(ti)),
        inlets=list(node.inlets),
        outlets=list(node.outlets),
        inlet_events=defaultdict(list),
        outlet_events=defaultdict(OutletEvent),
        triggering_asset_events={},
    )
    context.unlisted = {name: Deferred(partial(_refuse, name)) for name in UNSUPPORTED_KEYS}
    older = {name: Deferred(make) for name, make in _from_airflow_2(run).items()}
    if node.dag.lists_airflow_2_keys:
        context.update(older)
    else:
        context.unlisted.update(older)
    return context


def _params(run: DagRun, declared: Mapping[str, Any]) -> dict[str, Any]:
    """The run's conf over the defaults, as a copy that the task may change."""
    return copy.deepcopy(dict(declared) | run.conf)


def _refuse(name: str) -> None:
    raise AirflowException(f"The context value {name!r} is not supported")


def _siblings(ti: TaskInstance) -> int | None:
    expansions = ti.node.expansion_path
    if not expansions or len(ti.map_indexes) < len(expansions):
        return None
    return expansions[-1].length(ti.context)


def _from_airflow_2(run: DagRun) -> dict[str, Callable[[], Any]]:
    """A run that was started by hand has an interval of no length, so the next and previous dates are its own."""
    names: dict[str, Callable[[], Any]] = {
        "prev_execution_date_success": lambda: None,
        "triggering_dataset_events": dict,
        "conf": lambda: import_module("kubedag.airflow_compat.configuration").conf,
    }
    for name in ("execution_date", "next_execution_date", "prev_execution_date"):
        names[name] = lambda: run.logical_date
    for day, offset in {"next": 0, "prev": 0, "yesterday": -1, "tomorrow": 1}.items():
        for form in ("ds", "ds_nodash"):
            names[f"{day}_{form}"] = partial(FORMATS[form], run.moment + timedelta(days=offset))
    return names
