"""A reader of one item reads only that item, and large binary values are not copied."""

import tracemalloc

import pytest

from kubedag.xcom import decode, encode, layout, view
from tests.xcom.support import store


@pytest.mark.parametrize("item", ["x" * 500, b"x" * 500, ("x" * 500,)], ids=["text", "bytes", "tuple"])
def test_one_item_takes_two_small_reads(item):
    stored, objects = store([[at, item] for at in range(2000)], 4096)
    items = view(stored, objects)
    assert (len(items), stored["items"], objects.reads) == (2000, 2000, [])
    assert items[1234] == [1234, item]
    assert len(objects.reads) == 2
    assert sum(objects.reads) < 600


def test_iteration_reads_large_pages_as_it_goes():
    value = [f"{at:010000}" for at in range(2000)]
    stored, objects = store(value)
    items = iter(view(stored, objects))
    assert next(items) == value[0]
    assert sum(objects.reads) < stored["size"] / 2
    assert list(items) == value[1:]
    assert len(objects.reads) == 4


@pytest.mark.parametrize("value", [list(range(103)), {at: bytes([at]) for at in range(103)}], ids=["list", "dict"])
def test_very_many_items_share_records(value, monkeypatch):
    monkeypatch.setattr(layout, "_MAX_RECORDS", 10)
    stored, objects = store(value)
    expected = list(value.items() if isinstance(value, dict) else value)
    items = view(stored, objects)
    assert decode(stored, objects) == value
    assert [items[at] for at in range(103)] == list(items) == expected
    assert items[95:5:-7] == expected[95:5:-7]


def test_bytes_are_neither_copied_nor_expanded():
    class Keeper:
        def write(self, label, parts):
            (self.part,) = parts
            return label

        def read(self, name, offset, size):
            return self.part.obj

    value, objects = bytes(20_000_000), Keeper()
    tracemalloc.start()
    try:
        stored = encode(value, objects=objects, label="value", inline_limit=4096)
        got = decode(stored, objects)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (stored["size"], got) == (len(value), value)
    assert peak < len(value) / 4
