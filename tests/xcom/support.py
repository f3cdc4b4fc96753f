"""A bucket in memory, and a comparison that is strict about types."""

import numpy as np
import pandas as pd
import polars as pl
import polars.testing

from kubedag.xcom import encode


class MemoryObjects:
    def __init__(self):
        self.objects = {}
        self.reads = []

    def write(self, label, parts):
        name = f"{label}-{len(self.objects)}"
        self.objects[name] = b"".join(parts)
        return name

    def read(self, name, offset, size):
        self.reads.append(size)
        return self.objects[name][offset : offset + size]


def store(value, inline_limit=0):
    objects = MemoryObjects()
    return encode(value, objects=objects, label="value", inline_limit=inline_limit), objects


def assert_same(got, sent):
    """Equal, and of the same types in the same order throughout. `repr` tells -0.0, NaN, folds and zones apart."""
    assert type(got) is type(sent)
    if isinstance(sent, pd.DataFrame):
        pd.testing.assert_frame_equal(got, sent, check_exact=True, check_index_type=True, check_column_type=True)
        assert got.attrs == sent.attrs
    elif isinstance(sent, pd.Series):
        pd.testing.assert_series_equal(got, sent, check_exact=True, check_index_type=True)
    elif isinstance(sent, pd.Index):
        pd.testing.assert_index_equal(got, sent, exact=True)
    elif isinstance(sent, pl.DataFrame):
        polars.testing.assert_frame_equal(got, sent)
    elif isinstance(sent, pl.Series):
        polars.testing.assert_series_equal(got, sent)
    elif isinstance(sent, np.ndarray):
        assert (got.dtype, got.shape, repr(got.tolist())) == (sent.dtype, sent.shape, repr(sent.tolist()))
    elif type(sent) in (list, tuple):
        for pair in zip(got, sent, strict=True):
            assert_same(*pair)
    elif type(sent) is dict:
        assert_same(list(got.items()), list(sent.items()))
    elif isinstance(sent, set | frozenset):
        assert sorted(map(repr, got)) == sorted(map(repr, sent))
    elif type(sent) is int:
        assert got == sent
    else:
        assert repr(got) == repr(sent)
        assert got is sent or got == sent or "nan" in repr(sent).lower()
