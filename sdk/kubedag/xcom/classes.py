"""Which classes stored data may name. Importing a module runs it, so data cannot choose just any module."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.machinery import PathFinder

from kubedag.xcom.errors import Unreadable

_ALLOWED = "AIRFLOW__CORE__ALLOWED_DESERIALIZATION_CLASSES"
_folders: set[str] = set()


def trust_folder(path: str | os.PathLike[str]) -> None:
    """Let decoding import the modules under `path` to find a class. They must be reachable through `sys.path`."""
    _folders.add(os.path.realpath(path).rstrip(os.sep) + os.sep)


def class_name(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


def find_class(name: str, kind: str, is_of_kind: Callable[[type], bool]) -> type:
    """The class that `class_name` gave `name` for, provided that it is what the data says it is."""
    module, _, qualname = name.partition(":")
    dotted = f"{module}.{qualname}"
    if module not in sys.modules:
        if not (_is_allowed(dotted) or _is_in_trusted_folder(module)):
            raise Unreadable(
                f"An XCom needs the class {dotted}, whose module is neither imported nor in the DAG's folder. "
                f"Import {module} in the DAG file, or list the class in {_ALLOWED}."
            )
        import_module(module)
    found: object = sys.modules[module]
    for part in qualname.split("."):
        # Not getattr: a module's `__getattr__` may import anything.
        found = getattr(found, "__dict__", {}).get(part)
    if not isinstance(found, type):
        # A class defined in a `@dag` function has no path from its module, but it exists once the file has run.
        found = next((cls for cls in _living_classes() if cls.__qualname__ == qualname and _home(cls) == module), None)
    if not isinstance(found, type):
        raise Unreadable(f"An XCom needs the class {dotted}, which does not exist here. Define it outside any task.")
    if not is_of_kind(found):
        raise Unreadable(f"An XCom says that {dotted} is {kind}, but it is not.")
    return found


def _home(cls: type) -> object:
    return vars(cls).get("__module__")


def _living_classes() -> Iterator[type]:
    """Every class in the process, the later of two siblings first."""
    pending: list[type] = [object]
    seen: set[int] = set()
    while pending:
        cls = pending.pop()
        if id(cls) not in seen:
            seen.add(id(cls))
            pending += type.__subclasses__(cls)
            yield cls


def _is_allowed(dotted: str) -> bool:
    from fnmatch import fnmatchcase

    globs = re.split(r"[\s,]+", os.environ.get(_ALLOWED, ""))
    patterns = os.environ.get(f"{_ALLOWED}_REGEXP", "").split()
    return any(fnmatchcase(dotted, glob) for glob in globs) or any(re.fullmatch(each, dotted) for each in patterns)


def _is_in_trusted_folder(module: str) -> bool:
    """Whether every file that importing `module` would run is trusted. Finding that out runs none of them."""
    parts = module.split(".")
    search = sys.path
    for depth, part in enumerate(parts, 1):
        if package := sys.modules.get(".".join(parts[:depth])):
            search = list(vars(package).get("__path__", ()))
            continue
        spec = PathFinder.find_spec(part, search)
        if spec is None or (spec.origin and not _is_trusted(spec.origin)):
            return False
        # For a package without `__init__.py`, the spec's own list would follow sys.path rather than `search`.
        search = [f"{folder or '.'}{os.sep}{part}" for folder in search]
        if spec.origin:
            search = list(spec.submodule_search_locations or ())
    return True


def _is_trusted(file: str) -> bool:
    # A virtual environment often sits in the project's folder, and its packages are not the project's code.
    real = os.path.realpath(file)
    return any(real.startswith(top) and "site-packages" not in real[len(top) :] for top in _folders)
