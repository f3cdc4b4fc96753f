"""Which files of a folder may define DAGs."""

import ast
import functools
import os
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Final, Literal

from kubedag.compiler.reading import tree_of
from kubedag.layout import HOME_FOLDERS, Layout
from kubedag_cli.source.dag_file import SUFFIXES, YAML
from kubedag_cli.source.ignoring import is_airflow_ignored, is_git_ignored
from kubedag_cli.source.layouts import absolute, settings_for
from kubedag_cli.terminal import note
from kubedag_controller.resources.base import GROUP

_LITTER: Final = ("__pycache__", "node_modules", "__MACOSX")
_TESTS: Final = frozenset({"test", "tests"})
# Any version, so that a mistyped one is reported, and its DAG is not taken to be gone.
_RESOURCE: Final = re.compile(rf"""apiVersion["']?\s*:\s*["']?{re.escape(GROUP)}|{re.escape(GROUP)}/v\d""".encode())


def walk(folder: Path, skip: Callable[[Path], bool], above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Files and broken links in order, through links, but for hidden ones, caches and virtual environments."""
    if (real := folder.resolve()) in above or not os.access(folder, os.R_OK | os.X_OK):
        return
    for path in sorted(folder.iterdir(), key=lambda path: (path.is_dir(), path.name)):
        if path.name[0] == "." or path.name in _LITTER or os.path.lexists(path / "pyvenv.cfg") or skip(path):
            continue
        if path.is_dir():
            yield from walk(path, skip, above | {real})
        elif path.is_file() or not path.exists():
            yield path


def candidates(given: Path) -> list[Path]:
    """As in Airflow, a project's Python DAGs are those in its DAGs folder, and its tests and plugins are not run."""
    folder = start = absolute(given)
    settings = settings_for(folder)
    named = settings and settings.dags
    if named and named.is_relative_to(folder):
        folder = named
    top = named if named and folder.is_relative_to(named) else Layout.around(folder / "_").dags or folder

    @functools.cache
    def place(path: Path) -> Literal["dags", "beside", "loose"]:
        """In a project's DAGs folder, elsewhere in a project, or in none."""
        if path == folder:
            return "dags" if named or Layout.around(folder / "_").dags else "loose"
        if (above := place(path.parent)) == "loose" and (path.parent / "dags").is_dir():
            return "dags" if path.name == "dags" else "beside"
        return above

    def is_under(file: Path, names: Collection[str]) -> bool:
        return any(each.name in names and place(each) != "dags" for each in file.parents if folder in each.parents)

    def skip(path: Path) -> bool:
        if place(path) == "beside":
            return is_git_ignored(path, folder)
        if not (ignored := is_airflow_ignored(path, top)) and path.is_dir() and not os.access(path, os.R_OK | os.X_OK):
            closed.append(path)
        return ignored

    closed: list[Path] = []
    files = list(filter(may_hold_dags, walk(folder, skip)))
    has_projects = any(place(file) == "dags" and not is_under(file, _TESTS) for file in files)
    # A folder that cannot be read is reported like a file, or its DAGs would be taken to be gone.
    files += (each for each in closed if place(each) == "dags" or not has_projects)
    found = []
    for file in files:
        shown = given / file.relative_to(start)
        if file.suffix.lower() == ".py" and (has_projects or place(file) == "beside"):
            # The rest of a repository has scripts and services, and to load one is to run it.
            if is_under(file, _TESTS) or (place(file) == "beside" and is_under(file, HOME_FOLDERS)):
                continue
            if place(file) == "beside" or (place(file) == "loose" and not builds_dag(file)):
                if builds_dag(file) or (place(file) == "loose" and is_dag_file(file)):
                    note(f"warning: {shown} is left out, since it is outside the project's dags folder")
                continue
        if not is_git_ignored(file, top.parent if top.name == "dags" else top):
            found.append(shown)
        elif is_dag_file(file):
            note(f"warning: {shown} is left out, since Git ignores it")
    return found


def may_hold_dags(file: Path) -> bool:
    if (suffix := file.suffix.lower()) not in SUFFIXES:
        return False
    try:
        # Without its zeros, UTF-16 is recognised too, and then refused by name rather than passed over.
        data = file.read_bytes().replace(b"\0", b"")
    except OSError:
        return True
    if suffix in YAML:
        return bool(_RESOURCE.search(data))
    return bool(re.search(rb"(?i)\b(airflow|kubedag)\b", data) and re.search(rb"(?i)dag|asset", data))


def is_dag_file(file: Path) -> bool:
    """Whether it is there to be loaded rather than imported, as far as reading it can tell."""
    if not may_hold_dags(file):
        return False
    if file.suffix.lower() in YAML or not file.is_file() or not tree_of(file).body:
        return True
    return file.name != "__init__.py" and any("getLogger" not in name for name in _called_at_top(file))


def builds_dag(file: Path) -> bool:
    """Whether its own text shows that loading it makes a DAG."""
    if not os.access(file, os.R_OK):
        return False
    functions = (each for each in tree_of(file).body if isinstance(each, ast.FunctionDef))
    names = (*_called_at_top(file), *(ast.unparse(each) for function in functions for each in function.decorator_list))
    return any(re.match(r"(\w+\.)*(DAG|dag|asset)(\(|$)", name) for name in names)


def _called_at_top(file: Path) -> Iterator[str]:
    definitions = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    nodes = (node for each in tree_of(file).body if not isinstance(each, definitions) for node in ast.walk(each))
    return (ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call))
