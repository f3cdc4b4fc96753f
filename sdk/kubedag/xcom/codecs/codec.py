"""What a codec is, and the few things that codecs share."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from kubedag.xcom.tree import Walker


class Codec(NamedTuple):
    """A tag and the payload under it are part of the stored format: add to them, but never change them."""

    tag: str
    types: tuple[str, ...]
    """The classes that it writes, as top package and name."""
    write: Callable[[Any, Walker], Any]
    """Gives the payload, as a tree."""
    read: Callable[[Any], Any]
    """Gives the value. Tags inside the payload have been read already."""
    plain: Callable[[Any], Any]
    """Like `read`, but gives JSON and imports nothing."""


def library(name: str) -> Any:
    """A module that is imported on first use, and that the SDK does not depend on even for types."""
    return import_module(name)


def same(payload: Any) -> Any:
    return payload


def first(payload: Any) -> Any:
    return payload[0]


def as_bytes(data: memoryview) -> bytes:
    """Without a copy, if the attachment is a whole object."""
    return data.obj if isinstance(data.obj, bytes) and len(data.obj) == len(data) else data.tobytes()
