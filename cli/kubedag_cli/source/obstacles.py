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
from typing import Final, NamedTuple

from kubedag.airflow_compat import absent
from kubedag.compiler.imports import files_of, imported_by, with_imports
from kubedag.compiler.reading import tree_of
from kubedag_cli.source.forecast import unset
from kubedag_cli.source.problems import Problem, classified, missing_package

_ELSEWHERE: Final = re.compile(r"(?i)virtualenv|external_?python|\.docker|\.kubernetes|\.pyspark")
"""Operators and decorators whose function runs in another Python."""
_NEVER_HERE: Final = re.compile(r"(?i)TYPE_CHECKING|__name__|version|airflow_v")
"""Conditions whose branches may be for other tools, or for other versions of Airflow."""
_NAMESPACES: Final = ("google", "azure")
_Function = ast.FunctionDef | ast.AsyncFunctionDef


class _Where(NamedTuple):
    in_task: bool = False
    guarded: bool = False
    """By an `if` or a `try`."""


def obstacles(file: Path, folders: list[Path], known: list[Problem], *, own_image: bool) -> list[Problem]:
    """With `own_image`, tasks may have packages that this machine lacks."""
    found = list(known)
    modules = with_imports([file], folders)
    used = _used(file, modules)
    defined = {name for module in modules for name in re.findall(r"def (\w+)", module.read_text(errors="replace"))}
    # Each module, with the line of the file that leads to it and how that is reached.
    pending: list[tuple[Path, int | None, _Where]] = [(file, None, _Where())]
    seen = {(file, False)}
    for module, entry, start in pending:
        tree = tree_of(module)
        skipped = _run_elsewhere(tree) if _ELSEWHERE.search(module.read_text(errors="replace")) else set()
        skipped.add("get_link")  # Only Airflow's web server calls it.
        imported: dict[str, str] = {}
        for node, where in _reached(tree, skipped, None if module == file else used, start):
            line, (late, guarded) = entry or node.lineno, where
            problems: Iterator[Problem | None] = iter(())
            if isinstance(node, ast.Call):
                # A guard may make a package or a setting optional, but what needs the database never works.
                is_needed = known and not late and not guarded
                problems = chain(_needs_database(node, imported, defined), [unset(node, tree)] if is_needed else ())
            else:
                imported |= _airflow_names(node)
                for each in imported_by(node, module, folders):
                    if seen.isdisjoint({(each, False), (each, guarded)}):
                        seen.add((each, guarded))
                        pending.append((each, line, where))
                if (known or late) and not guarded:
                    problems = _unimportable(node, folders)
            for problem in filter(None, problems):
                is_news = all(problem.about != each.about for each in found)
                if is_news and not (own_image and late and problem.kind == "missing-package"):
                    problem.line = line
                    problem.message = f"{module}:{node.lineno}: " * (module != file) + problem.message
                    found.append(problem)
    return found


def _used(file: Path, modules: set[Path]) -> set[str | None]:
    """The names that the file mentions, those that their definitions in its modules mention, and so on."""
    definitions: dict[str | None, list[ast.AST]] = {}
    pending: list[ast.AST] = []
    for module in modules:
        for node in tree_of(module).body:
            is_definition = module != file and isinstance(node, _Function | ast.ClassDef)
            (definitions.setdefault(vars(node)["name"], []) if is_definition else pending).append(node)
    used: set[str | None] = set()
    for each in pending:
        used |= (names := _names_in(each))
        pending += (definition for name in names for definition in definitions.pop(name, ()))
    return used


def _names_in(code: ast.AST) -> set[str | None]:
    return {
        node.name if isinstance(node, ast.alias) and node.asname else vars(node).get("id") or vars(node).get("attr")
        for node in ast.walk(code)
    }


def _reached(
    parent: ast.AST, skipped: set[str], used: set[str | None] | None, where: _Where
) -> Iterator[tuple[ast.Import | ast.ImportFrom | ast.Call, _Where]]:
    """Imports and calls. Of a module's definitions, only those that are `used` count."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.Import | ast.ImportFrom | ast.Call):
            yield node, where
        match node:
            case ast.If(test) if _NEVER_HERE.search(ast.unparse(test)):
                continue
            case ast.If() | ast.IfExp() | ast.Try(handlers=[_, *_]):
                yield from _reached(node, skipped, used, where._replace(guarded=True))
            case ast.With(items) if any("suppress" in ast.unparse(item) for item in items):
                yield from _reached(node, skipped, used, where._replace(guarded=True))
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                if name not in skipped and (used is None or name in used):
                    late = where._replace(in_task=True)
                    # A decorator is a call too.
                    yield from ((ast.copy_location(ast.Call(each, [], []), each), late) for each in node.decorator_list)
                    yield from _reached(node, skipped, None, late if _waits_for_a_task(node) else where)
            case ast.Lambda():
                yield from _reached(node, skipped, used, where._replace(in_task=True))
            case _:
                yield from _reached(node, skipped, used, where)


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


def _needs_database(call: ast.Call, imported: dict[str, str], own: set[str]) -> Iterator[Problem]:
    """Such names import without complaint, and fail only when a task uses them."""
    for node in (call.func, *call.args):
        parts: list[str] = []
        while isinstance(node, ast.Attribute):
            parts, node = [node.attr, *parts], node.value
        dotted = ""
        if parts and parts[-1] in absent.DAG_QUERIES and parts[-1] not in own:
            dotted = f"airflow.DAG.{parts[-1]}"
        elif isinstance(node, ast.Name) and node.id in imported:
            dotted = ".".join([imported[node.id], *parts])
        if dotted and absent.needs_database(dotted):
            yield Problem(absent.explain(dotted), kind="unsupported", about=absent.explain(dotted))
