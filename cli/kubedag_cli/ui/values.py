"""An XCom as a preview or as a file. Neither loads a class or a library, or holds a large value in memory."""

import base64
import json
import re
from bisect import bisect_right
from collections.abc import AsyncIterator
from itertools import pairwise
from typing import Final, NamedTuple

from kubedag.wire import Stored
from kubedag.xcom import Unreadable, layout, to_plain
from kubedag.xcom.files import file_head
from kubedag.xcom.previews import Preview, preview
from kubedag_cli.previews import stored_preview
from kubedag_cli.runs.report import decoded
from kubedag_controller.runs.reader import Reader

_BLOCK: Final = 4 * 2**20
_AS_THEY_ARE: Final = {"bytes": "bin", "bytearray": "bin", "polars.DataFrame": "parquet", "polars.Series": "parquet"}
_TAG: Final = re.compile(r'\{"!([\w.]+)":')
_KEY: Final = re.compile(rb'"(?:[^"\\]|\\.)*+"(?=,)')


class File(NamedTuple):
    ending: str
    content: AsyncIterator[bytes]


def size_of(stored: Stored) -> int:
    return stored["size"] if "size" in stored else len(stored.get("text", "").encode(errors="replace"))


async def preview_of(reader: Reader, key: str, stored: Stored) -> Preview:
    """Raises Unreadable."""
    if found := await stored_preview(reader, stored):
        return found
    if size_of(stored) > layout.PREVIEWED_FROM:
        return {"summary": _form(stored)}
    found = preview(await decoded(reader, stored, to_plain), key)
    # Its plain form is no longer of its own type.
    if (form := _form(stored)) not in (layout.SINGLE, "list", "dict"):
        found["summary"] = form
    return found | {"is_json": True}


def file_of(reader: Reader, stored: Stored, shown: Preview) -> File:
    """Nothing is read until its content is."""
    form = _form(stored)
    if form in _AS_THEY_ARE and "object" in stored:
        return File(_AS_THEY_ARE[form], _range(reader, stored, stored["size"]))
    if form in ("bytes", "bytearray"):
        return File("bin", _small_bytes(stored))
    if not shown.get("is_json"):
        return File("xcom", _as_stored(reader, stored))
    return File("json", (_small_json if size_of(stored) <= _BLOCK else _large_json)(reader, stored))


def _form(stored: Stored) -> str:
    tagged = _TAG.match(stored.get("text", ""))
    return tagged[1] if tagged else stored["format"].rpartition("/")[0]


async def _read(reader: Reader, stored: Stored, start: int, end: int) -> bytes:
    if len(data := await reader.read(stored["object"], start, end - start)) != end - start:
        raise Unreadable("its object is cut short")
    return data


async def _range(reader: Reader, stored: Stored, end: int) -> AsyncIterator[bytes]:
    for start in range(0, end, _BLOCK):
        yield await _read(reader, stored, start, min(start + _BLOCK, end))


async def _as_stored(reader: Reader, stored: Stored) -> AsyncIterator[bytes]:
    yield file_head(stored)
    async for block in _range(reader, stored, stored.get("size", 0)):
        yield block


async def _small_bytes(stored: Stored) -> AsyncIterator[bytes]:
    yield base64.b64decode(json.loads(stored["text"])[f"!{_form(stored)}"]["!base64"])


async def _small_json(reader: Reader, stored: Stored) -> AsyncIterator[bytes]:
    value = await decoded(reader, stored, to_plain)
    yield json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


async def _large_json(reader: Reader, stored: Stored) -> AsyncIterator[bytes]:
    """Records are JSON with a comma after each, so they need only brackets, and colons in a dict."""
    form, size = _form(stored), stored["size"]
    if form == layout.SINGLE:
        opening, blocks, closing = b"", _range(reader, stored, size - 1), b""
    else:
        table = layout.table_at(size, stored["items"])
        opening, blocks, closing = b"[", _range(reader, stored, table - 1), b"]"
        if form == "dict":
            opening, blocks, closing = b"{", _members(reader, stored, table), b"}"
    yield opening
    async for block in blocks:
        yield block
    yield closing + b"\n"


async def _members(reader: Reader, stored: Stored, table: int) -> AsyncIterator[bytes]:
    offsets = layout.unpack_offsets(await _read(reader, stored, table, stored["size"]))
    if offsets[-1] != table or any(start >= end for start, end in pairwise(offsets)):
        raise Unreadable("its table of offsets is out of order")
    start = first = 0
    while start < table - 1:
        # A block ends between records where it can, so that no key lies across two.
        end = offsets[bisect_right(offsets, start + _BLOCK) - 1]
        end = min(end if end > start else start + _BLOCK, table - 1)
        block = bytearray(await _read(reader, stored, start, end))
        while offsets[first] < end:
            if not (key := _KEY.match(block, offsets[first] - start)):
                raise Unreadable("a record does not start with its key")
            block[key.end()] = ord(":")
            first += 1
        yield bytes(block)
        start = end
