"""The `requirements` that stand in a DAG file's text, which are installed before it is loaded."""

import ast
import os
from pathlib import Path

from kubedag.compiler.reading import tree_of


def may_require(file: Path) -> bool:
    return os.access(file, os.R_OK) and b"requirements" in file.read_bytes()


def install_written_requirements(file: Path) -> bool:
    """Whether there were any. The file may import them before it gets to its DAG, so they are read from its text."""
    if not may_require(file):
        return False
    from kubedag.requirements import activate, lines_of

    tree, installed = tree_of(file), False
    constants = {ast.unparse(each.targets[0]): each.value for each in tree.body if isinstance(each, ast.Assign)}
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Name("DAG" | "dag") | ast.Attribute(attr="DAG" | "dag"), keywords=keywords):
                for value in (keyword.value for keyword in keywords if keyword.arg == "requirements"):
                    try:
                        given = ast.literal_eval(constants.get(ast.unparse(value), value))
                    except ValueError:
                        continue
                    given = given if isinstance(given, list | tuple) else filter(None, [given])
                    if lines := list(lines_of(map(str, given), file.parent)):
                        activate(lines, file.parent)
                        installed = True
    return installed
