"""The ids in use in one DAG. Tasks and groups share them."""

import re

from kubedag.exceptions import DuplicateTaskIdFound

_VALID = re.compile(r"[\w.-]{1,250}")
_NUMBERED = re.compile(r"(.*?)(?:__(\d+))?")


def check_id(text: object) -> None:
    if not isinstance(text, str) or not _VALID.fullmatch(text):
        raise ValueError(f"{text!r} cannot be an id: use up to 250 letters, digits, dots, dashes and underscores")


class Ids:
    def __init__(self) -> None:
        self._used: set[str] = set()
        self._highest: dict[str, int] = {}

    def claim(self, wanted: str) -> None:
        check_id(wanted)
        if wanted in self._used:
            raise DuplicateTaskIdFound(f"The id {wanted!r} is already used in this DAG")
        self._used.add(wanted)
        stem, number = _split(wanted)
        self._highest[stem] = max(number, self._highest.get(stem, 0))

    def unused(self, wanted: str) -> str:
        """The id itself if it is free, or else its stem with the next number after the highest in use."""
        if wanted not in self._used:
            return wanted
        stem, _ = _split(wanted)
        return f"{stem}__{self._highest[stem] + 1}"


def _split(full: str) -> tuple[str, int]:
    match = _NUMBERED.fullmatch(full)
    assert match
    return match[1], int(match[2] or 0)
