"""Marked text: a command in which each character that came from outside stands as a private-use twin.

A twin means nothing to a shell or to SQL, so marked text reads as its author meant it, and shows where each
character from outside has landed. It is only ever judged, never run.
"""

import re
from collections.abc import Mapping
from typing import Final

_SHIFT: Final = 0xF0000
MARK: Final = re.compile("[\U000f0000-\U000fffff]")
_SLOT: Final = "\U00100000"
"""Stands for one result of `quote` while two texts are compared."""
_WORD: Final = re.compile(r"(?=('[^']*'(?:\\''[^']*')*))")
_RESERVED: Final = re.compile("[\U000f0000-\U00100000]")


class Active(Exception):
    """A character from outside has a meaning where it landed."""

    def __init__(self, character: str, place: str, language: str) -> None:
        super().__init__(character, place, language)
        self.character = unmark(character)
        self.place = place
        self.language = language


def mark(text: str) -> str:
    return "".join(chr(_SHIFT + ord(each)) if ord(each) <= 0xFFFF else each for each in text)


def unmark(text: str) -> str:
    return MARK.sub(lambda found: chr(ord(found[0]) - _SHIFT), text)


def without_twins(text: str) -> str:
    """Text must not be able to pass for marks."""
    return _RESERVED.sub("\ufffd", text)


def quote(value: object) -> str:
    """One shell word that means exactly this text."""
    return "'" + str(value).replace("'", "'\\''") + "'"


def quote_marked(text: str) -> str:
    return quote(text).replace(mark("'"), "'\\" + mark("'") + "'")


def compare(real: str, harmless: str, quoted: Mapping[str, str]) -> str:
    """`real`, marked wherever it differs from what the same expression gave for harmless stand-ins.

    `quoted` has the results of `quote`, each with what it was given. Their quotes are the author's.
    """
    if real == harmless:
        return real
    (real, words), (harmless, counterparts) = split_words(real, quoted), split_words(harmless, quoted)
    if len(real) == len(harmless):
        marked = "".join(own if own == other else mark(own) for own, other in zip(real, harmless, strict=True))
    else:
        start = _shared(real, harmless)
        end = len(real) - _shared(real[start:][::-1], harmless[start:][::-1])
        marked = real[:start] + mark(real[start:end]) + real[end:]
    others = [quoted[word] for word in counterparts] if len(counterparts) == len(words) else [""] * len(words)
    insides = (compare(quoted[word], other, quoted) for word, other in zip(words, others, strict=True))
    return re.sub(_SLOT, lambda _: quote_marked(next(insides)), marked)


def _shared(one: str, other: str) -> int:
    """How many characters both begin with."""
    differences = (at for at, (left, right) in enumerate(zip(one, other, strict=False)) if left != right)
    return next(differences, min(len(one), len(other)))


def split_words(text: str, quoted: Mapping[str, str]) -> tuple[str, list[str]]:
    """The text with a slot for each result of `quote`, and those results."""
    parts, words, done = [], [], 0
    for found in _WORD.finditer(text) if quoted else ():
        if found.start() >= done and found[1] in quoted:
            parts.append(text[done : found.start()])
            words.append(found[1])
            done = found.end(1)
    return _SLOT.join([*parts, text[done:]]), words
