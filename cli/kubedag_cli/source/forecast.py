"""What the tasks of a file may miss when they run. Reading cannot tell for certain, so these are only warnings."""

import ast
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Final

from kubedag.compiler.reading import texts_in, tree_of
from kubedag.connections import Connection
from kubedag.layout import USUAL_HOMES, Layout
from kubedag.variables import Variable
from kubedag_cli.source.problems import Problem, classified

_TAG: Final = re.compile(r"\{[{%].*?[%}]\}", re.DOTALL)
_IN_TAG: Final = re.compile(r"(?<![\w.])(var\.value|var\.json|conn)\.(?!get\b)(\w+)")
_FIXED: Final = re.compile(rf"(?<![\w/])(?:{'|'.join(USUAL_HOMES)})/\w[\w./-]*")


def unset(call: ast.Call, module: ast.Module) -> Problem | None:
    """For a call that reads a setting, with no default."""
    match call:
        case ast.Call(ast.Attribute(ast.Name(owner), method), arguments, keywords):
            given = [*arguments, *(each.value for each in keywords if each.arg != "deserialize_json")]
            is_variable = (owner, method) == ("Variable", "get")
            if len(given) == 1 and (is_variable or (method == "get_connection" and owner.endswith("Hook"))):
                return _missing(_text(given[0], module), is_variable=is_variable)
    return None


def unset_settings(files: Iterable[Path]) -> list[str]:
    """Of those that the modules and templates name."""
    return sorted({problem.about for file in files for problem in _settings_in(file) if problem and problem.about})


def fixed_paths(files: Iterable[Path], layout: Layout) -> list[str]:
    """Warnings about paths that lead into the project only where Airflow's image holds it."""
    return [
        f"{file} names {path}, where tasks find nothing. Start the path at AIRFLOW_HOME, or use --code-in-image"
        for file in sorted(files)
        if _FIXED.search(file.read_text(errors="replace"))
        for path in sorted({each for text in _texts(file) for each in _FIXED.findall(text)} - _relocated_in(file))
        if layout.relocated(path) and not os.path.exists(path)  # noqa: PTH110 (Path's raises for a name that is too long.)
    ]


def _relocated_in(file: Path) -> set[str]:
    """The paths for templates and imports, which do lead into the project."""
    uses = re.compile(r"(?i)searchpath|sys\.path")
    nodes = (each for each in ast.walk(tree_of(file)) if isinstance(each, ast.keyword | ast.Assign | ast.Expr))
    heads = ((each, getattr(each, "arg", None) or ast.unparse(each).partition("/")[0]) for each in nodes)
    return {text for node, head in heads if uses.search(head) for text in texts_in(node)}


def _texts(file: Path) -> Iterable[str]:
    return texts_in(tree_of(file)) if file.suffix == ".py" else [file.read_text(errors="replace")]


def _settings_in(file: Path) -> Iterator[Problem | None]:
    for tag in (tag for text in _texts(file) for tag in _TAG.findall(text)):
        yield from (_missing(key, is_variable=kind != "conn") for kind, key in _IN_TAG.findall(tag))
    for node in ast.walk(tree := tree_of(file)) if file.suffix == ".py" else ():
        if isinstance(node, ast.Call):
            yield unset(node, tree)
        elif isinstance(node, ast.keyword) and (node.arg or "").endswith("conn_id"):
            yield _missing(_text(node.value, tree), is_variable=False)


def _text(node: ast.expr, module: ast.Module) -> str | None:
    """A string that is written there, or in a constant of the module."""
    if isinstance(node, ast.Name) and node.id.isupper():
        assigned = (each for each in module.body if isinstance(each, ast.Assign))
        values = [each.value for each in assigned if getattr(each.targets[0], "id", None) == node.id]
        node = values[0] if len(values) == 1 else node
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _missing(key: str | None, *, is_variable: bool) -> Problem | None:
    try:
        if key and "{" not in key:
            (Variable.get if is_variable else Connection.get)(key)
    except Exception as error:
        return classified(error)
    return None
