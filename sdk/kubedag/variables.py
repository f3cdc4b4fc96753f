"""Variables: what tasks have written, over what the environment holds as `AIRFLOW_VAR_<KEY>`."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Protocol

from kubedag.exceptions import AirflowException, AirflowNotFoundException
from kubedag.masking import mask_secret, should_hide_value_for_key
from kubedag.setting_names import VARIABLE, from_environment, key_of, misfit, name_of

_REQUIRED: Any = object()


class Written(Protocol):
    """The Variables that tasks have set, by their names in the environment. None is one that a task deleted."""

    def variables(self, name: str | None) -> dict[str, str | None]:
        """That one if it was written, or all."""

    def write_variable(self, name: str, text: str | None, *, replace: bool) -> str | None:
        """Gives the value that holds now, once that is durable."""


class ThisProcess:
    """Outside a run, as when a file is checked, a write changes nothing that lasts."""

    def variables(self, name: str | None) -> dict[str, str | None]:
        return {}

    def write_variable(self, name: str, text: str | None, *, replace: bool) -> str | None:
        if text is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = text
        return text


# Not a context variable, which a task's own threads would lack.
_written: list[Written] = [ThisProcess()]


@contextmanager
def written_to(written: Written) -> Iterator[None]:
    _written.append(written)
    try:
        yield
    finally:
        _written.pop()


def current_environment() -> dict[str, str]:
    """The environment as it would be with what tasks have written."""
    return {name: text for name, text in {**os.environ, **_written[-1].variables(None)}.items() if text is not None}


def mask_variable(key: str, text: str) -> None:
    mask_secret(text, key)
    if should_hide_value_for_key(key):  # Then every text in its JSON is a secret.
        with suppress(ValueError, RecursionError):
            mask_secret(json.loads(text), key)


class VariableNotFound(AirflowNotFoundException, KeyError):
    """Also a `KeyError`, which is what DAGs written for Airflow 2 catch."""

    def __init__(self, key: str) -> None:
        super().__init__(key)
        self.key = key

    def __str__(self) -> str:
        return (
            f"The variable {self.key!r} is not defined: "
            f"set {name_of(VARIABLE, self.key)}, or use `kubedag variables set` (with --local for local runs)"
        )


class Variable:
    """A `description` is accepted, and not kept."""

    @classmethod
    def get(
        cls, key: str, default: Any = _REQUIRED, deserialize_json: bool = False, *, default_var: Any = _REQUIRED
    ) -> Any:
        """`default_var` is Airflow 2's name for `default`. A default is given back as it is, never parsed."""
        name = name_of(VARIABLE, key)
        text = _written[-1].variables(name).get(name, from_environment(VARIABLE, key))
        if text is not None:
            return _value(key, text, deserialize_json)
        fallback = default_var if default is _REQUIRED else default
        if fallback is _REQUIRED:
            raise VariableNotFound(key)
        return fallback

    @classmethod
    def keys(cls, prefix: str | None = None) -> list[str]:
        """In lower case, as the environment does not keep a key's own case."""
        keys = {key_of(VARIABLE, name) for name in current_environment() if name.startswith(VARIABLE)}
        return sorted(key for key in keys if key.startswith((prefix or "").lower()))

    @classmethod
    def setdefault(cls, key: str, default: Any, description: str | None = None, deserialize_json: bool = False) -> Any:
        """Of several tasks that do this at once, all get the value of the first."""
        with suppress(VariableNotFound):
            return cls.get(key, deserialize_json=deserialize_json)
        if default is None:
            raise ValueError(f"Variable.setdefault({key!r}) needs a default other than None")
        text = _text(default, deserialize_json)
        held = _write(key, text, replace=False)
        return default if held is None or held == text else _value(key, held, deserialize_json)

    @classmethod
    def set(cls, key: str, value: Any, description: str | None = None, serialize_json: bool = False) -> None:
        _write(key, _text(value, serialize_json))

    @classmethod
    def update(cls, key: str, value: Any, serialize_json: bool = False) -> None:
        """Like `set`, for one that must exist."""
        cls.get(key)
        cls.set(key, value, serialize_json=serialize_json)

    @classmethod
    def delete(cls, key: str) -> None:
        _write(key, None)


def _text(value: Any, as_json: bool) -> str:
    return json.dumps(value, indent=2) if as_json else str(value)


def _value(key: str, text: str, as_json: bool) -> Any:
    mask_variable(key, text)
    try:
        return json.loads(text) if as_json else text
    except json.JSONDecodeError as error:
        error.add_note(f"The variable {key!r} is not JSON.")
        raise


def _write(key: str, text: str | None, *, replace: bool = True) -> str | None:
    if problem := misfit(VARIABLE, key, text or ""):
        raise AirflowException(f"The variable {key!r} cannot be written: {problem}")
    mask_variable(key, text or "")
    return _written[-1].write_variable(name_of(VARIABLE, key), text, replace=replace)
