"""Checks that stored JSON has the shape of its type, so that damage shows when it is read and not somewhere later."""

import dataclasses
import functools
import math
from datetime import datetime
from types import UnionType
from typing import (
    Annotated,
    Any,
    Final,
    Literal,
    NotRequired,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

import typing_extensions
from pydantic import Field, StrictBool, StrictInt, StrictStr, TypeAdapter, ValidationError

_SCALARS: Final[dict[Any, Any]] = {
    str: StrictStr,
    int: StrictInt,
    bool: StrictBool,
    float: Annotated[float, Field(strict=True, gt=-math.inf, lt=math.inf)],
}


def check_shape(hint: Any, value: Any, what: str) -> None:
    """Raises ValueError. A dataclass stands for an object of its fields, and a tuple for an array."""
    try:
        _adapter(hint).validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, [what, *first['loc']]))}: {first['msg']}") from None


def check_dates(*dates: str | None) -> None:
    """Raises ValueError."""
    for date in dates:
        if date is not None and datetime.fromisoformat(date).utcoffset() is None:
            raise ValueError(f"the date {date} has no offset")


def row_of(kind: type, first: int = 0) -> Any:
    """The type of an array of the class's fields, from this one on."""
    return tuple[*list(get_type_hints(kind).values())[first:]]  # type: ignore[misc]


@functools.cache
def _adapter(hint: Any) -> TypeAdapter[Any]:
    return TypeAdapter(_strict(hint, ()))


def _strict(hint: Any, inside: tuple[Any, ...]) -> Any:
    """pydantic would convert scalars, and on Python 3.11 takes no TypedDict of the standard library."""
    if hint in inside:
        return dict[str, Any]
    if is_typeddict(hint) or dataclasses.is_dataclass(hint):
        required = getattr(hint, "__required_keys__", ())
        fields = {name: _strict(each, (*inside, hint)) for name, each in get_type_hints(hint).items()}
        fields = {name: each if name in required else NotRequired[each] for name, each in fields.items()}
        return typing_extensions.TypedDict(hint.__name__, fields)  # type: ignore[operator]
    origin: Any = get_origin(hint)
    if origin in (None, Literal):
        return _SCALARS.get(hint, hint)
    return (Union if origin is UnionType else origin)[tuple(_strict(each, inside) for each in get_args(hint))]
