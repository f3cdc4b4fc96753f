"""Codecs for pandas. A frame's data is Parquet; what Parquet would change or refuse is kept beside it as typed JSON.

That is the labels, which need be neither text nor unique, and columns of mixed Python objects or of Arrow's types.
"""

from contextlib import suppress
from enum import Enum
from typing import Any

from kubedag.xcom.codecs.codec import Codec, first, library, same
from kubedag.xcom.codecs.tables import open_parquet, to_parquet
from kubedag.xcom.codecs.times import write_zone
from kubedag.xcom.errors import Unstorable
from kubedag.xcom.tree import Walker

_SMALL_BYTES = 32 << 20


def _split(column: Any, walker: Walker) -> tuple[Any, list[Any]]:
    """For a column that Parquet cannot hold as it is: what it holds instead, and how `_join` gets the column back."""
    pandas = library("pandas")
    if isinstance(column.dtype, pandas.CategoricalDtype):
        return column.cat.codes, ["category", walker.tree(column.cat.categories), column.cat.ordered]
    if isinstance(column.dtype, pandas.ArrowDtype):
        # Parquet's notes for pandas keep only the type's name, from which pandas cannot make every type again.
        pyarrow = library("pyarrow")
        return False, ["arrow", walker.tree(pyarrow.table({"values": pyarrow.array(column)}))]
    if column.dtype.kind == "M":
        return column, ["unit", "s"]
    if pandas.api.types.infer_dtype(column, skipna=False) == "string" and not _holds_enum(column):
        return column, ["object"]
    return False, ["array", walker.tree(column.to_numpy())]


def _holds_enum(column: Any) -> bool:
    return any(issubclass(kind, Enum) for kind in set(map(type, column.to_numpy())))


def _needs_split(dtype: Any) -> bool:
    is_arrow = isinstance(dtype, library("pandas").ArrowDtype)
    return is_arrow or str(dtype).startswith(("object", "category", "complex", "datetime64[s"))


def _join(column: Any, how: str, *details: Any) -> Any:
    pandas = library("pandas")
    if how == "category":
        return pandas.Categorical.from_codes(column, *details)
    if how == "unit":
        return column.dt.as_unit(*details)
    if how == "object":
        return column.astype(object)
    if how == "arrow":
        return pandas.arrays.ArrowExtensionArray(details[0].column(0))
    (array,) = details
    return pandas.Series(array, dtype=array.dtype)


def _write_data(frame: Any, walker: Walker) -> Any:
    """The cells alone, with columns named by position."""
    pandas = library("pandas")
    bare = frame.copy(deep=False)
    bare.attrs = {}
    bare.index = pandas.RangeIndex(len(frame))
    bare.columns = [str(position) for position in range(frame.shape[1])]
    joins = []
    for position, dtype in enumerate(frame.dtypes):
        if _needs_split(dtype):
            try:
                stand_in, join = _split(bare.iloc[:, position], walker)
            except Unstorable as error:
                error.steps.append(f"[{frame.columns[position]!r:.60}]")
                raise
            bare.isetitem(position, stand_in)
            joins.append([position, *join])
    return [to_parquet(library("pyarrow").Table.from_pandas(bare, preserve_index=False)), joins]


def _read_data(data: memoryview, joins: list[Any]) -> Any:
    file = open_parquet(data)
    dtypes = file.schema_arrow.empty_table().to_pandas().dtypes
    is_dense = {name: isinstance(dtype, library("numpy").dtype) and dtype.kind != "O" for name, dtype in dtypes.items()}
    others = file.read([name for name in is_dense if not is_dense[name]]).to_pandas()
    columns = {name: _read_dense(file, name, dtypes[name]) if is_dense[name] else others[name] for name in is_dense}
    # Copying joins the columns into blocks, which pandas prefers, but a large frame has no room for it.
    frame = library("pandas").DataFrame(columns, copy=len(data) < _SMALL_BYTES)
    for position, *join in joins:
        frame.isetitem(position, _join(frame.iloc[:, position], *join))
    return frame


def _read_dense(file: Any, name: str, dtype: Any) -> Any:
    """A numpy column, filled a row group at a time so that Arrow never holds a third copy of the frame."""
    groups = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
    column = library("numpy").empty(sum(groups), dtype)
    start = 0
    for group, rows in enumerate(groups):
        column[start : start + rows] = file.read_row_group(group, [name], use_threads=False).column(0).to_numpy()
        start += rows
    return column


def _write_frame(value: Any, walker: Walker) -> Any:
    library("pyarrow")  # If it is missing, the error is about the frame and not about its labels.
    labels = walker.attributes({"index": value.index, "columns": value.columns, "attrs": value.attrs})
    return [list(value.shape), labels, _write_data(value, walker)]


