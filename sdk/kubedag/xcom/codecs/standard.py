"""Codecs for the built-in types and the standard library's, apart from dates and times."""

import json
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from typing import Any

from kubedag.xcom.codecs.codec import Codec, as_bytes, library, same
from kubedag.xcom.tree import Walker, paired

_FACTORIES: dict[str, Callable[[], Any]] = {
    factory.__name__: factory for factory in (list, dict, set, tuple, int, float, str, bool, Counter, deque)
}


def _items(value: Any, walker: Walker) -> Any:
    return walker.items(value)


def _members(value: Any, walker: Walker) -> Any:
    """Sorted where that is safe, so that equal sets are stored alike in every process."""
    return walker.items(sorted(value) if set(map(type, value)) in ({str}, {int}) else value, lambda _: "{...}")


def _pairs(value: Any, walker: Walker) -> Any:
    return walker.pairs(value)


def _plain_pairs(flat: list[Any]) -> dict[str, Any]:
    return {key if isinstance(key, str) else json.dumps(key): value for key, value in paired(flat)}


def _write_defaultdict(value: Any, walker: Walker) -> Any:
    """A factory of the user's own is code, which does not travel."""
    factory = next((name for name, known in _FACTORIES.items() if known is value.default_factory), None)
    return [factory, walker.pairs(value)]


def _write_int(value: int, _: Walker) -> Any:
    return hex(value)


def _plain_int(digits: str) -> int | str:
    number = int(digits, 16)
    return number if number.bit_length() < 2000 else digits


def _write_bytes(value: Any, _: Walker) -> memoryview:
    return memoryview(value.tobytes() if isinstance(value, memoryview) else value)


def _plain_bytes(data: memoryview) -> str:
    return f"<{len(data)} bytes>"


def _textual(module: str, name: str) -> Codec:
    """For a class that its own `str()` describes fully."""
    return Codec(
        f"{module}.{name}",
        (f"{module}.{name}",),
        lambda value, _: str(value),
        lambda text: getattr(library(module), name)(text),
        same,
    )


CODECS = [
    Codec("tuple", ("builtins.tuple",), _items, tuple, same),
    Codec("set", ("builtins.set",), _members, set, same),
    Codec("frozenset", ("builtins.frozenset",), _members, frozenset, same),
    Codec("dict", (), _pairs, lambda flat: dict(paired(flat)), _plain_pairs),
    Codec("int", ("builtins.int",), _write_int, lambda digits: int(digits, 16), _plain_int),
    Codec("complex", ("builtins.complex",), lambda value, _: complex.__repr__(value), complex, same),
    Codec("bytes", ("builtins.bytes", "builtins.memoryview"), _write_bytes, as_bytes, _plain_bytes),
    Codec("bytearray", ("builtins.bytearray",), _write_bytes, lambda data: bytearray(memoryview(data)), _plain_bytes),
    Codec(
        "range",
        ("builtins.range",),
        lambda value, walker: walker.items((value.start, value.stop, value.step)),
        lambda bounds: range(*bounds),
        lambda bounds: repr(range(*bounds)),
    ),
    Codec("OrderedDict", ("collections.OrderedDict",), _pairs, lambda flat: OrderedDict(paired(flat)), _plain_pairs),
    Codec("Counter", ("collections.Counter",), _pairs, lambda flat: Counter(dict(paired(flat))), _plain_pairs),
    Codec(
        "defaultdict",
        ("collections.defaultdict",),
        _write_defaultdict,
        lambda payload: defaultdict(_FACTORIES.get(payload[0]), paired(payload[1])),
        lambda payload: _plain_pairs(payload[1]),
    ),
    Codec(
        "deque",
        ("collections.deque",),
        lambda value, walker: [walker.items(value), value.maxlen],
        lambda payload: deque(*payload),
        lambda payload: payload[0],
    ),
    _textual("collections", "UserString"),
    _textual("decimal", "Decimal"),
    _textual("uuid", "UUID"),
    _textual("pathlib", "PosixPath"),
    _textual("pathlib", "PurePosixPath"),
    _textual("pathlib", "PureWindowsPath"),
]
