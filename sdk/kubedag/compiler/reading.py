"""A project's files as text and as syntax trees."""

import ast
import contextlib
import functools
import tokenize
from collections.abc import Iterator
from pathlib import Path

SHELL_ENDINGS = (".sh", ".bash")
_SCRIPTS = (".sql", *SHELL_ENDINGS)
KEPT = 512
"""Modules whose analysis is kept, since a project's DAG files share most of theirs."""


def content_of(file: Path) -> bytes:
    """Code as UTF-8 with plain line ends, however it was saved. Data stays as it is."""
    with contextlib.suppress(SyntaxError, UnicodeError):
        if file.suffix == ".py":
            return _read_python(file).encode()
        if file.suffix in _SCRIPTS:
            return file.read_text(encoding="utf-8-sig").encode()
    return file.read_bytes()


def _read_python(file: Path) -> str:
    """Sources travel as UTF-8, so a line that declares another encoding must not."""
    with tokenize.open(file) as opened:
        lines = opened.readlines()
        if opened.encoding not in ("utf-8", "utf-8-sig"):
            lines[:2] = ["#\n" if line.lstrip().startswith("#") and "coding" in line else line for line in lines[:2]]
    return "".join(lines)


def tree_of(file: Path) -> ast.Module:
    """Empty if it does not parse: whatever imports the file will say what is wrong."""
    return _parsed(file.read_bytes())


@functools.lru_cache(maxsize=KEPT)
def _parsed(source: bytes) -> ast.Module:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def texts_in(node: ast.AST) -> Iterator[str]:
    """The strings in some code, but for its documentation."""
    match node:
        case ast.Expr(ast.Constant()) | ast.keyword("doc_md" | "doc" | "description"):
            return
        case ast.Constant(str(text)):
            yield text
    for child in ast.iter_child_nodes(node):
        yield from texts_in(child)
