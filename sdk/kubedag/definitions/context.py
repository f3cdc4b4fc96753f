"""The context that tasks, templates and callbacks see. Values are made on first use, as some need slow imports."""

from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from kubedag.exceptions import AirflowException


class Deferred:
    """A context value that has not been needed yet."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make

    @cached_property
    def value(self) -> Any:
        return self._make()


class Context(MutableMapping[str, Any]):
    def __init__(self, values: Mapping[str, Any] | None = None, /, **more: Any) -> None:
        self._values = {**(values or {}), **more}
        self.unlisted: dict[str, Deferred] = {}
        """Given to whoever asks for one by name, but not part of `**context` or of templates."""

    def __getitem__(self, key: str) -> Any:
        value = self._values[key] if key in self._values else self.unlisted[key]
        return value.value if isinstance(value, Deferred) else value

    def __contains__(self, key: object) -> bool:
        return key in self._values

    def __setitem__(self, key: str, value: Any) -> None:
        self._values[key] = value

    def __delitem__(self, key: str) -> None:
        del (self._values if key in self._values else self.unlisted)[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(dict(self))

    def copy(self) -> "Context":
        twin = Context(self._values)
        twin.unlisted = dict(self.unlisted)
        return twin

    __copy__ = copy

    def __or__(self, other: Mapping[str, Any]) -> "Context":
        twin = self.copy()
        twin.update(other)
        return twin

    def __ror__(self, other: Mapping[str, Any]) -> "Context":
        return Context(other, **self._values)

    def __ior__(self, other: Mapping[str, Any]) -> "Context":
        self.update(other)
        return self


AIRFLOW_2_KEYS = frozenset(
    {"execution_date", "next_execution_date", "prev_execution_date", "prev_execution_date_success"}
    | {f"{day}_ds{form}" for day in ("next", "prev", "yesterday", "tomorrow") for form in ("", "_nodash")}
)
UNSUPPORTED_KEYS = ("task_state_store", "asset_state_store")
CONTEXT_KEYS = AIRFLOW_2_KEYS | {
    *("ti", "task_instance", "task", "dag", "dag_run", "run_id", "params", "var", "conn", "macros", "templates_dict"),
    *("logical_date", "ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz"),
    *("data_interval_start", "data_interval_end", "task_instance_key_str", "test_mode", "try_number"),
    *("prev_data_interval_start_success", "prev_data_interval_end_success"),
    *("prev_start_date_success", "prev_end_date_success", "expanded_ti_count", "map_index_template"),
    *("inlets", "outlets", "inlet_events", "outlet_events", "triggering_asset_events", "triggering_dataset_events"),
    "task_reschedule_count",
    *UNSUPPORTED_KEYS,
}
"""A task's function may take these as parameters without its caller passing them."""

# Not a context variable: threads that a task starts must see it too.
_current: list[Context] = []


def get_current_context() -> Context:
    """The context of the task that is running, from anywhere in its code."""
    if not _current:
        raise AirflowException("get_current_context() works only while a task runs")
    return _current[-1]


def attempt_context() -> Context | None:
    """The attempt's own context, whatever has been laid over it. None if no task is running."""
    return _current[0] if _current else None


@contextmanager
def current_context(context: Context) -> Iterator[None]:
    _current.append(context)
    try:
        yield
    finally:
        _current.pop()
