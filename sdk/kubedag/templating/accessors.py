"""`var` and `conn` in the context: Variables and Connections as attributes, looked up when they are named."""

from collections.abc import Callable
from typing import Any

from kubedag.connections import Connection
from kubedag.definitions.arguments import NOTSET
from kubedag.exceptions import AirflowNotFoundException
from kubedag.variables import Variable


class Accessor:
    def __init__(self, find: Callable[[str], Any], absent: Any = NOTSET) -> None:
        self._find = find
        self._absent = absent
        """What `get` gives without a default."""

    def __getattr__(self, name: str) -> Any:
        # Rendering asks every argument for `template_fields`, and a function's arguments may include the context.
        if name.startswith("__") or name in ("_find", "_absent", "template_fields"):
            raise AttributeError(name)
        return self._find(name)

    def get(self, key: str, default: Any = NOTSET) -> Any:
        try:
            return self._find(key)
        except (KeyError, AirflowNotFoundException):
            if (fallback := self._absent if default is NOTSET else default) is NOTSET:
                raise
            return fallback


def variables() -> dict[str, Accessor]:
    return {"value": Accessor(Variable.get), "json": Accessor(lambda key: Variable.get(key, deserialize_json=True))}


def connections() -> Accessor:
    return Accessor(Connection.get, absent=None)
