"""`@asset`: a function that is at once an asset, and a DAG of one task that updates it."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from kubedag.decorators.function import Task
from kubedag.definitions.assets import Asset, SingleAsset
from kubedag.definitions.context import Context
from kubedag.definitions.dag import DAG
from kubedag.operators.python import PythonOperator

_OWN_PARAMETERS = ("self", "context", "outlet_events")


class _AssetOperator(PythonOperator):
    """A parameter without a default names an inlet, unless it is `self`, `context` or `outlet_events`."""

    def __init__(self, *, python_callable: Callable[..., Any], **kwargs: Any) -> None:
        inlets = [Asset.ref(name=name) for name in _required(python_callable) if name not in _OWN_PARAMETERS]
        super().__init__(python_callable=python_callable, inlets=inlets, **kwargs)

    def keyword_arguments(self, context: Context) -> Mapping[str, Any]:
        return {name: self._argument(name, context) for name in _required(self.python_callable)}

    def _argument(self, name: str, context: Context) -> Any:
        if name in _OWN_PARAMETERS:
            return context if name == "context" else self.outlets[0] if name == "self" else context[name]
        # Nothing lists the assets of a namespace, so one from another file is known only by its events.
        nearby = getattr(inspect.unwrap(self.python_callable), "__globals__", {}).values()
        if found := next((each for each in nearby if isinstance(each, Asset) and each.name == name), None):
            return found
        events = context["inlet_events"][name]
        return Asset(name, events[-1].uri if events else None)


def _required(function: Callable[..., Any]) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    if odd := [each.name for each in parameters if each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]:
        raise TypeError(f"An @asset function gets its arguments by name, so it cannot have {odd[0]!r} in that form")
    return [each.name for each in parameters if each.default is each.empty]


def _build_dag(function: Any, dag_id: str, outlets: Sequence[SingleAsset], options: Mapping[str, Any]) -> DAG:
    with DAG(dag_id, **options) as dag:
        if isinstance(function, Task):
            function.override(outlets=list(outlets))()
        else:
            _AssetOperator(task_id=function.__name__, python_callable=function, outlets=list(outlets))
    return dag


class AssetDefinition(Asset):
    """What `@asset` makes of a function."""

    dag: DAG


class asset:
    """Besides the arguments of `Asset`, it takes those of `DAG`. The name is the function's unless one is given."""

    def __init__(
        self,
        *,
        schedule: Any,
        name: str | None = None,
        uri: str | None = None,
        group: str = "asset",
        extra: Mapping[str, Any] | None = None,
        dag_id: str | None = None,
        **options: Any,
    ) -> None:
        self._name, self._uri, self._group, self._extra = name, uri, group, extra
        self._dag_id = dag_id
        self._options = {"schedule": schedule, **options}

    def __call__(self, function: Callable[..., Any]) -> AssetDefinition:
        defined = AssetDefinition(self._name or function.__name__, self._uri, group=self._group, extra=self._extra)
        defined.dag = _build_dag(function, self._dag_id or defined.name, [defined], self._options)
        return defined

    @staticmethod
    def multi(
        *, schedule: Any, outlets: Sequence[SingleAsset], dag_id: str | None = None, **options: Any
    ) -> Callable[[Callable[..., Any]], DAG]:
        """One function that updates several assets."""
        settings = {"schedule": schedule, **options}
        return lambda function: _build_dag(function, dag_id or function.__name__, outlets, settings)
