"""Values of every type that can be stored. The stored set of format 1 names these, so keep them as they are."""

import enum
from collections import Counter, OrderedDict, defaultdict, deque
from collections import UserString as Text
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import attrs
import numpy as np
import pandas as pd
import pendulum
import polars as pl
import pyarrow as pa
import pydantic

PARIS = ZoneInfo("Europe/Paris")


class Colour(enum.StrEnum):
    RED = "red"


class Access(enum.Flag):
    READ = 1
    WRITE = 2


class Point(NamedTuple):
    x: int
    y: object


@dataclass(frozen=True, slots=True)
class Parcel:
    weight: int
    contents: object = None


@dataclass
class Price:
    cents: int
    label: str = field(init=False)

    def __post_init__(self):
        self.cents *= 100
        self.label = f"{self.cents}c"


@attrs.define
class Account:
    _number: int = attrs.field(converter=lambda number: number + 1)


class Order(pydantic.BaseModel, extra="allow"):
    order_id: int = pydantic.Field(alias="id")
    parcel: object = None
    _note: str = "unseen"


class Link(pydantic.BaseModel):
    url: pydantic.HttpUrl


@dataclass
class Money:
    __version__ = 2
    amount: Decimal

    def serialize(self):
        return {"amount": self.amount}

    @staticmethod
    def deserialize(data, version):
        assert version == 2
        return Money(data["amount"])


def awkward_frame():
    frame = pd.DataFrame(
        {
            "mixed": [1, "a", None],
            "nested": [[1], {"a": (2,)}, {"b": 3}],
            "objects": pd.Series(["a", "b", "c"], dtype=object),
            "text": ["a", None, "c"],
            "nullable": pd.array([1, None, 3], dtype="Int64"),
            "grade": pd.Categorical([3, 1, None], categories=[3, 2, 1], ordered=True),
            "seconds": pd.date_range("2026-01-01", periods=3, tz=PARIS, unit="s"),
            "nanos": pd.date_range("2026-01-01", periods=3, unit="ns"),
            "span": pd.to_timedelta([1, 2, None], unit="s"),
            "month": pd.period_range("2026-01", periods=3, freq="M"),
            "band": pd.cut([1, 5, 9], 2),
            "complex": [1j, 2, 3],
            "small": np.array([1, 2, 3], dtype="float32"),
        }
    )
    frame.attrs = {"source": ("a", 1)}
    return frame


