"""The arguments that every task takes, with their defaults. A task stores only those that it was given."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, Final, TypeAlias

from kubedag.definitions.arguments import as_duration, as_moment, unknown_arguments
from kubedag.definitions.states import TriggerRule, WeightRule

if TYPE_CHECKING:
    from kubedag.definitions.context import Context

Callbacks: TypeAlias = "Callable[[Context], object] | Sequence[Callable[[Context], object]] | None"


class OwnOptions:
    """What kubedag adds, for a DAG or for a task. A task's value replaces the DAG's."""

    reuse_pods: bool | None = None
    xcom_backend: str | None = None
    disruption_retries: int | None = None
    retry_memory: Mapping[str, Any] | None = None
    pod_options: Mapping[str, Any] | None = None
    """Given as `pod=`. Providers keep their own things in `self.pod`."""


class TaskSettings(OwnOptions):
    """Those without a default here get it from `TaskNode`."""

    trigger_rule: TriggerRule = TriggerRule.ALL_SUCCESS
    retries: int | None = 0
    retry_delay: timedelta = timedelta(minutes=5)
    retry_exponential_backoff: float = 0
    """The factor by which the delay grows. True doubles it."""
    max_retry_delay: timedelta | None = None
    execution_timeout: timedelta | None = None
    priority_weight: int = 1
    weight_rule: WeightRule = WeightRule.DOWNSTREAM
    queue: str = "default"
    max_active_tis_per_dagrun: int | None = None
    max_active_tis_per_dag: int | None = None

    do_xcom_push: bool = True
    multiple_outputs: bool = False
    map_index_template: str | None = None
    render_template_as_native_obj: bool | None = None

    on_execute_callback: Callbacks = None
    on_success_callback: Callbacks = None
    on_failure_callback: Callbacks = None
    on_retry_callback: Callbacks = None
    on_skipped_callback: Callbacks = None
    _pre_execute_hook: Callable[[Context], object] | None = None
    _post_execute_hook: Callable[[Context, Any], object] | None = None

    start_date: datetime | None
    end_date: datetime | None
    depends_on_past: bool = False
    wait_for_downstream: bool = False
    pool: str = "default_pool"
    pool_slots: int = 1
    sla: timedelta | None = None
    inlets: list[Any]
    outlets: list[Any]
    cache_results_for: timedelta | None = None
    """Given as `cache=`. Operators keep their own things in `self.cache`."""
    email: str | Sequence[str] | None = None
    email_on_failure: bool = True
    email_on_retry: bool = True
    executor_config: Mapping[str, Any]

    # Kept, but not acted on: the compiler warns where that matters.
    ignore_first_depends_on_past: bool = False
    wait_for_past_depends_before_skipping: bool = False
    executor: str | None = None

    # These change nothing in how a task runs.
    owner: str = "airflow"
    doc: str | None = None
    doc_md: str | None = None
    doc_json: str | None = None
    doc_yaml: str | None = None
    doc_rst: str | None = None
    task_display_name: str | None = None
    logger_name: str | None = None
    resources: Any = None
    allow_nested_operators: bool = True


ATTRIBUTES: Final = frozenset({*OwnOptions.__annotations__, *TaskSettings.__annotations__})

_RENAMED: Final = {
    "pod": "pod_options",
    "cache": "cache_results_for",
    "pre_execute": "_pre_execute_hook",
    "post_execute": "_post_execute_hook",
    "task_concurrency": "max_active_tis_per_dag",
}
_REFUSED: Final = {
    "run_as_user": "set securityContext.runAsUser in pod={'podTemplate': ...}",
    "retry_policy": "use retries, and raise AirflowFailException for errors that should not be retried",
}
_POD_KEYS: Final = ("image", "resources", "env", "serviceAccountName", "imagePullSecrets", "podTemplate")

_STORED_ONLY: Final = {"pod_options", "cache_results_for", "_pre_execute_hook", "_post_execute_hook"}

SETTINGS: Final = ATTRIBUTES - _STORED_ONLY | {*_RENAMED, *_REFUSED}
"""By the names that they have as arguments."""


def configure(target: OwnOptions, arguments: Mapping[str, Any]) -> None:
    """Store some of `SETTINGS` on a task or a DAG. None means the default."""
    for name, value in arguments.items():
        attribute = _RENAMED.get(name, name)
        if value is None:
            vars(target).pop(attribute, None)
            continue
        if name in _REFUSED:
            raise TypeError(f"The argument {name!r} is not supported: {_REFUSED[name]}")
        try:
            vars(target)[attribute] = _CONVERSIONS[name](value) if name in _CONVERSIONS else value
        except (TypeError, ValueError) as error:
            raise ValueError(f"Bad value for {name!r}: {error}") from None


def _count(value: Any) -> int:
    if (count := int(value)) < 0:
        raise ValueError(f"{value!r} is negative")
    return count


def _expiry(value: Any) -> timedelta:
    if (isinstance(value, bool) and value) or not isinstance(value, timedelta | int | float):
        raise ValueError(f"give how long a result stays good, as a timedelta or in seconds, not {value!r}")
    return as_duration(value)


def _class_path(backend: str | type) -> str:
    return backend if isinstance(backend, str) else f"{backend.__module__}.{backend.__qualname__}"


def _pod(options: Mapping[str, Any]) -> dict[str, Any]:
    checked = dict(options)
    if unknown := checked.keys() - _POD_KEYS:
        raise unknown_arguments("it", unknown, _POD_KEYS)
    return checked


def _growth(options: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(options, Mapping) or "max" not in options or options.keys() - {"max", "factor"}:
        raise ValueError(f"give a ceiling and perhaps a factor, as in {{'max': '8Gi', 'factor': 2}}, not {options!r}")
    return dict(options)


def _assets(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set) else [value]


_CONVERSIONS: Final[dict[str, Callable[[Any], Any]]] = {
    "trigger_rule": TriggerRule,
    "weight_rule": WeightRule,
    "retries": _count,
    "disruption_retries": _count,
    "retry_memory": _growth,
    "priority_weight": int,
    "retry_delay": as_duration,
    "max_retry_delay": as_duration,
    "execution_timeout": as_duration,
    "sla": as_duration,
    "cache": _expiry,
    "start_date": as_moment,
    "end_date": as_moment,
    "xcom_backend": _class_path,
    "pod": _pod,
    "inlets": _assets,
    "outlets": _assets,
}
