"""Turns a value into a tree that `json` can write without losing anything.

Whatever JSON has no type for becomes a tag: an object whose only key starts with "!". Binary data stays in the tree as
a `memoryview`, for `records` to attach.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any

from kubedag.xcom.errors import Unstorable

if TYPE_CHECKING:
    from kubedag.xcom.codecs.codec import Codec

MARK = "!"
MAX_DEPTH = 100
_SCALARS = frozenset({str, float, bool, type(None)})
_JSON_TYPES = _SCALARS | {int, list, dict}
# Python may refuse to convert integers of more than 640 digits to or from decimal text.
_HUGE = 10**600


def is_plain(value: object) -> bool:
    """Whether `json` alone gives the value back as it is. Works a level at a time, which keeps the loops in C."""
    level: list[Any] = [value]
    for _ in range(MAX_DEPTH):
        types = set(map(type, level))
        if not types <= _JSON_TYPES:
            return False
        if int in types and max(map(abs, _only(int, level, types))) >= _HUGE:
            return False
        lists, dicts = (_distinct(_only(kind, level, types)) for kind in (list, dict))
        if not lists and not dicts:
            return True
        if not set(map(type, chain.from_iterable(dicts))) <= {str}:
            return False
        if any(_looks_like_tag(each) for each in dicts if len(each) == 1):
            return False
        level = [*chain.from_iterable(lists), *chain.from_iterable(map(dict.values, dicts))]
    return False


def _only(kind: type, level: list[Any], types: set[type]) -> list[Any]:
    if kind not in types:
        return []
    return level if len(types) == 1 else [each for each in level if type(each) is kind]


def _distinct(containers: list[Any]) -> Collection[Any]:
    """Without this, a list that holds itself twice would double with each level."""
    return dict(zip(map(id, containers), containers, strict=True)).values()


def _looks_like_tag(mapping: Mapping[str, Any]) -> bool:
    return len(mapping) == 1 and next(iter(mapping)).startswith(MARK)


class Walker:
    """One pass over one value. Codecs call back into it for the values inside theirs."""

    def __init__(self, *, text_keys: bool = False) -> None:
        self._text_keys = text_keys
        self._open: set[int] = set()

    def tree(self, value: Any) -> Any:
        kind = type(value)
        if kind in _SCALARS or (kind is int and -_HUGE < value < _HUGE):
            return value
        if id(value) in self._open:
            raise Unstorable(value, "it contains itself")
        if len(self._open) >= MAX_DEPTH:
            raise Unstorable(value, f"it is nested more than {MAX_DEPTH} deep")
        self._open.add(id(value))
        try:
            if kind is list:
                return self.items(value)
            if kind is dict:
                return self.mapping(value)
            return self._tagged(value)
        finally:
            self._open.remove(id(value))

    def items(self, values: Iterable[Any], step: Callable[[int], str] = "[{}]".format) -> list[Any]:
        """The tree of each value. `step` names a position for an error message."""
        if type(values) is list and len(values) > 32 and is_plain(values):
            return values
        trees: list[Any] = []
        try:
            for value in values:
                trees.append(value if type(value) in _SCALARS else self.tree(value))
        except Unstorable as error:
            error.steps.append(step(len(trees)))
            raise
        return trees

    def pairs(self, mapping: Mapping[Any, Any]) -> list[Any]:
        """Keys and values in turn."""
        flat = list(chain.from_iterable(mapping.items()))
        return self.items(flat, lambda at: f"[{flat[at - 1]!r:.60}]" if at % 2 else f".keys()[{at // 2}]")

    def mapping(self, mapping: Mapping[Any, Any]) -> Any:
        if self._text_keys and not set(map(type, mapping)) <= {str}:
            mapping = _with_text_keys(mapping)
        flat = self.pairs(mapping)
        if set(map(type, mapping)) <= {str} and not _looks_like_tag(mapping):
            return dict(paired(flat))
        return {f"{MARK}dict": flat}

    def attributes(self, values: Mapping[str, Any]) -> Any:
        """Like `mapping`, for the attributes of an object."""
        names = list(values)
        trees = self.items(values.values(), lambda at: f".{names[at]}")
        return dict(zip(names, trees, strict=True))

    def _tagged(self, value: Any) -> Any:
        kind: type = type(value)
        if codec := _codec_for(kind):
            try:
                return {MARK + codec.tag: codec.write(value, self)}
            except (Unstorable, RecursionError):
                raise
            except ModuleNotFoundError as error:
                raise Unstorable(value, f"that needs the package {error.name}, which is not installed") from error
            except Exception as error:
                raise Unstorable(value, f"{type(error).__name__}: {error}") from error
        if isinstance(value, Mapping):
            return self.mapping(value)
        # These copy out the built-in value, whatever the subclass does to `str()` and the like.
        if isinstance(value, str):
            return str.__str__(value)
        if isinstance(value, float):
            return float.__float__(value)
        if isinstance(value, Sequence):
            return self.items(list(value))
        raise Unstorable(
            value,
            "convert it to a list, a dict or a dataclass, give its class serialize() and deserialize(), "
            "or set an xcom_backend",
        )


def _with_text_keys(mapping: Mapping[Any, Any]) -> dict[str, Any]:
    renamed = {str(key): value for key, value in mapping.items()}
    if len(renamed) < len(mapping):
        raise Unstorable(mapping, "two of its keys are the same as text; set xcom_text_keys=False on the DAG")
    return renamed


@lru_cache(maxsize=1024)
def _codec_for(kind: type) -> "Codec | None":
    from kubedag.xcom.codecs import codec_for  # Plain values never pay for this import.

    return codec_for(kind)


def paired(flat: Iterable[Any]) -> Iterable[tuple[Any, Any]]:
    """The inverse of `Walker.pairs`."""
    each = iter(flat)
    return zip(each, each, strict=True)
