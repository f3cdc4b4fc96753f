"""Keeps text from outside a DAG from being read as code in the commands and SQL that templates make.

A template is rendered once more, from harmless stand-ins for that text. Whatever differs is marked as coming from
outside, whichever filters and macros it went through, and must mean nothing in the place where it has landed.
"""

from __future__ import annotations

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Final

from kubedag.definitions.context import Context, current_context
from kubedag.definitions.nesting import contents
from kubedag.exceptions import UnsafeText
from kubedag.templating.marks import MARK, Active, compare, mark, quote_marked, split_words, unmark, without_twins
from kubedag.templating.outside import StandIns, parts_of
from kubedag.templating.shell import check_arguments, check_script
from kubedag.templating.sql import ESCAPED_QUOTE, check_sql

if TYPE_CHECKING:
    import jinja2

    from kubedag.execution.dag_run import DagRun

_SAFE_FORMS: Final = {
    "shell": 'Write {{ value | quote }} with no quotes around it, or pass the value in `env` and write "$NAME"',
    "sql": "Pass the value in `parameters`, and write the driver's placeholder for it",
    "arguments": "Give the command as a list, or write {{ value | quote }} with no quotes around it",
    "variables": "Pass the value in `environment`",
    "literal": "Write the list or dict in Python, with a template for each value",
}


class Rendering:
    """The value of one template, and where in it text from outside may be."""

    def __init__(
        self, env: jinja2.Environment, source: str, context: Context, stand_ins: StandIns, run: DagRun
    ) -> None:
        from kubedag.execution.stand_in_context import stand_in_context
        from kubedag.templating.environment import joined
        from kubedag.templating.tracing import Trace

        self._texts = stand_ins.outside.texts
        self._all_texts = "\0".join(self._texts)
        self._trace = Trace(env, source)
        self._join = partial(joined, env)
        # Begun now, as the template may change what it is given.
        self._stand_in_context = stand_in_context(context, stand_ins, run)
        self._pieces = self._trace.first(context)
        self.value = self._join(piece.value for piece in self._pieces)

    def marked(self, text: str, language: str, *, roughly: bool = False) -> Iterator[str]:
        """Each place where this text is in the value. `roughly` marks all that expressions gave, rendering nothing."""
        quoted = {} if language == "sql" else self._trace.quoted
        if self.value == text == "".join(str(piece.value) for piece in self._pieces):
            yield self._marked_pieces(language, quoted, {} if roughly else self._counterparts)
            return
        # Native rendering has read the pieces as a Python literal, or has given an object.
        leaves, others = list(parts_of(self.value)), [] if roughly else self._harmless_leaves
        for at, leaf in enumerate(leaves):
            if str(leaf) == text:
                other = str(others[at]) if len(others) == len(leaves) else ""
                yield self._marked_piece(text, other, language, quoted)

    def check_literal(self) -> None:
        """If native rendering read the pieces as a list or dict, text from outside must not have shaped that."""
        if len(self._pieces) < 2 or not isinstance(self.value, dict | list | tuple | set):
            return
        marked = self._marked_pieces("literal", {}, self._counterparts)
        if (found := MARK.search(marked)) and _shape(self._join([marked])) != _shape(self.value):
            raise Active(found[0], "into a Python literal", "literal")

    @cached_property
    def _second(self) -> list[Any]:
        with current_context(context := self._stand_in_context()):
            return self._trace.second(context)

    @cached_property
    def _counterparts(self) -> dict[str, list[str]]:
        by_site = defaultdict(list)
        for piece in self._second:
            by_site[piece.site].append(str(piece.value))
        return by_site

    @cached_property
    def _harmless_leaves(self) -> list[Any]:
        return list(parts_of(self._join(piece.value for piece in self._second)))

    def _marked_pieces(self, language: str, quoted: Mapping[str, str], counterparts: Mapping[str, list[str]]) -> str:
        remaining = {site: iter(texts) for site, texts in counterparts.items()}
        known = {site: set(texts) for site, texts in counterparts.items()}
        parts = [""]
        for piece in self._pieces:
            text, other = str(piece.value), next(remaining.get(piece.site, iter(())), "")
            is_authors = piece.is_written or text in known.get(piece.site, ())
            part = without_twins(text) if is_authors else self._marked_piece(text, other, language, quoted)
            # A negative number has no stand-in, and after a minus it would begin a comment.
            if language == "sql" and not piece.is_written and parts[-1].endswith("-") and re.match(r"-\d", part):
                part = mark("-") + part[1:]
            parts += [part] if part else []
        return "".join(parts)

    def _marked_piece(self, text: str, other: str, language: str, quoted: Mapping[str, str]) -> str:
        """Also accepts the usual ways in which a DAG escapes text itself, unless the text came already escaped."""
        if language != "sql" and (given := self._quoted_by_shlex.get(text)) and not self._came_with(text):
            return quote_marked(mark(without_twins(given)))
        text, other = without_twins(text), without_twins(other)
        if not split_words(other, quoted)[1]:
            quoted = {word: quoted[word] for word in split_words(text, quoted)[1] if not self._came_with(word)}
        marked = compare(text, other, quoted)
        escapes = (
            {"''": ESCAPED_QUOTE}
            if language == "sql"
            else dict.fromkeys(("'\\''", "'\"'\"'"), quote_marked(mark("'"))[1:-1])
        )
        for escape, meaning in escapes.items():
            if mark(escape) in marked and not self._came_with(escape):
                marked = marked.replace(mark(escape), meaning)
        return marked

    @cached_property
    def _quoted_by_shlex(self) -> dict[str, str]:
        return {shlex.quote(text): text for text in self._texts}

    def _came_with(self, part: str) -> bool:
        return part in self._all_texts


