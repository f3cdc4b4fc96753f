"""A small, masked view of a value.

Whoever shows a value may lack its library, the time to read it and the secrets to mask, so the writer stores a preview
wherever one of those is needed.
"""

from collections.abc import Iterable, Sized
from contextlib import suppress
from typing import Any, Final, NotRequired, TypedDict

from kubedag.sketches import clip, package_of, sketch

ROOM: Final = 16_000
"""About how many characters a preview may have."""
_ROWS: Final = 25
_COLUMNS: Final = 40
_CELL: Final = 80


class Preview(TypedDict):
    summary: str
    """Its type and size."""
    text: NotRequired[str]
    columns: NotRequired[list[tuple[str, str]]]
    """Of a table: the name and type of the first few."""
    rows: NotRequired[list[list[str]]]
    shape: NotRequired[tuple[int, int]]
    """Of the whole table."""
    is_json: NotRequired[bool]
    """The stored object can be passed on as JSON without being parsed."""


def preview(value: Any, key: str, room: int = ROOM) -> Preview:
    """Never raises: no task should fail for its preview."""
    kind = type(value).__name__
    found = Preview(summary=kind)
    with suppress(Exception):
        if table := _table(value):
            shape, columns, rows = table
            found["summary"] = f"{package_of(value)} {kind}"
            found["shape"] = shape
            found["columns"] = [(clip(str(name), _CELL), clip(str(dtype), _CELL)) for name, dtype in columns]
            found["rows"] = []
            for row in rows:
                cells = [sketch(cell, _CELL, name) for cell, (name, _) in zip(row, found["columns"], strict=True)]
                found["rows"].append(cells)
                if (room := room - sum(len(cell) + 4 for cell in cells)) <= 0:
                    break
            return found
        if isinstance(value, Sized):
            unit = "character" if isinstance(value, str) else "byte" if isinstance(value, bytes | bytearray) else "item"
            found["summary"] += f" of {len(value):,} {unit}{'s' * (len(value) != 1)}"
        found["text"] = sketch(value, room, key)
    return found


def _table(value: Any) -> tuple[tuple[int, int], list[tuple[Any, Any]], Iterable[Any]] | None:
    """Its shape, and the columns and rows of its top left corner."""
    match package_of(value), type(value).__name__:
        case "pandas" | "polars", "Series":
            return _table(value.to_frame())
        case _ if any(f"{base.__module__[:6]}.{base.__name__}" == "pandas.DataFrame" for base in type(value).__mro__):
            corner = value.iloc[:_ROWS, :_COLUMNS]
            index = ", ".join(str(name) for name in corner.index.names if name is not None), "index"
            return value.shape, [index, *corner.dtypes.items()], corner.itertuples(name=None)
        case "polars", "DataFrame":
            corner = value[:_ROWS, :_COLUMNS]
            return value.shape, list(corner.schema.items()), corner.iter_rows()
        case "pyarrow", "Table":
            corner = value.select(range(min(value.num_columns, _COLUMNS))).slice(0, _ROWS)
            rows = zip(*(column.to_pylist() for column in corner.columns), strict=True)
            return value.shape, [(field.name, field.type) for field in corner.schema], rows
        case "numpy", "ndarray" | "memmap" if value.ndim in (1, 2):
            grid = value[:, None] if value.ndim == 1 else value
            corner = grid[:_ROWS, :_COLUMNS]
            return grid.shape, [(position, value.dtype) for position in range(corner.shape[1])], corner
    return None
