"""A DAG file to load, and what was found in it: plain data, which can come from another process or a Pod."""

from pathlib import Path
from typing import Any, NamedTuple, NotRequired, TypedDict

from kubedag.layout import Layout


class Job(NamedTuple):
    file: Path
    layout: Layout
    boundary: Path


class ParsedDag(TypedDict):
    dag_id: str
    built_in: str
    line: int | None
    spec: dict[str, Any]
    warnings: list[str]
    refusals: list[str]
    sure: list[str]
    likely: list[str]
    open_ended: bool


class Parsed(TypedDict):
    dags: list[ParsedDag]
    problems: list[dict[str, Any]]
    libraries: NotRequired[list[str]]
    unset: NotRequired[list[str]]
    stopped: NotRequired[bool]
    """By a gap in the settings."""