class Guard:
    """Holds what an operator's fields were rendered from, and judges the texts in them."""

    def __init__(self) -> None:
        self._renderings: list[Rendering] = []
        self._relayed: dict[str, str] = {}

    def render(self, env: jinja2.Environment, source: str, context: Context, stand_ins: StandIns, run: DagRun) -> Any:
        self._renderings.append(Rendering(env, source, context, stand_ins, run))
        return self._renderings[-1].value

    def note_reference(self, value: Any, stand_ins: StandIns) -> None:
        for part in parts_of(value):
            if isinstance(part, str | list | dict):
                text, other = str(part), str(stand_ins.of_relayed(part))
                if text != other:
                    self._relayed[text] = compare(without_twins(text), without_twins(other), {})

    def marked(self, text: str, language: str = "shell", *, roughly: bool = False) -> list[str]:
        """One for each template or reference that gave this text."""
        found = [each for one in self._renderings for each in one.marked(text, language, roughly=roughly)]
        return [*found, *([self._relayed[text]] if text in self._relayed else [])]

    def check_field(self, name: str, value: Any, language: str, *, has_parameters: bool) -> None:
        check = partial(check_sql, has_parameters=has_parameters) if language == "sql" else check_script
        if name == "bash_command":
            value = str(value)  # Native rendering may have made an object of it, which is run as it is written out.
        if language == "shell" and isinstance(value, list | tuple):
            words = [str(word) for word in value]
            judge(name, lambda: check_arguments([self.most_marked(word) for word in words]))
            return
        for text in contents(value):
            if isinstance(text, str):
                self._check_text(name, text, language, check)

    def check_literals(self) -> None:
        for rendering in self._renderings:
            judge("a setting of the Pod", rendering.check_literal)

    def most_marked(self, text: str) -> str:
        return max(self.marked(text), key=lambda each: sum(map(ord, each)), default=without_twins(text))

    def _check_text(self, name: str, text: str, language: str, check: Callable[[str], None]) -> None:
        try:
            for marked in self.marked(text, language, roughly=True):
                check(marked)
        except Active:
            pass
        else:
            return
        for marked in self.marked(text, language):
            judge(name, partial(check, marked))


def _shape(value: Any) -> Any:
    if isinstance(value, dict):
        return {unmark(str(key)): _shape(item) for key, item in value.items()}
    return [_shape(item) for item in value] if isinstance(value, list | tuple | set) else None


def judge(field: str, check: Callable[[], None]) -> None:
    try:
        check()
    except Active as active:
        raise UnsafeText(
            f"Text from whoever started this run would put {active.character!r} {active.place} in {field}, "
            f"where it is not just text. {_SAFE_FORMS[active.language]}. "
            "If they may write code here, say so with {{ value | trusted }}"
        ) from None
