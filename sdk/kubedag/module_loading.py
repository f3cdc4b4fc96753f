"""Dotted paths to and from the things that they name."""

from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import Any


def import_string(dotted_path: str) -> Any:
    module, _, name = dotted_path.rpartition(".")
    if not module:
        raise ImportError(f"{dotted_path!r} is not of the form module.name")
    imported = import_module(module)
    try:
        return getattr(imported, name)
    except AttributeError:
        raise ImportError(f"The module {module!r} has no {name!r}") from None


def qualname(thing: object) -> str:
    """The dotted path of a function or class, or of any other object's class."""
    named: Any = thing if callable(thing) and hasattr(thing, "__qualname__") else type(thing)
    return f"{named.__module__}.{named.__qualname__}"


def is_valid_dotpath(path: object) -> bool:
    return isinstance(path, str) and all(part.isidentifier() for part in path.split("."))


def iter_namespace(package: ModuleType) -> Iterator[Any]:
    from pkgutil import iter_modules

    return iter_modules(package.__path__, f"{package.__name__}.")
