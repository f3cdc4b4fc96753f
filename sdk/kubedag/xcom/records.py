"""The unit of storage: one line of JSON, then the binary attachments that it points to.

A record holds one or more values with commas between them. It ends in a comma, or in a newline and its attachments. So
a stretch of records without attachments is a JSON array but for the brackets, and is parsed in one call.
"""

import json
from binascii import a2b_base64, b2a_base64
from collections.abc import Sequence
from typing import Any

from kubedag.xcom.tree import MARK

Part = bytes | memoryview
_OPTIONS: dict[str, Any] = {"ensure_ascii": False, "check_circular": False, "separators": (",", ":")}
_NOTHING = memoryview(b"")


class RecordWriter:
    def __init__(self) -> None:
        self._parts: list[Part] = []
        self.size = 0
        self._small: list[Part] = []
        self._flushed = 0
        self._attachments: list[memoryview] = []
        self._attached = 0
        self.is_binary = False
        """Whether any record has an attachment."""
        self._dump = json.JSONEncoder(default=self._attach, **_OPTIONS).encode

    def add(self, trees: Sequence[Any]) -> None:
        line = self._dump(trees[0]) if len(trees) == 1 else self._dump(trees)[1:-1]
        self._append((line + ("\n" if self._attachments else ",")).encode("utf-8", "surrogatepass"))
        if self._attachments:
            for attachment in self._attachments:
                self._append(attachment)
            self._attachments.clear()
            self._attached = 0

    def finish(self) -> list[Part]:
        self._flush()
        return self._parts

    def _attach(self, data: memoryview) -> dict[str, Any]:
        self._attachments.append(data)
        self.is_binary = True
        self._attached += len(data)
        return {f"{MARK}attached": [self._attached - len(data), len(data)]}

    def _append(self, part: Part) -> None:
        """Join small parts, as each costs a system call. Large ones are never copied."""
        if len(part) >= 1 << 16:
            self._flush()
            self._parts.append(part)
        else:
            self._small.append(part)
        self.size += len(part)
        if self.size - self._flushed >= 1 << 20:
            self._flush()

    def _flush(self) -> None:
        if self._small:
            self._parts.append(b"".join(self._small))
            self._small.clear()
        self._flushed = self.size


def inline(tree: Any) -> str:
    """A tree as text alone."""
    return json.dumps(
        tree, default=lambda data: {f"{MARK}base64": b2a_base64(data, newline=False).decode()}, **_OPTIONS
    )


class RecordReader:
    """Gives values as they were sent or, if `plain`, as JSON can hold them."""

    def __init__(self, *, plain: bool) -> None:
        self._plain = plain
        self._attachments = _NOTHING
        constant = str if plain else None
        self._untagged = json.JSONDecoder(parse_constant=constant).decode
        self._tagged = json.JSONDecoder(parse_constant=constant, object_hook=self._object).decode

    def text(self, text: str) -> Any:
        return self._tagged(text) if '{"' + MARK in text else self._untagged(text)

    def records(self, data: bytes, bounds: Sequence[int]) -> list[Any]:
        """The values of the records that lie between consecutive `bounds`."""
        window = memoryview(data)
        start, end = bounds[0], bounds[-1]
        newline = data.find(b"\n", start, end)
        if newline >= 0 and len(bounds) > 2:
            return [value for at in range(len(bounds) - 1) for value in self.records(data, bounds[at : at + 2])]
        if newline < 0 and data[end - 1 : end] != b",":
            raise ValueError("a record is cut short")
        line = window[start : end - 1 if newline < 0 else newline]
        self._attachments = _NOTHING if newline < 0 else window[newline + 1 : end]
        try:
            values: list[Any] = self.text(f"[{str(line, errors='surrogatepass')}]")
        finally:
            self._attachments = _NOTHING
        return values

    def tag(self, tag: str, payload: Any) -> Any:
        if tag == "base64":
            return memoryview(a2b_base64(payload, strict_mode=True))
        if tag == "attached":
            offset, size = payload
            if not 0 <= offset <= offset + size <= len(self._attachments):
                raise ValueError("an attachment is cut short")
            return self._attachments[offset : offset + size]
        from kubedag.xcom.codecs import BY_TAG

        if tag not in BY_TAG:
            raise ValueError(f"the tag {tag!r:.60} is unknown")
        return BY_TAG[tag].plain(payload) if self._plain else BY_TAG[tag].read(payload)

    def _object(self, members: dict[str, Any]) -> Any:
        if len(members) == 1:
            for key, payload in members.items():
                if key.startswith(MARK):
                    return self.tag(key[1:], payload)
        return members
