"""Values arrive as they were sent, or their producer fails and says why."""

import json
import subprocess
import sys
from collections import namedtuple
from collections.abc import Sequence
from dataclasses import dataclass, make_dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from types import MappingProxyType

import attrs
import numpy as np
import pandas as pd
import pyarrow as pa
import pydantic
import pytest
import pytz
from dateutil import tz
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from markupsafe import Markup

from kubedag.xcom import Unstorable, decode, to_plain, view
from tests.xcom.samples import SAMPLES, Colour, Parcel, Point
from tests.xcom.support import MemoryObjects, assert_same, store

PARIS = pytz.timezone("Europe/Paris")
seeded = settings(
    derandomize=True, deadline=None, max_examples=150, database=None, suppress_health_check=[HealthCheck.too_slow]
)
texts = st.text(st.sampled_from('!a"{,\n\\é😀\ud83d\ude00'), max_size=4) | st.sampled_from(["!tuple", "!dict"])
keys = st.none() | st.booleans() | st.integers() | texts | st.binary(max_size=4) | st.dates() | st.uuids()
leaves = keys | st.floats() | st.timedeltas() | st.datetimes(timezones=st.none() | st.timezones())
values = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner)
        | st.lists(inner).map(tuple)
        | st.sets(keys)
        | st.dictionaries(keys, inner)
        | st.dictionaries(texts, inner)
    ),
    max_leaves=12,
)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | texts | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner) | st.dictionaries(texts, inner),
    max_leaves=12,
)
limits = st.sampled_from([0, 40, 10_000])


@pytest.mark.parametrize("limit", [0, 1_000_000])
@pytest.mark.parametrize("name", SAMPLES)
def test_each_type_arrives_as_sent(name, limit):
    stored, objects = store(SAMPLES[name], limit)
    stored = json.loads(json.dumps(stored))
    assert_same(decode(stored, objects), SAMPLES[name])
    assert len(objects.reads) == len(objects.objects) <= 1
    json.dumps(to_plain(stored, objects), allow_nan=False)


@seeded
@given(values, limits)
def test_any_value_arrives_as_sent(value, limit):
    stored, objects = store(value, limit)
    assert len(stored.get("text", "").encode()) <= limit
    assert_same(decode(json.loads(json.dumps(stored)), objects), value)


@seeded
@given(st.lists(values) | st.lists(values).map(tuple) | st.dictionaries(keys, values), limits, st.slices(8))
def test_a_view_is_the_list_of_items(value, limit, part):
    expected = list(value.items() if isinstance(value, dict) else value)
    items = view(*store(value, limit))
    assert_same(list(items), expected)
    assert_same([items[at] for at in range(-len(items), len(items))], expected * 2)
    assert_same(items[part], expected[part])
    with pytest.raises(IndexError):
        items[len(expected)]


@seeded
@given(json_values, limits)
def test_json_is_its_own_plain_form(value, limit):
    assert_same(to_plain(*store(value, limit)), value)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tuple", [1, [2, [3]]]),
        ("floats", ["NaN", "Infinity", "-Infinity", -0.0, 1e308]),
        ("keys", {"2": "d", "null": "b", "[1, 2]": "c", "1.5": "e", "2026-01-02": "f"}),
        ("bytes", "<4 bytes>"),
        ("enums", ["red", 3]),
        (
            "dataclasses",
            [{"weight": 2, "contents": {"weight": 1, "contents": "<1 bytes>"}}, {"cents": 300, "label": "300c"}],
        ),
        ("frame", "<pandas DataFrame of 2 rows and 2 columns>"),
    ],
)
def test_plain_forms(name, expected):
    assert to_plain(*store(SAMPLES[name])) == expected


