"""Stops a DAG file that asks for a setting whose value is not known, since its default might shape the graph."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple, NoReturn

from kubedag.setting_names import CONNECTION, VARIABLE, key_of, name_of
from kubedag.variables import ThisProcess, written_to


class Gap(NamedTuple):
    """A source of settings that has not been read."""

    cause: str
    prefix: str = ""
    """Of the names that it may hold."""
    overruled: frozenset[str] = frozenset()
    """Names that a later source sets anyway."""


NOT_YET = Gap("the namespace has not been asked")


def note_gaps(gaps: Sequence[Gap]) -> None:
    from kubedag_cli.terminal import note

    for cause in dict.fromkeys(gap.cause for gap in gaps):
        note(f"note: some settings may be missing or out of date: {cause}")


class NotKnown(BaseException):
    """No `Exception`, which files catch to fall back on a default."""


class _Listed(str):
    """A name that came from going through the environment, and that nobody asked for."""


@contextlib.contextmanager
def stopped_by(gaps: Sequence[Gap]) -> Iterator[None]:
    """It watches the environment itself, where `Variable`, `Connection` and `os.getenv` all end up."""
    if not gaps:
        yield
        return
    stops: list[NotKnown] = []
    own: set[str] = set()

    def stop(what: str, gap: Gap) -> NoReturn:
        stops.append(NotKnown(f"Needs {what} while it loads, which could not be looked up: {gap.cause}"))
        raise stops[-1]

    def ask(name: str) -> None:
        for prefix, noun in ((VARIABLE, "Variable"), (CONNECTION, "Connection")):
            if name.startswith(prefix):
                spellings = {name, name_of(prefix, key := key_of(prefix, name))}
                for gap in gaps:
                    if name.startswith(gap.prefix) and spellings.isdisjoint(own | gap.overruled):
                        stop(f"the {noun} {key!r}", gap)

    class Watched(os._Environ[str]):
        def __getitem__(self, name: str) -> str:
            if not isinstance(name, _Listed):
                ask(str(name))
            return super().__getitem__(name)

        def __setitem__(self, name: str, text: str) -> None:
            own.add(name)
            super().__setitem__(name, text)

        def __iter__(self) -> Iterator[str]:
            # It is worth a look-up, but no failure: most who go through the environment only copy it.
            if gaps[0].cause == NOT_YET.cause:
                stop("the environment", gaps[0])
            return (_Listed(name) if name.startswith((VARIABLE, CONNECTION)) else name for name in super().__iter__())

    class Listing(ThisProcess):
        def variables(self, name: str | None) -> dict[str, str | None]:
            for gap in gaps if name is None else ():
                if not gap.prefix.startswith(CONNECTION):
                    stop("the list of Variables", gap)
            return {}

    usual, os.environ.__class__ = os.environ.__class__, Watched
    try:
        with written_to(Listing()):
            yield
    finally:
        os.environ.__class__ = usual
        # Even if the file has caught it.
        if stops:
            raise stops[0] from None
