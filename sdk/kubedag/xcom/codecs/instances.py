"""Codecs for instances of the user's own classes. Each payload starts with the name of the class.

State is put back directly rather than through `__init__`, so that converters and `__post_init__` do not apply twice.
"""

import sys
from collections import namedtuple
from collections.abc import Callable, Iterable
from enum import Enum
from functools import cached_property, lru_cache
from types import MemberDescriptorType
from typing import Any

from kubedag.xcom.classes import class_name, find_class
from kubedag.xcom.codecs.codec import Codec, library
from kubedag.xcom.errors import Unreadable, Unstorable
from kubedag.xcom.tree import Walker

_ATTRS_HASH = "_attrs_cached_hash"


def _is_model(cls: type) -> bool:
    return "pydantic.main" in sys.modules and issubclass(cls, sys.modules["pydantic.main"].BaseModel)


KINDS: dict[str, Callable[[type], bool]] = {
    "enum": lambda cls: issubclass(cls, Enum),
    "serialized": lambda cls: all(callable(getattr(cls, name, None)) for name in ("serialize", "deserialize")),
    "pydantic": _is_model,
    "dataclass": lambda cls: hasattr(cls, "__dataclass_fields__"),
    "attrs": lambda cls: hasattr(cls, "__attrs_attrs__"),
    "namedtuple": lambda cls: issubclass(cls, tuple) and hasattr(cls, "_fields"),
}
"""By tag, in order of precedence. The same test chooses the codec and vets the class that stored data names."""


def _class(name: str, tag: str) -> Any:
    return find_class(name, f"of the kind {tag!r}", KINDS[tag])


def _last(payload: Any) -> Any:
    return payload[-1]


def _write_serialized(value: Any, walker: Walker) -> Any:
    cls = type(value)
    (data,) = walker.items([value.serialize()], lambda _: ".serialize()")
    return [class_name(cls), walker.tree(getattr(cls, "__version__", 0)), data]


def _read_serialized(payload: Any) -> Any:
    name, version, data = payload
    return _class(name, "serialized").deserialize(data, version)


def _fields(cls: Any) -> list[str]:
    fields = cls.__attrs_attrs__ if KINDS["attrs"](cls) else library("dataclasses").fields(cls)
    return [field.name for field in fields]


@lru_cache(maxsize=256)
def _slots(cls: Any) -> list[str]:
    return [name for name in dir(cls) if _is_slot(cls, name)]


def _is_slot(cls: type, name: str) -> bool:
    return not name.startswith("__") and isinstance(getattr(cls, name, None), MemberDescriptorType)


def _write_state(value: Any, walker: Walker) -> Any:
    cls: type = type(value)
    if built_in := next((base for base in cls.__mro__[:-1] if base.__module__ == "builtins"), None):
        raise Unstorable(
            value, f"its base {built_in.__name__} holds more than fields: give it serialize() and deserialize()"
        )
    # The other slots of an attrs class are its caches.
    slots = () if KINDS["attrs"](cls) else _slots(cls)
    state = {name: getattr(value, name) for name in (*_fields(cls), *slots) if hasattr(value, name)}
    for name, attribute in getattr(value, "__dict__", {}).items():
        if not name.startswith("__") and not isinstance(getattr(cls, name, None), cached_property):
            state.setdefault(name, attribute)
    if hasattr(value, _ATTRS_HASH):
        state[_ATTRS_HASH] = None  # Each process hashes text differently.
    return [class_name(cls), walker.attributes(state)]


def _state_codec(tag: str) -> Codec:
    def read(payload: Any) -> Any:
        name, state = payload
        cls = _class(name, tag)
        value = object.__new__(cls)
        fields = _fields(cls)
        for attribute, item in state.items():
            if attribute in fields or _is_slot(cls, attribute):
                object.__setattr__(value, attribute, item)
            else:
                vars(value)[attribute] = item  # Not setattr, which could run a property.
        return value

    return Codec(tag, (), _write_state, read, _last)


def _write_model(value: Any, walker: Walker) -> Any:
    cls = type(value)
    state = value.__getstate__()
    try:
        fields = walker.attributes(
            {name: item for name, item in state.pop("__dict__").items() if name in cls.model_fields}
        )
        return [class_name(cls), walker.tree(state), fields]
    except Unstorable:
        # Pydantic has a JSON form for more types, such as URLs. It masks secrets, so see that it comes back equal.
        try:
            dump = value.model_dump(mode="json", by_alias=True, round_trip=True)
            if _validate(cls, dump) == value:
                return [class_name(cls), None, walker.tree(dump)]
        except ValueError:
            pass
        raise


def _validate(cls: Any, dump: Any) -> Any:
    return cls.model_validate_json(library("json").dumps(dump))


def _read_model(payload: Any) -> Any:
    name, state, fields = payload
    cls = _class(name, "pydantic")
    if state is None:
        return _validate(cls, fields)
    value = object.__new__(cls)
    value.__setstate__({**state, "__dict__": fields})
    return value


def _plain_model(payload: Any) -> Any:
    _, state, fields = payload
    return {**fields, **(state.get("__pydantic_extra__") or {})} if state else fields


def _write_namedtuple(value: Any, walker: Walker) -> Any:
    fields = list(value._fields)
    return [class_name(type(value)), fields, walker.items(value, lambda at: f".{fields[at]}")]


def _read_namedtuple(payload: Any) -> Any:
    name, fields, items = payload
    try:
        cls = _class(name, "namedtuple")
    except Unreadable:
        cls = None
    if cls is None or list(cls._fields) != fields:
        # Database drivers and pandas make a row class for each query, which no other process has.
        cls = _row_class(name, tuple(fields))
    return cls._make(items)


@lru_cache(maxsize=256)
def _row_class(name: str, fields: Iterable[str]) -> Any:
    return namedtuple(name.replace(":", ".").rpartition(".")[2], fields, rename=True)


CODECS = [
    Codec(
        "enum",
        (),
        lambda value, walker: [class_name(type(value)), walker.tree(value.value)],
        lambda payload: _class(payload[0], "enum")(payload[1]),
        _last,
    ),
    Codec("serialized", (), _write_serialized, _read_serialized, _last),
    Codec("pydantic", (), _write_model, _read_model, _plain_model),
    _state_codec("dataclass"),
    _state_codec("attrs"),
    Codec("namedtuple", (), _write_namedtuple, _read_namedtuple, _last),
]
