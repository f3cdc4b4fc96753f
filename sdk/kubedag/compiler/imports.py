"""Which of a project's modules a file imports, as far as reading it tells."""

import ast
import functools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from kubedag.compiler.reading import KEPT, tree_of
from kubedag.compiler.written_paths import matches, pattern_of

_IMPORTS = ("import_module", "import_string", "__import__")


def with_imports(files: Iterable[Path], folders: list[Path]) -> set[Path]:
    """These modules, and all in the folders that they import, at any depth."""
    pending, found = list(files), set()
    for file in pending:
        if file not in found:
            found.add(file)
            pending += (each for node in _imports_in(tree_of(file)) for each in imported_by(node, file, folders))
    return found


@functools.lru_cache(maxsize=KEPT)
def _imports_in(tree: ast.Module) -> list[ast.AST]:
    return [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom) or (isinstance(node, ast.Call) and _called(node) in _IMPORTS)
    ]


def _called(call: ast.Call) -> str | None:
    return getattr(call.func, "id", None) or getattr(call.func, "attr", None)


def imported_by(node: ast.AST, file: Path, folders: list[Path]) -> Iterator[Path]:
    """The modules in the folders that one statement or call of a file imports."""
    match node:
        case ast.Import(names):
            for alias in names:
                yield from files_of(alias.name, folders)
        case ast.ImportFrom(module, names, level) if level < len(file.parts):
            starts = [file.parents[level - 1]] if level else folders
            for alias in names:
                yield from files_of(f"{module}.{alias.name}" if module else alias.name, starts)
        case ast.Call(_, [first, *_]) if _called(node) in _IMPORTS:
            pattern = pattern_of(first)
            yield from files_of(pattern.rpartition(".")[0] if "*" in pattern else pattern, folders)
            if "*" in pattern and pattern[0] not in "*.":
                yield from (each for start in folders for each in matches(start, pattern.replace(".", "/") + ".py"))


def files_of(dotted: str, folders: Iterable[Path]) -> Iterator[Path]:
    """Every file that importing the name may run. Its last parts may be attributes rather than modules."""
    for start in folders:
        for part in filter(str.isidentifier, dotted.split(".")):
            start /= part
            yield from filter(os.path.isfile, (start / "__init__.py", start.with_name(f"{part}.py")))
