"""The reference of the chart's values: defaults and comments from values.yaml, and types from the schema."""

import functools
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from generate.markdown import prose, table
from generate.schemas import Schema, type_of

INTRODUCTION = "A misspelt key is an error. [Installing](../install.md) has examples."


def page(text: str, schema: Schema) -> Iterator[str]:
    lines = text.splitlines()

    def rows(node: Any, defaults: dict[str, Any], parent: Schema, prefix: str) -> Iterator[list[str]]:
        for key, value in node.value:
            name, default = prefix + key.value, defaults[key.value]
            field = _resolved(parent["properties"][key.value], schema)
            meaning = prose(_comment(lines, key.start_mark.line) or field.get("description", ""))
            if isinstance(default, dict) and default and not value.flow_style and _has_settings(field):
                if meaning:
                    yield [f"**`{name}`**", "", "", meaning]
                yield from rows(value, default, field, f"{name}.")
            else:
                yield [f"`{name}`", type_of(field), f"`{json.dumps(default)}`", meaning]

    yield from ("# Chart values", INTRODUCTION)
    yield table(("Value", "Type", "Default", "Meaning"), rows(yaml.compose(text), yaml.safe_load(text), schema, ""))


def _has_settings(field: Schema) -> bool:
    """Whether the keys are the chart's own, and not those of a Kubernetes type."""
    return "properties" in field and "requests" not in field["properties"]


def _resolved(field: Schema, root: Schema) -> Schema:
    if "$ref" in field:
        return functools.reduce(dict.__getitem__, field["$ref"].split("/")[1:], root) | field
    return field


def _comment(lines: list[str], number: int) -> str:
    """The comment above a line, and that at its end. An indented line of it is an example."""
    above = itertools.takewhile(lambda line: line.lstrip().startswith("#"), reversed(lines[:number]))
    parts = [re.sub(r"^\s\s+(.*)", r"For example, `\1`", line.partition("#")[2]) for line in above][::-1]
    if last := lines[number].partition(" # ")[2]:
        parts.append(f"{last[0].upper()}{last[1:].removesuffix('.')}.")
    return " ".join(parts)
