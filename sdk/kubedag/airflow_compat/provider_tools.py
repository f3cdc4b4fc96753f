"""The parts of Airflow's own plumbing that provider packages import."""

import functools
import hashlib
import inspect
import re
import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager
from importlib import import_module
from types import ModuleType
from typing import Any, NoReturn

from kubedag.exceptions import AirflowTaskTimeout
from kubedag.module_loading import import_string

md5 = functools.partial(hashlib.md5, usedforsecurity=False)


def convert_camel_to_snake(camel_str: str) -> str:
    return re.sub("(?<!^)([A-Z]+)", r"_\1", camel_str).lower()


def is_async_callable(func: Any) -> bool:
    while isinstance(func, functools.partial):
        func = func.func
    return inspect.iscoroutinefunction(inspect.unwrap(func))


def get_unique_task_id(task_id: str, dag: object = None, task_group: object = None) -> str:
    """A decorator has made the id unique by the time that its operator's constructor sees it."""
    return task_id


def timeout(seconds: float = 1, error_message: str = "Timeout") -> AbstractContextManager[None]:
    from kubedag.execution.surroundings import after_seconds

    def expire() -> NoReturn:
        raise AirflowTaskTimeout(error_message)

    return after_seconds(seconds, expire)


def add_deprecated_classes(module_imports: Mapping[str, Mapping[str, str]], package: str, **_: Any) -> None:
    """Keep a provider's former modules importable. Each maps its names, or `*`, to where they are now."""
    for module, targets in module_imports.items():
        name = package if module == package else f"{package}.{module}"
        vars(sys.modules.setdefault(name, ModuleType(name)))["__getattr__"] = functools.partial(_moved, name, targets)


def _moved(module: str, targets: Mapping[str, str], name: str) -> Any:
    if name in targets:
        return import_string(targets[name])
    if "*" in targets and not name.startswith("__"):
        return getattr(import_module(targets["*"]), name)
    raise AttributeError(f"module {module!r} has no attribute {name!r}")
