"""Which files of a folder may define DAGs."""

import ast
import functools
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Final

from kubedag.compiler.sources import tree_of
from kubedag.layout import Layout
from kubedag_cli.source.ignoring import is_airflow_ignored, is_git_ignored
from kubedag_cli.source.layouts import absolute, settings_for
from kubedag_cli.terminal import note
from kubedag_controller.resources.base import API_VERSION

YAML: Final = (".yaml", ".yml", ".json")
_LITTER: Final = ("__pycache__", "node_modules", "__MACOSX")


def walk(folder: Path, skip: Callable[[Path], bool], above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Files in order, through links, but for hidden ones, caches and virtual environments."""
    if (real := folder.resolve()) in above or not os.access(folder, os.R_OK | os.X_OK):
        return
    for path in sorted(folder.iterdir(), key=lambda path: (path.is_dir(), path.name)):
        if path.name[0] == "." or path.name in _LITTER or os.path.lexists(path / "pyvenv.cfg") or skip(path):
            continue
        if path.is_dir():
            yield from walk(path, skip, above | {real})
        elif path.is_file():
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
    def is_beside_dags(inner: Path) -> bool:
        """Whether what lies directly in this folder is in a project, and outside its DAGs folder."""
        if named or Layout.around(inner / "_").dags:
            return False
        return (inner / "dags").is_dir() or (inner != folder and is_beside_dags(inner.parent))

    def skip(path: Path) -> bool:
        if path.name != "dags" and is_beside_dags(path.parent):
            return path.suffix.lower() == ".py" or is_git_ignored(path, folder)
        return is_airflow_ignored(path, top)

    found = []
    for file in filter(may_hold_dags, walk(folder, skip)):
        shown = given / file.relative_to(start)
        if not is_git_ignored(file, top.parent if top.name == "dags" else top):
            found.append(shown)
        elif is_dag_file(file):
            note(f"warning: {shown} is left out, since Git ignores it")
    return found


def may_hold_dags(file: Path) -> bool:
    if (suffix := file.suffix.lower()) not in (".py", *YAML):
        return False
    try:
        # Without its zeros, UTF-16 is recognised too, and then refused by name rather than passed over.
        data = file.read_bytes().replace(b"\0", b"")
    except OSError:
        return True
    if suffix in YAML:
        return API_VERSION.encode() in data
    return bool(re.search(rb"(?i)\b(airflow|kubedag)\b", data) and re.search(rb"(?i)dag|asset", data))


def is_dag_file(file: Path) -> bool:
    """Whether it is there to be loaded rather than imported, as far as reading it can tell."""
    if not may_hold_dags(file):
        return False
    if file.suffix.lower() in YAML or not (body := tree_of(file).body):
        return True
    definitions = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    calls = (node for each in body if not isinstance(each, definitions) for node in ast.walk(each))
    return file.name != "__init__.py" and any(
        isinstance(node, ast.Call) and "getLogger" not in ast.unparse(node.func) for node in calls
    )