SAMPLES = {
    "json": {"b": [1, 2.5, None, True, "é\n\x00"], "a": {}, "c": []},
    "empty": [(), set(), b"", "", {}, []],
    "floats": [float("nan"), float("inf"), -float("inf"), -0.0, 1e308],
    "integers": [2**64, -(10**5000)],
    "surrogates": ["\udc80", "\ud83d" + "\ude00", {"\ud800": 1}],
    "tuple": (1, (2, [3])),
    "sets": [{1, "a", (2,)}, frozenset({3})],
    "keys": {2: "a", None: "b", (1, 2): "c", "2": "d", 1.5: "e", date(2026, 1, 2): "f"},
    "like_a_tag": [{"!tuple": [1]}, {"!attached": [0, 1]}, {"!a": 1, "!b": 2}, '{"!tuple":[1]}'],
    "only_a_tag": {"!tuple": [1]},
    "bytes": b"\x00\n\xff,",
    "bytearray": bytearray(b"ab"),
    "attachments": [b"a\n", 1, [b"b", b""], {"k": b"c"}],
    "collections": [OrderedDict(b=1, a=2), Counter("aab"), defaultdict(list, a=[1]), deque([1], 3), range(1, 9, 2)],
    "numbers": [Decimal("1.250"), Decimal("-Infinity"), 1 - 2j, UUID(int=5), Text("a")],
    "paths": [Path("/a/b c"), PurePosixPath("a"), PureWindowsPath("C:/a")],
    "dates": [
        date(2026, 3, 4),
        time(1, 2, 3, 4),
        time(1, tzinfo=PARIS, fold=1),
        datetime(2026, 3, 4, 5),
        datetime(2026, 3, 4, tzinfo=UTC),
        datetime(2026, 3, 4, tzinfo=timezone(timedelta(hours=-3, minutes=-30), "NST")),
        datetime(2026, 10, 25, 2, 30, tzinfo=PARIS, fold=1),
        datetime(2026, 3, 29, 2, 30, tzinfo=PARIS),
        timedelta(days=-1, microseconds=1),
    ],
    "pendulum": [
        pendulum.datetime(2026, 10, 25, 2, 30, tz="Europe/Paris", fold=0),
        pendulum.datetime(2026, 1, 2),
        pendulum.parse("2026-01-02T00:00:00+05:30"),
        pendulum.naive(2026, 1, 2),
        pendulum.date(2026, 1, 2),
        pendulum.time(1, 2),
        pendulum.duration(years=1, months=2, days=3, hours=4),
        pendulum.duration(hours=-1),
        pendulum.datetime(2026, 3, 1) - pendulum.datetime(2026, 1, 1),
    ],
    "enums": [Colour.RED, Access.READ | Access.WRITE],
    "namedtuple": Point(1, (2,)),
    "dataclasses": [Parcel(2, Parcel(1, b"x")), Price(3)],
    "attrs": Account(1),
    "pydantic": [Order(id=1, parcel=Parcel(2), gift=True), Link(url="https://example.org/a")],
    "serialized": Money(Decimal("1.5")),
    "arrays": [
        np.arange(6).reshape(2, 3).T,
        np.array(1.5),
        np.zeros((0, 3)),
        np.array(["a", "bc"]),
        np.array(["a", "bc"], dtype="T"),
        np.array([[1], "a", (2, 3)], dtype=object),
        np.array(["2026-01-02", "NaT"], dtype="datetime64[D]"),
        np.array([(1, 2.0)], dtype=[("a", ">i2"), ("b", "f4")]),
    ],
    "scalars": [
        np.int8(1),
        np.float32(0.1),
        np.float64("nan"),
        np.True_,
        np.str_("a"),
        np.bytes_(b"a"),
        np.complex64(1j),
    ],
    "frame": pd.DataFrame({"n": [1, 2], "s": ["a", "b"]}, index=pd.Index([10, 20], name="id")),
    "awkward_frame": awkward_frame(),
    "labels": [
        pd.DataFrame([[1, 2, 3]], columns=["a", "a", 0]),
        pd.DataFrame(np.eye(2), index=pd.date_range("2026-01-01", periods=2)),
        pd.DataFrame({"k": ["a", "a"], "j": [1, 2], "v": [1, 2]}).groupby(["k", "j"]).agg(["sum", "max"]),
        pd.DataFrame(),
        pd.DataFrame(index=[1, 2]),
        pd.DataFrame(columns=["a"]),
    ],
    "series": [pd.Series([1.5], index=["a"], name=("x", 1)), pd.Series([], dtype=object), pd.Index([1.5, 2])],
    "pandas_scalars": [
        pd.Timestamp("2026-01-02 03:04:05.000000006", tz=PARIS),
        pd.Timestamp("2026-01-02"),
        pd.Timedelta(1),
        pd.Period("2026-01"),
        pd.NaT,
        pd.NA,
    ],
    "polars": pl.DataFrame({"n": [1, None], "l": [[1], []], "c": pl.Series(["a", "b"], dtype=pl.Enum(["b", "a"]))}),
    "arrow": pa.table(
        {"l": [[1], None], "t": pa.array([1, 2], pa.timestamp("s")), "d": pa.array([7, 7]).dictionary_encode()}
    ),
    "nested_tables": {"a": (pl.DataFrame({"n": [1]}), pl.Series("s", [1])), "b": [pa.table({"n": [1]})]},
}