def test_plain_values_and_plain_forms_import_nothing_heavy():
    texts = [store(value, 1_000_000)[0] for name, value in SAMPLES.items() if name != "surrogates"]
    script = """
import json, sys
from kubedag.xcom import decode, encode, to_plain
for value in ({"a": [1]}, (1, {2})):
    assert decode(encode(value, objects=None, label="", inline_limit=99), None) == value
for stored in json.load(sys.stdin):
    to_plain(stored, None)
print(*sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], input=json.dumps(texts), text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    heavy = {"numpy", "pandas", "polars", "pyarrow", "pendulum", "pydantic", "attrs", "inspect", "pickle", "tests"}
    assert not heavy & set(done.stdout.split())


def test_arrays_and_frames_can_be_changed_by_their_reader():
    array, frame = decode(*store([np.arange(3), pd.DataFrame({"a": [1, 2]})]))
    array[0] = frame.iloc[0, 0] = 9
    assert (array.tolist(), frame["a"].tolist()) == ([9, 1, 2], [9, 2])


def test_lookalikes_of_built_in_types_arrive_as_those_types():
    class Squares(Sequence):
        def __len__(self):
            return 3

        def __getitem__(self, at):
            return [0, 1, 4][at]

    sent = [Squares(), view(*store([(1,)])), MappingProxyType({"a": 1}), Markup("<b>"), memoryview(b"a")]
    assert_same(decode(*store(sent)), [[0, 1, 4], [(1,)], {"a": 1}, "<b>", b"a"])


def test_a_zone_of_another_library_keeps_the_instant_and_the_offset():
    sent = datetime(2026, 7, 1, tzinfo=tz.gettz("Europe/Paris"))
    got = decode(*store(sent))
    assert (got, got.utcoffset()) == (sent, timedelta(hours=2))


@pytest.mark.parametrize(
    ("sent", "zone"),
    [
        (PARIS.localize(datetime(2026, 10, 25, 2, 30), is_dst=False), "Europe/Paris"),
        (PARIS.localize(datetime(2026, 3, 29, 2, 30), is_dst=True), "Europe/Paris"),
        (PARIS.localize(datetime(2026, 1, 1)) + timedelta(days=180), "UTC+01:00"),
        (datetime(2026, 7, 1, tzinfo=PARIS), "UTC+00:09"),
    ],
)
def test_a_pytz_moment_keeps_its_offset_and_if_possible_its_zone(sent, zone):
    got = decode(*store(sent))
    assert (got.isoformat(), str(got.tzinfo)) == (sent.isoformat(), zone)


def test_arrow_columns_keep_their_types_in_a_table_and_in_a_frame():
    ranks = pa.DictionaryArray.from_arrays([1, 0], [30, 10, 20], ordered=True)
    columns = {"ranks": ranks, "nested": pa.ListArray.from_arrays([0, 2, 2], ranks), "list": [[1], None]}
    table = pa.table(columns | {"struct": [{"a": 1}, None], "text": ["a", None], "money": [Decimal("1.5"), None]})
    for sent in (table, table.select(["nested"]), table.select([])):
        got = decode(*store(sent))
        assert (got, got.shape) == (sent, sent.shape)
    frame = table.to_pandas(types_mapper=pd.ArrowDtype)
    got = decode(*store(frame))
    assert list(got.dtypes) == list(frame.dtypes)
    assert [got[name].tolist() for name in got] == [frame[name].tolist() for name in frame]


def test_what_only_looks_like_text_in_a_column_or_array_stays_what_it_is():
    column, array = pd.Series([Colour.RED], dtype=object), np.array([None], np.dtypes.StringDType(na_object=None))
    assert decode(*store(column))[0] is Colour.RED
    assert_same(decode(*store(array)), array)


def test_a_calendar_does_not_arrive_without_its_holidays():
    days = pd.date_range("2026-01-05", periods=2, freq=pd.offsets.CustomBusinessDay(holidays=["2026-01-07"]))
    assert decode(*store(days)).freq is None
    assert decode(*store(pd.date_range("2026-01-05", periods=2, freq="B"))).freq == "B"


@pytest.mark.parametrize("slots", [False, True])
def test_a_cached_hash_is_made_anew_by_the_reader(slots):
    salt = [1]
    kind = attrs.make_class(
        f"Hashed{slots}",
        {"n": attrs.field(eq=lambda _: salt[0])},
        frozen=True,
        unsafe_hash=True,
        cache_hash=True,
        slots=slots,
    )
    stored = store({kind(0)})
    salt[0] = 2  # As another process would hash it.
    assert kind(0) in decode(*stored)


def test_a_slot_that_is_no_field_is_kept():
    @dataclass
    class Doubled:
        __slots__ = ("n", "twice")
        n: int

        def __post_init__(self):
            self.twice = 2 * self.n

    assert decode(*store(Doubled(2))).twice == 4


def test_a_row_class_that_the_reader_lacks_is_made_again():
    stored, objects = store(namedtuple("Row", "id name", module="some_driver")(1, "a"))
    assert repr(decode(stored, objects)) == "Row(id=1, name='a')"


def test_a_class_defined_in_a_function_is_found():
    @dataclass
    class Local:
        n: int

    assert decode(*store(Local(1))) == Local(1)


class Login(pydantic.BaseModel):
    password: pydantic.SecretStr


def holding_itself():
    value = {"a": []}
    value["a"] += [value, value]
    return value


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (object(), "the object at value as"),
        ({"rows": [1, (2, print)]}, "the builtin_function_or_method at value['rows'][1][1] as"),
        ([Parcel(1, Point(1, iter([])))], "the list_iterator at value[0].contents.y as"),
        ({1: 2, object(): 3}, "at value.keys()[1] as"),
        (pd.DataFrame({"a": [1, object()]}), "the object at value['a'].flat[1] as"),
        (np.ma.array([1], mask=[True]), "MaskedArray"),
        (Login(password="hunter2"), "SecretStr at value.password as"),
        (make_dataclass("Row", ["a"], bases=(dict,))(1), "its base dict holds more than fields"),
        (holding_itself(), "the dict at value['a'][0] as an XCom: it contains itself"),
        (nested(5000), "nested"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_cannot_be_stored_is_named_with_its_place(value, message):
    with pytest.raises(Unstorable) as raised:
        store(value)
    assert message in str(raised.value)


def test_deep_values_within_the_limit_are_stored():
    value = 1
    for _ in range(95):
        value = {1: value}
    assert decode(*store(value)) == value


def test_only_containers_have_a_view():
    with pytest.raises(TypeError, match="of type str"):
        view(store("abc", 99)[0], MemoryObjects())
