"""Which value flows along each edge, for people to see. Runners take the values from the DAG's own code."""

import ast
import contextlib
import functools
import inspect
import re
from collections.abc import Iterator
from typing import Any

from kubedag.definitions.expansion import Expansion, Product
from kubedag.definitions.nesting import contents
from kubedag.definitions.node import TaskNode
from kubedag.definitions.references import Collection, DerivedXComArg, PlainXComArg, XComArg
from kubedag.definitions.task_group import MappedArgument
from kubedag.names import input_name
from kubedag.operators.source import definition_of
from kubedag.wire import RETURN_KEY

_PULL = re.compile(r"xcom_pull\([^()]*\)")
_Read = tuple[str, tuple[str | int, ...]]
"""A task, and the path into its XComs."""


def inputs_of(task: TaskNode) -> dict[str, list[str]]:
    if not task.upstream_task_ids:
        return {}
    reads = [(name, read) for name, value in _arguments(task) for read in _reads(value)]
    found: dict[str, set[str]] = {}
    for name, (producer, path) in (*reads, *(("xcom_pull", read) for read in pulls_of(task))):
        if producer in task.upstream_task_ids:
            found.setdefault(producer, set()).add(input_name(name, path))
    return {producer: sorted(found[producer]) for producer in sorted(found)}


def _arguments(task: TaskNode) -> Iterator[tuple[str, Any]]:
    given = getattr(task, "partial_kwargs", None) or {name: getattr(task, name, None) for name in task.template_fields}
    for name, value in given.items():
        if name == "op_kwargs" and isinstance(value, dict):
            yield from ((str(key), item) for key, item in value.items())
        elif name == "op_args" and isinstance(value, list | tuple) and value:
            names = _positional(getattr(task, "python_callable", given.get("python_callable")))
            yield from ((names[min(at, len(names) - 1)], item) for at, item in enumerate(value))
        else:
            yield name, value
    if task.expansion:
        yield from _expanded(task.expansion).items()


def _positional(function: Any) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return ["op_args"]
    return [each.name for each in parameters if each.kind <= each.VAR_POSITIONAL] or ["op_args"]


def _expanded(expansion: Expansion) -> dict[str, XComArg]:
    return dict(zip(expansion.names if isinstance(expansion, Product) else ["**"], expansion.sources, strict=True))


def _reads(value: Any) -> Iterator[_Read]:
    for item in contents(value):
        if isinstance(item, PlainXComArg):
            yield item.operator.task_id, item.path
        elif isinstance(item, MappedArgument):
            sources = _expanded(item._expansion)
            yield from _reads(sources.get(item._name, sources.get("**")))
        elif isinstance(item, DerivedXComArg | Collection):
            yield from _reads(item.sources if isinstance(item, DerivedXComArg) else list(item.written))


def pulls_of(task: TaskNode) -> set[_Read]:
    """What its function and templates pull by a literal id."""
    given = getattr(task, "partial_kwargs", vars(task))
    function = given.get("python_callable") or getattr(task.operator_class, "execute", None)
    texts = [text for text in contents(task.templated_values()) if isinstance(text, str)]
    pulled = set(_pulled_by(function)) if hasattr(function, "__code__") else set()
    for call in (call for text in texts for call in _PULL.findall(text)):
        with contextlib.suppress(SyntaxError):
            pulled.update(_literal_pulls(ast.parse(call)))
    return pulled


@functools.lru_cache(maxsize=1024)
def _pulled_by(function: Any) -> list[_Read]:
    try:
        return list(_literal_pulls(definition_of(function)))
    except (OSError, TypeError, SyntaxError):  # It has no source, or is a lambda.
        return []


def _literal_pulls(tree: ast.AST) -> Iterator[_Read]:
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Name("xcom_pull") | ast.Attribute(attr="xcom_pull"), args=args, keywords=keywords):
                named = {keyword.arg: keyword.value for keyword in keywords}
                ids, key = named.get("task_ids", args[0] if args else None), named.get("key", ast.Constant(RETURN_KEY))
                path = str(key.value) if isinstance(key, ast.Constant) else "?"
                for each in ids.elts if isinstance(ids, ast.List | ast.Tuple) else [ids]:
                    if isinstance(each, ast.Constant) and isinstance(each.value, str) and "dag_id" not in named:
                        yield each.value, () if path == RETURN_KEY else (path,)
