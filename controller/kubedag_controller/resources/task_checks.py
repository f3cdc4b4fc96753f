"""What can be wrong within one task or group, beyond what its schema says."""

import ast
import re
from collections.abc import Iterator

from kubedag_controller.resources.dag import Group, Task

_ID = re.compile(r"[\w.-]+")
_IMPORTABLE = re.compile(r"[\w.]+:[\w.]+")
_KINDS = ("python", "callable", "bash", "sql", "operator", "container", "empty")


def spelling_problems(an_id: str) -> Iterator[str]:
    if not _ID.fullmatch(an_id):
        yield "an id may hold only letters, digits, dots, dashes and underscores"


def shape_problems(item: Task | Group) -> Iterator[str]:
    if isinstance(item, Task):
        yield from spelling_problems(item.id)
    if item.expand and item.expand_kwargs is not None:
        yield "give expand or expandKwargs, not both"


def body_problems(task: Task, *, parse_python: bool) -> Iterator[str]:
    """For a task written in YAML."""
    kinds = [kind for kind in _KINDS if getattr(task, kind) not in (None, False)]
    if len(kinds) != 1:
        yield f"needs exactly one of {', '.join(_KINDS)}, and has {' and '.join(kinds) or 'none'}"
    for kind in ("callable", "operator"):
        if (name := getattr(task, kind)) is not None and not _IMPORTABLE.fullmatch(name):
            yield f"{kind} must be written as package.module:name, not {name!r}"
    modes = [task.branch, task.short_circuit, task.sensor is not None]
    if sum(modes) > 1 or (any(modes) and (task.sql or task.operator or task.container or task.empty)):
        yield "only one of branch, shortCircuit and sensor can be set, and only with python, callable or bash"
    for name in task.args.keys() & task.expand.keys():
        yield f"{name!r} is in both args and expand"
    if {"true", "false"} & {*task.args, *task.expand}:
        yield "YAML reads the names y, n, yes, no, on and off as true or false: put such a name in quotes"
    if task.python is not None and parse_python:
        yield from _python_problems(task.python, {*task.args, *task.expand})


def _python_problems(source: str, given: set[str]) -> Iterator[str]:
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        yield f"syntax error in line {error.lineno} of its python: {error.msg}"
    except (ValueError, RecursionError, MemoryError) as error:
        yield f"its python cannot be parsed: {error}"
    else:
        functions = [node for node in tree.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
        if not functions:
            yield "its python defines no function to call"
        # A decorator may change what the function takes.
        elif not (last := functions[-1]).decorator_list and not last.args.kwarg:
            taken = [each.arg for each in (*last.args.args, *last.args.kwonlyargs)]
            for name in sorted(given.difference(taken, ("true", "false"))):
                yield f"its last function, {last.name}({', '.join(taken)}), takes no argument {name!r}"
