"""Any value as text for people: masked, cut to a size, and made in time that depends on that size alone.

It calls no `repr` of a user's or a library's class, which can be slow, fetch data or show a secret.
"""

import json
from collections import deque
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any, Final

from kubedag.masking import MASK, known_secrets, redact, should_hide_value_for_key

_DEPTH: Final = 20
_FEW: Final = 30
_LINE: Final = 100
_TELLING: Final = frozenset({"datetime", "decimal", "uuid", "pathlib", "zoneinfo", "pendulum", "fractions"})
"""Packages whose values are described by `str`."""


def clip(text: str, room: int) -> str:
    """Masked before it is cut, since half a secret would not be found."""
    secrets = known_secrets()
    end = room
    for secret in secrets if len(text) > room else ():
        if (start := text.find(secret, max(0, end - len(secret) + 1), end + len(secret) - 1)) >= 0:
            end = start + len(secret)
    return str(redact(text[:end])) + "…" * (len(text) > end)


def sketch(value: Any, room: int, name: str | None = None) -> str:
    """Text as it is, and anything else much like JSON. What has a sensitive name is left out."""
    if isinstance(value, str):
        return MASK if should_hide_value_for_key(name) else clip(value, room)
    return _Sketcher(room).draw(value, 0, should_hide_value_for_key(name))


def package_of(value: object) -> str:
    return str(type(value).__module__).partition(".")[0]


class _Sketcher:
    def __init__(self, room: int) -> None:
        self._room = room

    def draw(self, value: Any, depth: int, hidden: bool) -> str:
        if isinstance(value, Enum):
            value = value.value
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            value = dict(zip(value._fields, value, strict=False))
        elif (fields := _fields(value)) is not None:
            value = fields
        if isinstance(value, Mapping):
            if value.keys() == {"name", "value"} and should_hide_value_for_key(value["name"]):
                value = {"name": value["name"], "value": MASK}
            return self._members("{}", value.items(), len(value), depth, hidden)
        if isinstance(value, list | tuple | set | frozenset | deque):
            return self._members("[]", ((None, item) for item in value), len(value), depth, hidden)
        text = self._leaf(value, hidden)
        self._room -= len(text)
        return text

    def _members(self, brackets: str, pairs: Iterable[tuple[Any, Any]], count: int, depth: int, hidden: bool) -> str:
        parts: list[str] = []
        for key, item in pairs:
            if self._room <= 0 or depth >= _DEPTH:
                parts.append(f"… {count - len(parts):,} more")
                break
            self._room -= 2 * depth + 4
            label = f"{self.draw(key, depth + 1, False)}: " if brackets == "{}" else ""
            is_hidden = hidden or (isinstance(key, str) and should_hide_value_for_key(key[:_LINE]))
            # One large member must not crowd out the few beside it.
            spared = self._room // 2 if count <= _FEW and len(parts) < count - 1 else 0
            self._room -= spared
            parts.append(label + self.draw(item, depth + 1, is_hidden))
            self._room += spared
        if len(line := ", ".join(parts)) > _LINE - 2 * depth or "\n" in line:
            indent = "\n" + "  " * depth
            widest = max(map(len, parts[:-1]), default=_LINE)
            step = _LINE // (widest + 2) if brackets == "[]" and widest < 20 and "\n" not in line else 1
            rows = (", ".join(parts[at : at + step]) for at in range(0, len(parts), step))
            line = ",".join(f"{indent}  {row}" for row in rows) + indent
        return brackets[0] + line + brackets[1]

    def _leaf(self, value: Any, hidden: bool) -> str:
        room = max(self._room, 20)
        if value is None or isinstance(value, bool | float):
            return json.dumps(value)
        if isinstance(value, int):
            return clip(int.__repr__(value), room) if value.bit_length() < 2000 else "<a huge integer>"
        if hidden:
            return f'"{MASK}"'
        if isinstance(value, str):
            return json.dumps(clip(value, room), ensure_ascii=False)
        if isinstance(value, bytes | bytearray):
            # One character a byte, with enough beyond the cut to recognise a secret that crosses it.
            head = value[: room + max(map(len, known_secrets()), default=0) * 4].decode(errors="backslashreplace")
            return "b" + json.dumps(clip(head, room // 2), ensure_ascii=False).replace("\\\\x", "\\x")
        package, shape = package_of(value), None
        if package in ("numpy", "pandas", "polars", "pyarrow") and not (shape := getattr(value, "shape", None)):
            return clip(str(value), room)
        if package in _TELLING or isinstance(value, range | complex):
            return json.dumps(clip(str(value), room), ensure_ascii=False)
        return f"<{type(value).__name__}{' of ' + ' by '.join(f'{each:,}' for each in shape) if shape else ''}>"


def _fields(value: Any) -> dict[str, Any] | None:
    """The public fields of a dataclass, of an attrs or pydantic one, or of a model of the Kubernetes client."""
    kind = type(value)
    names = getattr(kind, "__dataclass_fields__", None) or getattr(kind, "__pydantic_fields__", None)
    if isinstance(described := getattr(kind, "openapi_types", None), dict):
        return {name: field for name in described if (field := getattr(value, name, None)) is not None}
    names = names or [each.name for each in getattr(kind, "__attrs_attrs__", ())]
    return {name: getattr(value, name, None) for name in names if name[0] != "_"} if names else None
