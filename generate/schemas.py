"""Says in a few words which values a JSON Schema admits."""

import re
from typing import Any

Schema = dict[str, Any]

_WORDS = {"string": "text", "array": "list", "null": "`null`"}


def type_of(schema: Schema) -> str:
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    if _is_duration(schema):
        return "duration"
    if schema.get("x-kubernetes-int-or-string"):
        return "quantity"
    if schema.get("format") == "date-time":
        return "time"
    if "items" in schema:
        return f"list of {type_of(schema['items'])}{_range(schema.get('minItems'), schema.get('maxItems'))}"
    if isinstance(schema.get("additionalProperties"), dict):
        return f"map of {type_of(schema['additionalProperties'])}"
    kinds = schema.get("type", "any")
    words = " or ".join(_WORDS.get(kind, kind) for kind in ([kinds] if isinstance(kinds, str) else kinds))
    return words + _range(schema.get("minimum"), schema.get("maximum"))


def _is_duration(schema: Schema) -> bool:
    return (
        "pattern" in schema and bool(re.match(schema["pattern"], "1h30m")) and not re.match(schema["pattern"], "1x30y")
    )


def _range(least: float | None, most: float | None) -> str:
    if least is None:
        return "" if most is None else f", at most {most:,}"
    return f", at least {least:,}" if most is None else f", {least:,} to {most:,}"
