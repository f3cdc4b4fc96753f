"""A twin of an attempt's context, in which all that came from outside the DAG is replaced by harmless stand-ins."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from kubedag.definitions.context import Context, Deferred
from kubedag.definitions.nesting import rebuild
from kubedag.execution.context import build_context
from kubedag.templating.environment import render
from kubedag.templating.outside import StandIns, harmless

if TYPE_CHECKING:
    from kubedag.execution.dag_run import DagRun


def stand_in_context(context: Context, stand_ins: StandIns, run: DagRun) -> Callable[[], Context]:
    """Takes the conf and params as they are now. The rest waits until the real rendering has fetched what it needs."""
    conf = stand_ins.of_params(copy.deepcopy(run.conf))
    params = stand_ins.of_params(copy.deepcopy(dict(run.ti.context["params"])))

    def finish() -> Context:
        ti = copy.copy(run.ti)
        ti.dag_run = twin = run.with_stand_ins(conf, stand_ins.of)
        twin.ti, ti.run_id = ti, twin.run_id
        vars(ti).update(
            _run=twin,
            _values=lambda *query: stand_ins.of_relayed(run.ti._values(*query)),
            xcom_push=lambda *args, **kwargs: None,
        )
        # Not `copy`, which a provider's operator may define, and not `setattr`, which adds edges.
        ti.task = object.__new__(type(run.ti.task))
        vars(ti.task).update(fields := vars(run.ti.task))
        ti.context = built = build_context(ti)

        def rendered_again(item: Any) -> Any:
            if not isinstance(item, str) or item not in run.rendered or harmless(item) == item:
                return item
            try:
                return render(*run.rendered[item], built)
            except Exception:
                return harmless(item)

        def passed_on(value: Any) -> Any:
            return stand_ins.of_relayed(rebuild(value, rendered_again))

        def added(name: str) -> Any:
            return passed_on(context[name])

        # What has joined the context, such as a function's arguments, and the fields that are already rendered.
        built.update({name: Deferred(partial(added, name)) for name in context if name not in built})
        built.update(params=params, task=ti.task)
        for name in filter(fields.__contains__, getattr(ti.task, "template_fields", ())):
            vars(ti.task)[name] = passed_on(fields[name])
        return built

    return finish
