"""The files and folders that the paths written in a module or a script lead to."""

import ast
import functools
import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from kubedag.compiler.reading import KEPT, SHELL_ENDINGS, texts_in, tree_of
from kubedag.layout import Layout

_FINDS_FILES = re.compile(
    rb"__file__|__path__|AIRFLOW_HOME|(?i:dags_folder|plugins_folder)|\.(folder|fileloc)\b|get_template"
    rb"|import_module|import_string|__import__|pkgutil|importlib"
)
_JOINS = ("join", "joinpath", "Path", "PurePath", "with_name", "glob", "rglob", "listdir", "open")
_PATH_LIKE = re.compile(r"[^\0\n]{1,250}")
_PATH_IN_COMMAND = re.compile(r"(?<![^\s\"'=(;&|<>])[\w./-]{0,200}\w/[\w./-]{0,200}(?![^\s\"');&|<>])")


@functools.lru_cache(maxsize=KEPT)
def finds_files(source: bytes) -> bool:
    return bool(_FINDS_FILES.search(source))


def named_by(module: Path, layout: Layout, *, upwards: bool) -> Iterator[Path]:
    """What the paths that are written in a module lead to, from wherever they might start."""
    starts = [module.parent, *filter(None, (layout.dags, layout.home))]
    if upwards:
        starts += [folder for folder in module.parents if folder.is_relative_to(layout.root)]
    written = (
        _words(module.read_text(errors="replace")) if module.suffix in SHELL_ENDINGS else _paths_in(tree_of(module))
    )
    for pattern, is_path in written:
        if moved := layout.relocated(pattern):
            yield moved
        else:
            # A path that starts with something computed is taken to start at a folder.
            relative = pattern.removeprefix("*/").lstrip("/") if is_path else pattern
            for start in dict.fromkeys(starts) if not relative.startswith("/") else ():
                yield from (each for each in matches(start, relative) if each not in module.parents)


@functools.lru_cache(maxsize=KEPT)
def _paths_in(tree: ast.Module) -> set[tuple[str, bool]]:
    """A bare `*` or `..` would take the whole folder, and a plain word may be anything."""
    found = {
        (pattern, is_path)
        for pattern, is_path in _patterns(tree)
        if _PATH_LIKE.fullmatch(pattern) and re.search(r"\w" if is_path else r"^(?!.*\*).*\w[./]\w", pattern)
    }
    return found.union(*map(_words, texts_in(tree)))


def _words(command: str) -> set[tuple[str, bool]]:
    """The paths in a text such as `cd include/dbt && dbt run`."""
    return {(word, False) for word in _PATH_IN_COMMAND.findall(command)} if "/" in command else set()


def _patterns(node: ast.AST) -> Iterator[tuple[str, bool]]:
    """The texts in some code as glob patterns, each with whether it is plainly used as a path."""
    if parts := _joined(node):
        known = list(map(pattern_of, parts))
        while known and known[0] == "*":
            known.pop(0)
        yield "/".join(known), True
        inner: Iterable[ast.AST] = (part for part in parts if pattern_of(part) == "*")
    elif isinstance(node, ast.expr) and (pattern := pattern_of(node)) != "*":
        yield pattern, pattern.startswith("*/")
        inner = () if isinstance(node, ast.Constant) else ast.iter_child_nodes(node)
    else:
        inner = ast.iter_child_nodes(node)
    for child in inner:
        yield from _patterns(child)


def _joined(node: ast.AST) -> list[ast.expr]:
    """The parts of `a / b` or `os.path.join(a, b)`."""
    match node:
        case ast.BinOp(left, ast.Div(), right):
            return [*(_joined(left) or [left]), right]
        case ast.Call(ast.Name(called) | ast.Attribute(attr=called), [first, *rest]) if called in _JOINS:
            before = _joined(node.func.value) if isinstance(node.func, ast.Attribute) else []
            return [*before, *(_joined(first) or [first]), *(() if called == "open" else rest)]
    return []


def pattern_of(node: ast.expr) -> str:
    """With `*` for whatever is computed."""
    match node:
        case ast.Constant(str(text)):
            return glob.escape(text).replace("[*]", "*")
        case ast.JoinedStr(values):
            return re.sub(r"\*+", "*", "".join(map(pattern_of, values)))
        case ast.BinOp(left, ast.Add(), right):
            return re.sub(r"\*+", "*", pattern_of(left) + pattern_of(right))
    return "*"


def matches(start: Path, pattern: str) -> Iterator[Path]:
    return (normalized(start / name) for name in glob.iglob(pattern, root_dir=start))  # noqa: PTH207 (It takes any text.)


def normalized(path: str | Path) -> Path:
    return Path(os.path.normpath(path))
