"""What a run was given from outside its DAG's files, and harmless stand-ins for it."""

from __future__ import annotations

import base64
import contextlib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, Final

from kubedag.definitions.params import Param, ParamsDict

# Numbers, dates, paths and words have none of these. A sign or slash at an edge could join a comment's opening.
_UNPLAIN: Final = re.compile(r"[^\w./:,+-]|(?<!\w)[+-]|[+-](?!\w)|/\Z")
_HERE_DOCUMENT: Final = re.compile(r"""<<-?\s*['"\\]?([\w.-]+)""")


def harmless(text: str) -> str:
    """As long as the text, so that the two can be compared by position."""
    return _UNPLAIN.sub("x", text)


def parts_of(value: Any) -> Iterator[Any]:
    """A value and all that is in it, keys included."""
    yield value
    if isinstance(value, dict | list | tuple | set):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from parts_of(item)


class Outside:
    def __init__(self, conf: Mapping[str, Any], params: ParamsDict, others: Iterable[Any]) -> None:
        """`others` are run ids and the extras of asset events."""
        self.params = params
        self.conf = conf
        given = [value for name, value in conf.items() if not self.is_authors(name, value)]
        self.parts = list(parts_of([*given, *(name for name in conf if name not in params), *others]))[1:]
        self.texts = {part for part in self.parts if isinstance(part, str)}
        self.unplain = {text for text in self.texts if _UNPLAIN.search(text)}
        self._is_plain = all(map(_is_plain, self.parts))

    @cached_property
    def traces(self) -> set[str]:
        """What is left of each active text when it is trimmed or its case is changed. Spaces alone are too common."""
        forms = {form for text in self.unplain for form in (text, text.strip(), text.lstrip(), text.rstrip())}
        return {_folded(form) for form in forms if form.strip(" ") and _UNPLAIN.search(form)}

    def param(self, name: str) -> Param:
        return self.params.get_param(name) if name in self.params else Param()

    def is_authors(self, name: str, value: Any) -> bool:
        """Whether the DAG itself offers this value for a param: as its default, or as a choice."""
        param = self.param(name)
        if value in (param.value, *param.schema.get("enum", ())):
            return True
        items = param.schema.get("items")
        choices = [*(param.value if isinstance(param.value, list) else ())]
        choices += items.get("enum", ()) if isinstance(items, dict) else ()
        return bool(choices) and isinstance(value, list) and all(item in choices for item in value)

    def is_offered(self, name: str) -> bool:
        """Whether a param has this name, or has it as a key in its default or schema."""
        parts = parts_of([[param.value, param.schema] for param in map(self.param, self.params)])
        return name in self.params or any(isinstance(part, dict) and name in part for part in parts)

    def stand_ins(self, source: str, *, may_decode: bool) -> StandIns | None:
        """None if nothing from outside could be active in what this template gives."""
        ends = {end.lower() for end in _HERE_DOCUMENT.findall(source)}
        words = {text for text in self.texts if text.lower() in ends or (may_decode and _is_encoded(text))}
        return None if self._is_plain and not words else StandIns(self, words)


def _folded(text: str) -> str:
    """The same for every case of a text. `casefold` alone tells a dotless i from its capital."""
    return text.upper().casefold()


def _is_plain(part: Any) -> bool:
    """A list or dict is not, as it is written with brackets, quotes and spaces."""
    return not isinstance(part, dict | list) and not _UNPLAIN.search(str(part))


def _is_encoded(text: str) -> bool:
    """Whether a filter or macro of the DAG's own could decode this word into something active."""
    for decode in (bytes.fromhex, lambda word: base64.b64decode(word.replace("-", "+").replace("_", "/") + "==")):
        with contextlib.suppress(ValueError):
            if len(text) > 3 and re.search(r"[ -/:-@\[-`{-~\n]", harmful := decode(text).decode()):
                return harmless(harmful) != harmful
    return False


class StandIns:
    def __init__(self, outside: Outside, words: Collection[str]) -> None:
        """`words` look plain, but are not to be taken as such."""
        self.outside = outside
        self._words = words

    def of(self, value: Any, *, is_expected: bool = False) -> Any:
        """Where the author expects a list or dict, the punctuation that it is written with is the author's."""
        if isinstance(value, str):
            return "x" * len(value) if value in self._words else harmless(value)
        if isinstance(value, dict):
            items = {self.of(key): self.of(item) for key, item in value.items()}
            return _Dict(items) if is_expected else _UnexpectedDict(items)
        if isinstance(value, list):
            return (list if is_expected else _UnexpectedList)(map(self.of, value))
        return value

    def of_params(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """For the conf, or the params that it was laid over."""
        outside, twin = self.outside, _Dict()
        for name, value in values.items():
            param = outside.param(name)
            kind = "array" if isinstance(value, list) else "object"
            if outside.is_authors(name, value) and name in outside.conf:
                twin[name] = value
            elif name in outside.conf:
                is_expected = type(param.value) is type(value) or kind in param.schema.get("type", ())
                twin[name if name in outside.params else self.of(name)] = self.of(value, is_expected=is_expected)
            elif name in outside.params:
                twin[name] = value if value == outside.params[name] else self.of_relayed(value)
            else:
                twin[self.of_relayed(name)] = self.of_relayed(value)
        return twin

    def of_relayed(self, value: Any) -> Any:
        """For a value that may hold text from outside which a task passed on, perhaps a little changed."""
        if isinstance(value, str):
            return self.of(value) if value in self.outside.texts else self._without_traces(value)
        if type(value) is dict:
            return _Dict({self.of_relayed(key): self.of_relayed(item) for key, item in value.items()})
        return type(value)(map(self.of_relayed, value)) if type(value) in (list, tuple) else value

    def _without_traces(self, text: str) -> str:
        folded, traces = _folded(text), self.outside.traces
        if folded in traces or folded in map(_folded, self._words):
            return harmless(text) if folded in traces else "x" * len(text)
        if harmless(text) == text or not (found := [trace for trace in traces if trace in folded]):
            return text
        # Folding makes several characters of some.
        places = [at for at, character in enumerate(text) for _ in _folded(character)]
        twin = list(text)
        for trace in found:
            at = -1
            while (at := folded.find(trace, at + 1)) >= 0:
                start, end = places[at], places[at + len(trace) - 1] + 1
                twin[start:end] = harmless("".join(twin[start:end]))
        return "".join(twin)


class Unexpected:
    """A list or dict where the author may have expected a word. Written out, it too must be harmless."""

    def __repr__(self) -> str:
        return harmless(super().__repr__())


class _Dict(dict[Any, Any]):
    """A template still asks for the real keys."""

    def __missing__(self, key: Any) -> Any:
        if isinstance(key, str) and harmless(key) != key:
            return self[harmless(key)]
        raise KeyError(key)

    def get(self, key: Any, default: Any = None) -> Any:
        try:
            return self[key]
        except KeyError:
            return default


class _UnexpectedDict(Unexpected, _Dict):
    pass


class _UnexpectedList(Unexpected, list[Any]):
    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return _UnexpectedList(found) if isinstance(index, slice) else found

    def __add__(self, other: Any) -> Any:
        return _UnexpectedList([*self, *other])

    def __mul__(self, times: Any) -> Any:
        return _UnexpectedList([*self] * times)
