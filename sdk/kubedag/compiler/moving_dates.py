"""Finds a `start_date` that is read from the clock, and so differs each time that the file is compiled."""

import ast
import functools
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Final

from kubedag.definitions.dag import DAG

_CLOCKS: Final = {"now", "utcnow", "today", "yesterday", "tomorrow", "days_ago"}


def moves(date: datetime, dag: DAG) -> bool:
    """The value alone cannot tell, and the source cannot tell which DAG or task a line is for, so both are asked."""
    try:
        found = _start_dates(Path(dag.fileloc).read_bytes())
    except (OSError, SyntaxError, ValueError):
        return False
    return any(found) and (all(found) or date.microsecond != 0)


@functools.lru_cache(maxsize=4)
def _start_dates(source: bytes) -> list[bool]:
    """For each place that gives a start date, whether it reads the clock."""
    nodes = list(ast.walk(ast.parse(source)))
    from_clock: set[str] = set()

    def reads_clock(value: ast.AST) -> bool:
        return any(
            (isinstance(each, ast.Call) and getattr(each.func, "attr", getattr(each.func, "id", None)) in _CLOCKS)
            or (isinstance(each, ast.Name) and each.id in from_clock)
            for each in ast.walk(value)
        )

    for node in nodes:
        match node:
            case ast.Assign(targets=[ast.Name(name)], value=value) if reads_clock(value):
                from_clock.add(name)
    return [reads_clock(value) for node in nodes for value in _given_as_start(node)]


def _given_as_start(node: ast.AST) -> Iterator[ast.expr]:
    if isinstance(node, ast.keyword) and node.arg == "start_date":
        yield node.value
    if isinstance(node, ast.Dict):
        for key, value in zip(node.keys, node.values, strict=True):
            if isinstance(key, ast.Constant) and key.value == "start_date":
                yield value
