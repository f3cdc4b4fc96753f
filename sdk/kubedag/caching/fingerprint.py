"""A digest of a value's content that is the same in every process, and differs if the value could act differently."""

import copyreg
import dis
import functools
import hashlib
import importlib.util
import json
import logging
import os
import sys
from collections.abc import Collection, Iterable, Iterator
from enum import Enum
from types import (
    CellType,
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

from kubedag.caching.code import file_digest, is_library
from kubedag.decorators.function import Task
from kubedag.definitions.context import Context
from kubedag.definitions.dag import DAG
from kubedag.definitions.dependencies import Linkable
from kubedag.execution.dag_run import InstanceList, InstanceRecord
from kubedag.xcom import LazySequence
from kubedag.xcom.tree import is_plain

_SCALARS = frozenset({type(None), bool, float, complex, type(Ellipsis)})
_LIVE = (Context, DAG, InstanceList, InstanceRecord, Linkable)
"""Each is a way to things that no digest of it would cover."""
# Since Python 3.14, annotations are a function that closes over the whole class.
_CLASS_MACHINERY = frozenset({"_abc_impl", "__annotate_func__"})
_REFLECTIVE = frozenset({"globals", "vars", "getattr", "eval", "exec", "__dict__"})


class Uncacheable(Exception):
    """Says why. It names types and places, never values, which may be secret."""


def fingerprint(value: object) -> str:
    return _Walk().digest(value).hex()


class _Walk:
    def __init__(self, outer: "_Walk | None" = None) -> None:
        self._open: dict[int, int] = outer._open if outer else {}
        self._definitions: dict[int, tuple[int, object]] = dict(outer._definitions) if outer else {}

    def digest(self, value: Any) -> bytes:
        kind = type(value)
        if kind is str:
            return _hash("str", [value.encode(errors="surrogatepass")])
        if kind in (bytes, bytearray):
            return _hash(kind.__name__, [value])
        if kind is int or kind in _SCALARS:
            return _hash(kind.__name__, [(hex(value) if kind is int else repr(value)).encode()])
        if kind in (list, dict) and len(value) > 32 and is_plain(value):
            return _hash("json", [json.dumps(value).encode()])
        if id(value) in self._open:
            return _hash("cycle", [b"%d" % self._open[id(value)]])
        if isinstance(value, FunctionType | type):
            # Met again, a definition is only counted, or functions that call each other would take exponential time.
            if id(value) in self._definitions:
                return _hash("again", [b"%d" % self._definitions[id(value)][0]])
            self._definitions[id(value)] = (len(self._definitions), value)
        self._open[id(value)] = len(self._open)
        try:
            if kind in (set, frozenset):
                return _hash(kind.__name__, sorted(_Walk(self).digest(item) for item in value))
            return _hash(kind.__qualname__, map(self.digest, _parts(value)))
        finally:
            del self._open[id(value)]


def _hash(tag: str, parts: Iterable[bytes | bytearray]) -> bytes:
    digest = hashlib.sha256(tag.encode() + b"\0")
    for part in parts:
        digest.update(part)
    return digest.digest()


def _parts(value: Any) -> Iterable[Any]:
    """The values that together decide how this one behaves."""
    if type(value) in (list, tuple) or isinstance(value, LazySequence):
        return value  # type: ignore[no-any-return]
    if type(value) in (dict, MappingProxyType):
        return (each for pair in value.items() for each in pair)
    if isinstance(value, _LIVE):
        raise Uncacheable(f"it holds a {type(value).__name__}, through which anything could be read")
    if value is os.environ:
        return ()  # The key covers the environment.
    match value:
        case FunctionType():
            return _of_function(value)
        case type():
            return _of_class(value)
        case ModuleType():
            return _of_module(value, None)
        case CodeType():
            names = (value.co_names, value.co_varnames, value.co_freevars)
            return value.co_code, value.co_consts, value.co_exceptiontable, names
        case CellType():
            return _contents(value)
        case MethodType():
            return value.__func__, value.__self__
        case Task():
            return (value.function,)
        case staticmethod() | classmethod() | functools._lru_cache_wrapper():
            return (value.__wrapped__,)
        case property():
            return value.fget, value.fset
        case functools.cached_property():
            return (value.func,)
        case Enum():
            return type(value), value.name, value.value
        case logging.Logger() | GetSetDescriptorType() | MemberDescriptorType():
            return ()
    return _of_object(value)


def _contents(cell: CellType) -> tuple[Any, ...]:
    try:
        return (cell.cell_contents,)
    except ValueError:
        return ()


def _of_function(function: FunctionType) -> Iterator[Any]:
    home = function.__globals__
    is_installed = is_library(home.get("__name__", ""), home.get("__file__", "<task>"))
    if is_installed and _is_importable(function, home.get("__name__", "")):
        yield from _named(home["__name__"], function.__qualname__)
        return
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__, function.__closure__, vars(function))
    if is_installed:
        return
    # What the file computed when it was imported, such as the time, can differ though its text does not.
    codes = list(_nested(function.__code__))
    names = {name for code in codes for name in code.co_names}
    steps = [step for code in codes for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    used = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    if reflective := used & {"globals", "eval", "exec"}:
        raise Uncacheable(f"{function.__qualname__} uses {min(reflective)}(), so what it reads cannot be known")
    values = {name: home[name] for name in used & home.keys() - {"__file__"}}
    for name, value in (*sorted(values.items()), *_imported(steps, home.get("__package__"))):
        yield name
        yield (
            list(_of_module(value, None if names & _REFLECTIVE else names)) if isinstance(value, ModuleType) else value
        )


def _imported(steps: list[dis.Instruction], package: str | None) -> Iterator[tuple[str, ModuleType]]:
    """The user's modules that a function imports itself, if they have been loaded and so have computed their values."""
    for level, step in zip(steps, steps[2:], strict=False):
        if step.opname == "IMPORT_NAME" and (package or not level.argval):
            name = importlib.util.resolve_name("." * level.argval + step.argval, package)
            if (module := sys.modules.get(name)) and not _is_installed(module):
                yield name, module


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _of_module(module: ModuleType, wanted: Collection[str] | None) -> Iterator[Any]:
    """Of the user's own module, the attributes that a function names, or else all of them."""
    if _is_installed(module):
        yield from _named(module.__name__, "")
        return
    for name, value in sorted(vars(module).items()):
        if not name.startswith("__") and (wanted is None or name in wanted):
            yield from (name, value)


def _of_class(kind: type) -> Iterator[Any]:
    module = sys.modules.get(kind.__module__)
    if module and _is_installed(module) and "<locals>" not in kind.__qualname__:
        yield from _named(kind.__module__, kind.__qualname__)
        return
    yield from (kind.__qualname__, kind.__bases__)
    for name, value in vars(kind).items():
        is_machinery = name in _CLASS_MACHINERY or (name.startswith("__") and not isinstance(value, FunctionType))
        if not is_machinery or name == "__pydantic_fields__":
            yield from (name, value)


def _of_object(value: Any) -> Iterable[Any]:
    """The parts from which `copy` would rebuild it. A file, a lock or a connection has none."""
    kind = type(value)
    try:
        reduced = copyreg.dispatch_table[kind](value) if kind in copyreg.dispatch_table else value.__reduce_ex__(4)
    except Exception:
        raise Uncacheable(f"it holds a {kind.__qualname__}, which has no content to compare") from None
    if isinstance(reduced, str):
        return kind, getattr(value, "__module__", None), reduced
    return (list(part) if isinstance(part, Iterator) else part for part in reduced)


def _is_installed(module: ModuleType) -> bool:
    if "__file__" not in vars(module):
        return module.__name__.partition(".")[0] in sys.stdlib_module_names
    places = [module.__file__] if module.__file__ else list(getattr(module, "__path__", ()))
    return all(is_library(module.__name__, place) for place in places)


def _is_importable(function: FunctionType, module: str) -> bool:
    found: object = sys.modules.get(module)
    for name in function.__qualname__.split("."):
        found = getattr(found, name, None)
    return getattr(found, "__func__", found) is function


def _named(module: str, name: str) -> tuple[str, str, str | None]:
    """With its file's digest, since a file can be copied among the installed packages without being listed there."""
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return module, name, file_digest(file) if file.endswith(".py") else None
