"""Codecs for Arrow and polars tables, which are stored as Parquet wherever it keeps them."""

from io import BytesIO
from typing import Any

from kubedag.xcom.codecs.codec import Codec, as_bytes, library
from kubedag.xcom.tree import Walker


def to_parquet(table: Any) -> memoryview:
    is_floating = library("pyarrow.types").is_floating
    # Floats seldom repeat, and finding that out takes longer than writing them.
    repetitive = [field.name for field in table.schema if not is_floating(field.type)]
    file = BytesIO()
    library("pyarrow.parquet").write_table(table, file, use_dictionary=repetitive, write_statistics=False)
    return memoryview(file.getvalue())


def open_parquet(data: memoryview) -> Any:
    return library("pyarrow.parquet").ParquetFile(library("pyarrow").BufferReader(data), pre_buffer=False)


def _write_arrow(value: Any, _: Walker) -> Any:
    """The schema goes along because Parquet widens some types, such as times in seconds."""
    if not value.num_columns or any(map(_has_dictionary, value.schema.types)):
        # Parquet would lose the count of rows, or a dictionary's order and unused entries.
        return [list(value.shape), None, _to_stream(value)]
    return [list(value.shape), memoryview(value.schema.serialize().to_pybytes()), to_parquet(value)]


def _has_dictionary(kind: Any) -> bool:
    inner = (kind.field(position).type for position in range(kind.num_fields))
    return bool(library("pyarrow.types").is_dictionary(kind)) or any(map(_has_dictionary, inner))


def _to_stream(table: Any) -> memoryview:
    ipc, file = library("pyarrow.ipc"), BytesIO()
    with ipc.new_stream(file, table.schema, options=ipc.IpcWriteOptions(compression="lz4")) as stream:
        stream.write_table(table)
    return memoryview(file.getvalue())


def _read_arrow(payload: Any) -> Any:
    pyarrow = library("pyarrow")
    _, described, data = payload
    if described is None:
        table = library("pyarrow.ipc").open_stream(data.tobytes()).read_all()
        table.validate(full=True)  # Arrow trusts a stream's offsets, so damage could otherwise crash the reader.
        return table
    schema = library("pyarrow.ipc").read_schema(pyarrow.py_buffer(described.tobytes()))
    columns = open_parquet(data).read().columns
    return pyarrow.Table.from_arrays([_cast(*each) for each in zip(columns, schema.types, strict=True)], schema=schema)


def _cast(column: Any, wanted: Any) -> Any:
    if column.type != wanted and library("pyarrow.types").is_dictionary(wanted):
        column = column.dictionary_encode()
    return column.cast(wanted)


def _write_polars(value: Any, _: Walker) -> memoryview:
    file = BytesIO()
    value.write_parquet(file, compression="snappy", statistics=False)
    return memoryview(file.getvalue())


def _read_polars(data: memoryview) -> Any:
    polars = library("polars")
    try:
        return polars.read_parquet(as_bytes(data))
    except polars.exceptions.PanicException as error:  # It is no `Exception`.
        raise ValueError(str(error)) from error


CODECS = [
    Codec(
        "pyarrow.Table",
        ("pyarrow.Table",),
        _write_arrow,
        _read_arrow,
        lambda payload: "<Arrow table of {} rows and {} columns>".format(*payload[0]),
    ),
    Codec(
        "polars.DataFrame",
        ("polars.DataFrame",),
        _write_polars,
        _read_polars,
        lambda data: f"<polars DataFrame of {len(data)} bytes>",
    ),
    Codec(
        "polars.Series",
        ("polars.Series",),
        lambda value, walker: _write_polars(value.to_frame(), walker),
        lambda data: _read_polars(data).to_series(),
        lambda data: f"<polars Series of {len(data)} bytes>",
    ),
]
