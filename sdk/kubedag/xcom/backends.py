"""Custom XCom backends: a user's class that swaps a value for a stand-in before it is stored, and back for readers."""

from collections.abc import Callable
from typing import Any

from kubedag.module_loading import import_string
from kubedag.wire import RETURN_KEY


class _Record:
    """What Airflow hands to `deserialize_value`. It notes whether the backend treated it as a record."""

    def __init__(self, value: Any) -> None:
        self._value = value
        self.opened = False

    @property
    def value(self) -> Any:
        self.opened = True
        return self._value

    @value.setter
    def value(self, value: Any) -> None:
        self._value = value


class BaseXCom:
    """Subclass this, and name the subclass in `xcom_backend`. What `serialize_value` gives is stored like any value."""

    XCOM_RETURN_KEY = RETURN_KEY

    @staticmethod
    def serialize_value(
        value: Any,
        *,
        key: str | None = None,
        task_id: str | None = None,
        dag_id: str | None = None,
        run_id: str | None = None,
        map_index: int | None = None,
    ) -> Any:
        return value

    @staticmethod
    def deserialize_value(result: Any) -> Any:
        return result.value if isinstance(result, _Record) else result


def through_backend(
    backend_path: str, value: Any, *, key: str, task_id: str, dag_id: str, run_id: str, map_index: int
) -> Any:
    """What to store in place of `value`."""
    backend = _backend(backend_path)
    facts: dict[str, Any] = {"key": key, "task_id": task_id, "dag_id": dag_id, "run_id": run_id, "map_index": map_index}
    wanted = _keywords(backend.serialize_value)
    return backend.serialize_value(value, **{name: facts[name] for name in facts if wanted is None or name in wanted})


def from_backend(backend_path: str, value: Any) -> Any:
    """The value behind a stand-in. The path is imported, so it must come from the DAG and never from stored data."""
    backend = _backend(backend_path)
    # Both styles of `deserialize_value` take one argument. The style of `serialize_value` suggests which this is, and
    # what the method does with its argument settles it.
    if _keywords(backend.serialize_value) == set():
        try:
            return backend.deserialize_value(value)
        except AttributeError as error:
            if error.name != "value" or error.obj is not value:
                raise
        return backend.deserialize_value(_Record(value))
    record = _Record(value)
    try:
        result = backend.deserialize_value(record)
        if record.opened:
            return result
    except Exception:
        if record.opened:
            raise
    return backend.deserialize_value(value)


def _backend(path: str) -> type[BaseXCom]:
    backend = import_string(path)
    if not (isinstance(backend, type) and issubclass(backend, BaseXCom)):
        raise TypeError(f"xcom_backend {path!r} is not a subclass of BaseXCom")
    return backend


def _keywords(serialize: Callable[..., Any]) -> set[str] | None:
    """The parameters after the value, or None if it takes any."""
    from inspect import signature

    _, *rest = signature(serialize).parameters.values()
    return None if any(each.kind is each.VAR_KEYWORD for each in rest) else {each.name for each in rest}
