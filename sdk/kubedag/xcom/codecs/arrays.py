"""Codecs for numpy's arrays and scalars."""

from typing import Any

from kubedag.xcom.codecs.codec import Codec, first, library
from kubedag.xcom.tree import Walker


def _write_array(value: Any, walker: Walker) -> Any:
    numpy = library("numpy")
    if type(value) not in (numpy.ndarray, numpy.memmap):
        raise TypeError("only plain arrays can be stored")
    dtype = value.dtype
    if dtype.hasobject:
        data: Any = walker.items(value.ravel().tolist(), ".flat[{}]".format)
    else:
        data = memoryview(numpy.ascontiguousarray(value).reshape(-1).view("u1") if value.nbytes else b"")
    described = "T" if dtype.kind == "T" else library("numpy.lib.format").dtype_to_descr(dtype)
    missing = [walker.tree(dtype.na_object)] if hasattr(dtype, "na_object") else []
    return [walker.tree(described), list(value.shape), data, *missing]


def _read_array(payload: Any) -> Any:
    numpy = library("numpy")
    described, shape, data, *missing = payload
    dtype = library("numpy.lib.format").descr_to_dtype(described)
    if missing:
        dtype = numpy.dtypes.StringDType(na_object=missing[0])
    if dtype.hasobject:
        flat = numpy.empty(len(data), dtype)
        for position, item in enumerate(data):
            flat[position] = item
    else:
        flat = numpy.frombuffer(data, dtype).copy()  # A view would be read-only, and perhaps unaligned.
    return flat.reshape(shape)


def _write_scalar(value: Any, walker: Walker) -> Any:
    """The nearest JSON value, then the dtype if that is enough to restore it, and otherwise an array."""
    item = value.item()
    if value.dtype.kind in "biufU" and type(item) in (bool, int, float, str):
        return [item, value.dtype.name if value.dtype.kind != "U" else "str"]
    return [str(value), walker.tree(library("numpy").asarray(value))]


def _read_scalar(payload: Any) -> Any:
    item, rest = payload
    return library("numpy").dtype(rest).type(item) if isinstance(rest, str) else rest[()]


CODECS = [
    Codec(
        "numpy.ndarray",
        ("numpy.ndarray",),
        _write_array,
        _read_array,
        lambda payload: f"<numpy array of shape {tuple(payload[1])}>",
    ),
    Codec("numpy.scalar", ("numpy.generic", "numpy.str_", "numpy.bytes_"), _write_scalar, _read_scalar, first),
]
