"""What a file lacks beyond its first error, and inside its tasks, as far as reading it can tell."""

import ast
import importlib
import importlib.util
import os
import re
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Final

from kubedag.airflow_compat import absent
from kubedag.compiler.sources import files_of, imported_by, tree_of
from kubedag_cli.source.problems import Problem, classified, missing_package

_ELSEWHERE: Final = re.compile(r"(?i)virtualenv|external_?python|\.docker|\.kubernetes|\.pyspark")
"""Operators and decorators whose function runs in another Python."""
_NAMESPACES: Final = ("google", "azure")
_Function = ast.FunctionDef | ast.AsyncFunctionDef


def obstacles(file: Path, folders: list[Path], known: list[Problem], *, own_image: bool) -> list[Problem]:
    """With `own_image`, tasks may have packages that this machine lacks."""
    found = list(known)
    named = {getattr(node, "id", None) or getattr(node, "attr", None) for node in ast.walk(tree_of(file))}
    # Each module, with the line of the file that leads to it and whether that waits for a task.
    pending: list[tuple[Path, int | None, bool]] = [(file, None, False)]
    seen = {file}
    for module, entry, is_late in pending:
        tree = tree_of(module)
        skipped = _run_elsewhere(tree) if _ELSEWHERE.search(module.read_text(errors="replace")) else set()
        imported: dict[str, str] = {}
        for node, in_function in _reached(tree, skipped, None if module == file else named, False):
            line, late = entry or node.lineno, is_late or in_function
            problems: Iterator[Problem | None]
            if isinstance(node, ast.Call):
                problems = chain(_needs_database(node, imported), _unset(node) if known and not late else ())
            else:
                imported |= _airflow_names(node)
                own = [each for each in imported_by(node, module, folders) if each not in seen]
                seen.update(own)
                pending += ((each, line, late) for each in own)
                problems = _unimportable(node, folders) if known or late else iter(())
            for problem in filter(None, problems):
                is_news = all(problem.about != each.about for each in found)
                if is_news and not (own_image and late and problem.kind == "missing-package"):
                    problem.line = line
                    problem.message = f"{module}:{node.lineno}: " * (module != file) + problem.message
                    found.append(problem)
    return found


def _reached(
    parent: ast.AST, skipped: set[str], used: set[str | None] | None, in_function: bool
) -> Iterator[tuple[ast.Import | ast.ImportFrom | ast.Call, bool]]:
    """Imports and calls that no `try` or `if` guards. Of a module's definitions, only those that are `used` count."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.Import | ast.ImportFrom | ast.Call):
            yield node, in_function
        match node:
            case ast.If() | ast.IfExp() | ast.Try(handlers=[_, *_]):
                continue
            case ast.With(items) if any("suppress" in ast.unparse(item) for item in items):
                continue
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                if name not in skipped and (used is None or name in used):
                    # A decorator is a call too.
                    yield from ((ast.copy_location(ast.Call(each, [], []), each), True) for each in node.decorator_list)
                    yield from _reached(node, skipped, None, in_function or _waits_for_a_task(node))
            case _:
                yield from _reached(node, skipped, used, in_function or isinstance(node, ast.Lambda))


def _waits_for_a_task(node: _Function | ast.ClassDef) -> bool:
    builds = any(re.match(r"(\w+\.)*(dag|task_group)\b", ast.unparse(each)) for each in node.decorator_list)
    return isinstance(node, _Function) and not builds


def _run_elsewhere(tree: ast.Module) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, _Function) and any(_ELSEWHERE.search(ast.unparse(each)) for each in node.decorator_list):
            names.add(node.name)
        elif isinstance(node, ast.Call):
            given = [each.value for each in node.keywords if each.arg == "python_callable"]
            if given and _ELSEWHERE.search(ast.unparse(node.func)):
                names.add(ast.unparse(given[0]).rpartition(".")[2])
    return names


def _unimportable(node: ast.Import | ast.ImportFrom, folders: list[Path]) -> Iterator[Problem | None]:
    for alias in node.names if not getattr(node, "level", 0) else ():
        module = (node.module or "") if isinstance(node, ast.ImportFrom) else alias.name
        dotted = f"{module}.{alias.name}" if isinstance(node, ast.ImportFrom) else module
        top = module.partition(".")[0]
        if top == "airflow":
            yield _tried(module, [alias.name] if dotted != module else [])
        elif top in sys.stdlib_module_names or any(files_of(dotted, folders)):
            continue
        elif not any(os.path.isdir(folder / top) for folder in folders):  # noqa: PTH112 (Path's may raise.)
            wanted = ".".join(dotted.split(".")[:3]) if top in _NAMESPACES else top
            if not _is_installed(wanted):
                yield missing_package(wanted)


def _is_installed(module: str) -> bool:
    try:
        return module in sys.modules or importlib.util.find_spec(module) is not None
    except ModuleNotFoundError as error:
        # If the last part is no module but a name in one, that one is there.
        return "is not a package" in str(error) or "__path__" in str(error)


def _tried(module: str, names: list[str]) -> Problem | None:
    try:
        importlib.__import__(module, fromlist=names)
        for name in set(names) - {"*"}:
            getattr(sys.modules[module], name)
    except Exception as error:
        return classified(error)
    return None


def _airflow_names(node: ast.Import | ast.ImportFrom) -> dict[str, str]:
    """What each name that it binds stands for."""
    if isinstance(node, ast.ImportFrom):
        names = {each.asname or each.name: f"{node.module}.{each.name}" for each in node.names}
    else:
        names = {each.asname or "airflow": each.name if each.asname else each.name.split(".")[0] for each in node.names}
    return {name: dotted for name, dotted in names.items() if dotted.partition(".")[0] == "airflow"}


def _needs_database(call: ast.Call, imported: dict[str, str]) -> Iterator[Problem]:
    """Such names import without complaint, and fail only when a task uses them."""
    for node in (call.func, *call.args):
        parts: list[str] = []
        while isinstance(node, ast.Attribute):
            parts, node = [node.attr, *parts], node.value
        if isinstance(node, ast.Name) and node.id in imported:
            dotted = ".".join([imported[node.id], *parts])
            if absent.needs_database(dotted):
                yield Problem(absent.explain(dotted), kind="unsupported", about=absent.explain(dotted))


def _unset(call: ast.Call) -> Iterator[Problem | None]:
    from kubedag.connections import Connection
    from kubedag.variables import Variable

    match call:
        case ast.Call(ast.Attribute(ast.Name(owner), method), [ast.Constant(str(key))], keywords):
            try:
                if (owner, method) == ("Variable", "get") and all(each.arg == "deserialize_json" for each in keywords):
                    Variable.get(key)
                elif method == "get_connection" and owner.endswith("Hook"):
                    Connection.get(key)
            except Exception as error:
                yield classified(error)
