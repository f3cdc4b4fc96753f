"""`var` and `conn` in the context: Variables and Connections as attributes, looked up when they are named."""

from collections.abc import Callable
from typing import Any

from kubedag.connections import Connection
from kubedag.definitions.params import NOTSET
from kubedag.exceptions import AirflowNotFoundException
from kubedag.variables import Variable


class Accessor:
    def __init__(self, find: Callable[[str], Any]) -> None:
        self._find = find

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "_find":
            raise AttributeError(name)
        return self._find(name)

    def get(self, key: str, default: Any = NOTSET) -> Any:
        try:
            return self._find(key)
        except (KeyError, AirflowNotFoundException):
            if default is NOTSET:
                raise
            return default


def variables() -> dict[str, Accessor]:
    return {"value": Accessor(Variable.get), "json": Accessor(lambda key: Variable.get(key, deserialize_json=True))}


def connections() -> Accessor:
    return Accessor(Connection.get)