def _read_frame(payload: Any) -> Any:
    (_, width), labels, data = payload
    frame = _read_data(*data) if width else library("pandas").DataFrame(index=labels["index"])
    frame.index, frame.columns, frame.attrs = labels["index"], labels["columns"], labels["attrs"]
    return frame


def _write_series(value: Any, walker: Walker) -> Any:
    labels = walker.attributes({"index": value.index, "name": value.name, "attrs": value.attrs})
    return [len(value), labels, _write_data(value.to_frame(name="values"), walker)]


def _read_series(payload: Any) -> Any:
    _, labels, data = payload
    series = _read_data(*data).iloc[:, 0]
    series.index, series.name, series.attrs = labels["index"], labels["name"], labels["attrs"]
    return series


def _write_index(value: Any, walker: Walker) -> Any:
    pandas = library("pandas")
    parts: dict[str, Any]
    if isinstance(value, pandas.RangeIndex):
        parts = {"range": range(value.start, value.stop, value.step)}
    elif isinstance(value, pandas.MultiIndex):
        parts = {"levels": list(value.levels), "codes": [library("numpy").asarray(codes) for codes in value.codes]}
    elif str(value.dtype) in ("object", "str", "int64") and len(value) <= 1000:
        parts = {"values": value.tolist(), "dtype": str(value.dtype)}  # Smaller and quicker than a Parquet file.
    else:
        parts = {"values": pandas.Series(value, dtype=value.dtype), "dtype": None}
        if isinstance(value, pandas.DatetimeIndex | pandas.TimedeltaIndex):
            parts["freq"] = _name_of(value.freq)
    return [len(value), walker.attributes({**parts, "names": list(value.names)})]


def _name_of(frequency: Any) -> str | None:
    """None unless the name says it all. That of a custom calendar does not carry its holidays."""
    with suppress(ValueError):
        if frequency is not None and library("pandas.tseries.frequencies").to_offset(frequency.freqstr) == frequency:
            return str(frequency.freqstr)
    return None


def _read_index(payload: Any) -> Any:
    pandas = library("pandas")
    _, parts = payload
    if "range" in parts:
        index = pandas.RangeIndex.from_range(parts["range"])
    elif "levels" in parts:
        index = pandas.MultiIndex(parts["levels"], parts["codes"])
    else:
        values = parts["values"]
        index = pandas.Index(values, dtype=parts["dtype"] or values.dtype, tupleize_cols=False)
        if parts.get("freq"):
            with suppress(ValueError):  # The reader's pandas may not know the name.
                index.freq = parts["freq"]
    return index.set_names(parts["names"])


def _read_timestamp(payload: Any) -> Any:
    _, instant, zone = payload
    moment = library("pandas").Timestamp(instant)
    return moment if zone is None else moment.tz_localize("UTC").tz_convert(zone)


def _constant(name: str, type_name: str) -> Codec:
    return Codec(f"pandas.{name}", (type_name,), lambda *_: None, lambda _: getattr(library("pandas"), name), same)


CODECS = [
    Codec(
        "pandas.DataFrame",
        ("pandas.DataFrame",),
        _write_frame,
        _read_frame,
        lambda payload: "<pandas DataFrame of {} rows and {} columns>".format(*payload[0]),
    ),
    Codec(
        "pandas.Series",
        ("pandas.Series",),
        _write_series,
        _read_series,
        lambda payload: f"<pandas Series of {payload[0]} rows>",
    ),
    Codec(
        "pandas.Index",
        ("pandas.Index",),
        _write_index,
        _read_index,
        lambda payload: f"<pandas Index of {payload[0]} labels>",
    ),
    Codec(
        "pandas.Timestamp",
        ("pandas.Timestamp",),
        lambda value, walker: [value.isoformat(), walker.tree(value.to_datetime64()), write_zone(value, walker)],
        _read_timestamp,
        first,
    ),
    Codec(
        "pandas.Timedelta",
        ("pandas.Timedelta",),
        lambda value, walker: [value.total_seconds(), walker.tree(value.to_timedelta64())],
        lambda payload: library("pandas").Timedelta(payload[1]),
        first,
    ),
    Codec(
        "pandas.Period",
        ("pandas.Period",),
        lambda value, _: [str(value), value.ordinal, value.freqstr],
        lambda payload: library("pandas").Period(ordinal=payload[1], freq=payload[2]),
        first,
    ),
    Codec(
        "pandas.Interval",
        ("pandas.Interval",),
        lambda value, walker: [str(value), *walker.items((value.left, value.right, value.closed))],
        lambda payload: library("pandas").Interval(*payload[1:]),
        first,
    ),
    _constant("NaT", "pandas.NaTType"),
    _constant("NA", "pandas.NAType"),
]
