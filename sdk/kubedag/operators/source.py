"""A function's definition, lifted out of its file so that another interpreter can run it."""

import ast
import inspect
from collections.abc import Callable
from typing import Any


def definition_of(function: Callable[..., Any]) -> ast.FunctionDef | ast.AsyncFunctionDef:
    """Without its decorators, and with the line numbers that it has in its file."""
    lines, first = inspect.getsourcelines(function)
    # Dedenting would also change the text of multi-line strings.
    nested = lines[0][0].isspace()
    tree = ast.parse("if True:\n" * nested + "".join(lines))
    ast.increment_lineno(tree, first - 1 - nested)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.decorator_list = []
            return node
    raise TypeError(f"{function!r} must be defined with def to run in another interpreter")
