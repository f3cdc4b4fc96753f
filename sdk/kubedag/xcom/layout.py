"""What `Stored.format` means, and where the items of a large list, tuple or dict lie in its object.

Such an object is a run of records, then a table: the offset of each record and of the table itself.
"""

import struct
from collections.abc import Sequence

VERSION = 1
SINGLE = "json"
"""One value: the text, or an object of one record."""
CONTAINERS = ("list", "tuple", "dict")
"""Records and a table. Any other form is a codec's tag, and the object is that codec's attachment as it is."""

PREVIEWED_FROM = 64 * 1024
"""An object of more bytes always has a stored preview."""

ENTRY_SIZE = 8
_MAX_RECORDS = 1 << 20


def format_of(form: str) -> str:
    return f"{form}/{VERSION}"


def items_per_record(items: int) -> int:
    """One for any list that could be mapped over. Longer ones share records, which bounds the table and the time."""
    return -(-items // _MAX_RECORDS)


def table_at(size: int, items: int) -> int:
    """Where the table starts in an object of this size."""
    return size - (-(-items // items_per_record(items)) + 1) * ENTRY_SIZE


def pack_offsets(offsets: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(offsets)}Q", *offsets)


def unpack_offsets(data: bytes | memoryview) -> tuple[int, ...]:
    return struct.unpack(f"<{len(data) // ENTRY_SIZE}Q", data)
