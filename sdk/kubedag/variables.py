"""Variables, which reach a process as `AIRFLOW_VAR_<KEY>` in its environment."""

import json
import os
from typing import Any, NoReturn

from kubedag.exceptions import AirflowException, AirflowNotFoundException
from kubedag.masking import mask_secret

_PREFIX = "AIRFLOW_VAR_"
_REQUIRED: Any = object()


class VariableNotFound(AirflowNotFoundException, KeyError):
    """Also a `KeyError`, which is what DAGs written for Airflow 2 catch."""

    def __init__(self, key: str) -> None:
        super().__init__(key)
        self.key = key

    def __str__(self) -> str:
        return f"The variable {self.key!r} is not defined: set {_PREFIX}{self.key.upper()}"


class Variable:
    @classmethod
    def get(
        cls, key: str, default: Any = _REQUIRED, deserialize_json: bool = False, *, default_var: Any = _REQUIRED
    ) -> Any:
        """`default_var` is Airflow 2's name for `default`. A default is given back as it is, never parsed."""
        text = os.environ.get(_PREFIX + key.upper())
        if text is None:
            fallback = default_var if default is _REQUIRED else default
            if fallback is _REQUIRED:
                raise VariableNotFound(key)
            return fallback
        mask_secret(text, key)
        if not deserialize_json:
            return text
        try:
            value = json.loads(text)
        except json.JSONDecodeError as error:
            error.add_note(f"The variable {key!r} is not JSON.")
            raise
        mask_secret(value, key)
        return value

    @classmethod
    def keys(cls, prefix: str | None = None) -> list[str]:
        """In lower case, as the environment does not keep a key's own case."""
        wanted = _PREFIX + (prefix or "").upper()
        return sorted(name.removeprefix(_PREFIX).lower() for name in os.environ if name.startswith(wanted))

    @classmethod
    def setdefault(cls, key: str, default: Any, description: str | None = None, deserialize_json: bool = False) -> Any:
        try:
            return cls.get(key, deserialize_json=deserialize_json)
        except VariableNotFound:
            _refuse("setdefault", key)

    @classmethod
    def set(cls, key: str, value: Any, description: str | None = None, serialize_json: bool = False) -> None:
        _refuse("set", key)

    @classmethod
    def update(cls, key: str, value: Any, serialize_json: bool = False) -> None:
        _refuse("update", key)

    @classmethod
    def delete(cls, key: str) -> None:
        _refuse("delete", key)


def _refuse(method: str, key: str) -> NoReturn:
    raise AirflowException(
        f"Variable.{method}({key!r}) is not supported: tasks only read variables, from {_PREFIX}{key.upper()}. "
        "To pass a value to another task, return it."
    )
