"""Params: a DAG's inputs, with defaults that a run's conf can replace and schemas that the values must fit."""

from __future__ import annotations

import copy
import json
from collections.abc import Iterator, Mapping, MutableMapping
from typing import TYPE_CHECKING, Any

from kubedag.definitions.arguments import NOTSET
from kubedag.definitions.nesting import contents
from kubedag.definitions.references import XComArg
from kubedag.exceptions import ParamValidationError

if TYPE_CHECKING:
    from kubedag.definitions.context import Context
    from kubedag.definitions.dag import DAG
    from kubedag.definitions.node import TaskNode


class Param:
    """A default, a description and JSON Schema keywords: `Param(1, type="integer", minimum=0)`."""

    def __init__(self, default: Any = NOTSET, description: str | None = None, **schema: Any) -> None:
        self.value = default
        self.description = description
        self.schema: dict[str, Any] = schema.get("schema", schema)
        self.check_json("A param's default and schema")

    def check_json(self, subject: str) -> None:
        try:
            json.dumps([None if self.value is NOTSET else self.value, self.schema], allow_nan=False)
        except (TypeError, ValueError) as error:
            raise ParamValidationError(f"{subject} must be JSON: {error}") from None

    @property
    def has_value(self) -> bool:
        return self.value is not NOTSET and self.value is not None

    def resolve(self, value: Any = NOTSET, suppress_exception: bool = False) -> Any:
        """The given value, or else the default, once it is known to fit."""
        chosen = self.value if value is NOTSET else value
        if (misfit := self.misfit(chosen)) is None:
            return chosen
        if suppress_exception:
            return None
        raise ParamValidationError(misfit)

    def misfit(self, value: Any) -> str | None:
        """Why the value will not do, if it will not."""
        if value is NOTSET:
            return "it has no default and was given no value"
        if not self.schema:
            return None
        import jsonschema

        try:
            jsonschema.validate(json.loads(json.dumps(value)), self.schema, format_checker=jsonschema.FormatChecker())
        except jsonschema.SchemaError as error:
            raise ParamValidationError(f"A param has a bad schema: {error.message}") from None
        except jsonschema.ValidationError as error:
            return error.message
        return None

    def __repr__(self) -> str:
        return f"Param({'' if self.value is NOTSET else repr(self.value)})"


class ParamsDict(MutableMapping[str, Any]):
    """Params by name. Reading one gives its default; `get_param` gives the `Param`."""

    def __init__(self, dict_obj: Mapping[str, Any] | None = None) -> None:
        self._params: dict[str, Param] = {}
        self.update(dict_obj or {})

    def get_param(self, key: str) -> Param:
        return self._params[key]

    def __getitem__(self, key: str) -> Any:
        value = self._params[key].value
        return None if value is NOTSET else value

    def __setitem__(self, key: str, value: Any) -> None:
        if isinstance(value, DagParam):
            value = value.param
        if isinstance(value, Param):
            self._params[key] = value
            return
        param = copy.copy(self._params.get(key) or Param())
        param.value = value
        # A task's own params never leave its process, and Airflow 2 code hands its templates any object through them.
        if param.schema or any(isinstance(each, XComArg) for each in contents(value)):
            param.check_json(f"The param {key!r}")
        self._params[key] = param

    def __delitem__(self, key: str) -> None:
        del self._params[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._params)

    def __len__(self) -> int:
        return len(self._params)

    def __repr__(self) -> str:
        return repr(self.dump())

    def update(self, other: Any = (), /, **more: Any) -> None:
        super().update(other._params if isinstance(other, ParamsDict) else other, **more)

    def dump(self) -> dict[str, Any]:
        return dict(self)

    def validate(self) -> dict[str, Any]:
        for name, param in self._params.items():
            if misfit := param.misfit(param.value):
                raise ParamValidationError(f"Param {name!r}: {misfit}")
        return self.dump()


class DagParam(XComArg):
    """A param's value in the run, as an argument of a task. Parameters of a `@dag` function are these."""

    def __init__(self, current_dag: DAG, name: str, default: Any = NOTSET) -> None:
        if default is not NOTSET:
            current_dag.params[name] = default
        self.dag = current_dag
        self.name = name

    @property
    def param(self) -> Param:
        return self.dag.params.get_param(self.name)

    @property
    def roots(self) -> list[TaskNode]:
        return []

    def resolve(self, context: Context) -> Any:
        conf = context["dag_run"].conf
        return copy.deepcopy(conf[self.name] if self.name in conf else self.dag.params[self.name])

    def __str__(self) -> str:
        return f"{{{{ params[{self.name!r}] }}}}"
