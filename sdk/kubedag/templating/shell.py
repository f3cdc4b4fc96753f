"""Judges a marked shell script, by reading it as far as it takes to know what quotes each character is in."""

import re
from collections.abc import Sequence
from typing import Final, NamedTuple

from kubedag.templating.marks import MARK, Active, mark, unmark
from kubedag.templating.programs import (
    KEYWORDS,
    SHELLS,
    program_of,
    programs_of,
    runs_its_input,
    scripts_in,
    statements_in,
)
from kubedag.templating.sql import check_sql

_PLAIN: Final = re.compile(r"[\w./:,+=@%-]|[^\s\x00-\x7f]")
_EXPANDING: Final = '"$`\\'
_INERT: Final = f"[^{re.escape(_EXPANDING)}{mark(_EXPANDING)}]+"
_WORD_ENDS: Final = " \t\n;&|()<>"
_JOINING: Final = frozenset({"eval", "ssh", "trap", "watch"})
"""Programs whose arguments, joined, are a script."""
_SQL_CLIENTS: Final = frozenset({"psql", "mysql", "mariadb", "sqlite3"})
_SUBSCRIPTING: Final = frozenset({"let", "declare", "typeset", "local", "read", "unset"})
_COMPARISONS: Final = frozenset({"-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-v"})


def check_script(text: str) -> None:
    if MARK.search(text):
        _Reader(text).commands()


def check_arguments(words: Sequence[str]) -> None:
    """A program and its arguments are data, unless the program is known to read one of them as code."""
    for script in scripts_in(words):
        check_script(script)
    for program, rest in programs_of(words):
        if program in _JOINING:
            check_script(" ".join(rest))
        elif program in _SQL_CLIENTS:
            for statement in statements_in(program, rest):
                check_sql(statement)
    program, rest = program_of(words)
    is_comparing = program != "grep" and _COMPARISONS.intersection(map(unmark, words))
    if program in _SUBSCRIPTING or (is_comparing and program not in _JOINING | _SQL_CLIENTS):
        # Bash takes these words as arithmetic or as names, and runs what `a[$(...)]` holds however it was quoted.
        for word in rest:
            if "[" in unmark(word):
                _refuse(word, "$`", "in arithmetic or a variable's name")


def _check_input(text: str, words: Sequence[str]) -> None:
    for program, rest in programs_of(words):
        if program == "ssh" or (program in SHELLS and runs_its_input(program, rest)):
            check_script(text)
        elif program in _SQL_CLIENTS:
            check_sql(text)
    for script in scripts_in(words):  # Its first command inherits the input.
        _check_input(text, script.split())


def _refuse(text: str, active: str, place: str) -> None:
    for character in mark(active):
        if character in text:
            raise Active(character, place, "shell")


def _only_plain(text: str, place: str) -> None:
    for character in MARK.findall(text):
        if not _PLAIN.fullmatch(unmark(character)):
            raise Active(character, place, "shell")


class _HereDocument(NamedTuple):
    end: str
    expands: bool
    strips_tabs: bool
    command: list[str]


class _Reader:
    """Methods that read a part of a word give what the program would get for it, with `x` for an expansion."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0
        self._documents: list[_HereDocument] = []

    def commands(self, *, nested: bool = False) -> None:
        """To the end or, if `nested`, to the bracket that closes `$(`."""
        words: list[str] = []
        opened: list[str] = []
        while self._peek():
            if self._take(r"[ \t]+|\\\n|[0-9]+(?=[<>])"):
                continue
            if comment := self._take(r"#[^\n]*"):
                _refuse(comment, "\n", "in a comment")
            elif self._take(r"\((?=\()"):
                self._enclosed("(", ")")
            elif self._take(r"<<<[ \t]*"):
                _check_input(self._word(), words)
            elif arrows := self._take(r"<<-?[ \t]*"):
                start, end = self._at, self._word()
                _only_plain(end, "in the name of a here-document")
                expands = not re.search(r"""['"\\]""", self._text[start : self._at])
                self._documents.append(_HereDocument(unmark(end), expands, "-" in arrows, words))
            elif self._take(r">&[ \t]*"):  # Bash expands this word twice.
                _only_plain(self._word(), "after >&")
            elif self._take(r"(?:<&|&>|>\||[<>])[ \t]*"):
                self._word()  # A file's name is no argument.
            elif operator := self._take(r"[;&|()\n]"):
                check_arguments(words)
                words = []
                if operator == "\n":
                    self._here_documents()
                elif operator == "(":
                    opened.append("(")
                elif operator == ")" and opened[-1:] == ["("]:
                    opened.pop()
                elif operator == ")" and nested and not opened:
                    return
            else:
                words.append(self._command_word(words, opened))
        check_arguments(words)
        if nested:
            self._unclosed()

    def _command_word(self, before: list[str], opened: list[str]) -> str:
        start, word = self._at, self._word()
        written = self._text[start : self._at]
        if re.match(r"\w*\[.*\]\+?=", written, re.DOTALL):
            _refuse(written.partition("]=")[0], "$`", "in a subscript")
        if all(each in KEYWORDS for each in before):
            if re.match(r"\w+\+?=", unmark(written)):
                _refuse(written.partition("=")[0], "=", "at the start of a command")
            # The patterns of a `case` end in a bracket that closes nothing.
            if unmark(written) == "case":
                opened.append("case")
            elif unmark(written) == "esac" and opened[-1:] == ["case"]:
                opened.pop()
        return word

    def _word(self) -> str:
        parts = []
        while self._peek() and self._peek() not in _WORD_ENDS:
            if (quoted := self._quoted()) is not None:
                parts.append(quoted)
            else:
                parts.append(self._take(r"""[^ \t\n;&|()<>'"\\$`]+"""))
                _only_plain(parts[-1], "outside quotes")
        return "".join(parts)

    def _quoted(self) -> str | None:
        """Whatever starts here with a quote, a backslash or a dollar."""
        if escape := self._take(r"\\.?"):
            # `quote` writes a quote in this way.
            _only_plain(escape.replace(mark("'"), ""), "after a backslash")
            return escape[1:].strip("\n")
        if string := self._take(r"'[^']*'"):
            _refuse(string, "'", "inside single quotes")
            return string[1:-1]
        if string := self._take(r"\$'(?:\\.|[^'\\])*'"):
            _refuse(string, "'\\", "inside $'...'")
            return string[2:-1]
        if self._take(r"\$?'"):
            self._unclosed()
            return ""
        if self._take(r'\$?"'):
            return self._expanding('"', "inside double quotes")
        return self._expansion()

    def _expanding(self, end: str, place: str) -> str:
        """The inside of double quotes or, with no `end`, of a here-document."""
        parts = []
        escapable = "$`\\\n" + end
        while (character := self._peek()) != end:
            following = self._peek(1)
            if not character:
                self._unclosed()
                break
            if (expanded := self._take(_INERT) or self._expansion()) is not None:
                parts.append(expanded)
                continue
            _refuse(character, "$`" + end, place)
            if unmark(character) == "\\" and unmark(following) in escapable:
                _refuse(character + following, escapable, place)
                character = following.strip("\n")
                self._at += 1
            elif character == "\\":
                _refuse(following, "'", place)  # Where `quote` wrote this, it would not be read as a quote.
            parts.append(character)
            self._at += 1
        self._at += len(end)
        return "".join(parts)

    def _expansion(self) -> str | None:
        if self._take(r"\$(?:SHELL|BASH)\b|\$\{(?:SHELL|BASH)\}"):
            return "sh"
        if self._take(r"\$\((?=\()"):
            self._enclosed("(", ")")
        elif self._take(r"\$\("):
            self.commands(nested=True)
        elif self._take(r"\$\{"):
            self._enclosed("", "}")
        elif self._take(r"\$\["):
            self._enclosed("[", "]")
        elif script := self._take(r"`(?:\\.|[^`\\])*`"):
            _refuse(script, "`\\" + '$"' * ("\\" in script), "inside backquotes")
            if '\\"' in script:  # What this means depends on the quotes around the backquotes.
                _only_plain(script, "inside backquotes")
            check_script(re.sub(r"\\([$`\\])", r"\1", script[1:-1]))
        elif self._take("`"):
            self._unclosed()
        elif self._take(r"\$\$?"):
            if MARK.match(self._peek()) and not unmark(self._peek()).isalnum():
                raise Active(self._peek(), "after a dollar", "shell")
        else:
            return None
        return "x"

    def _enclosed(self, opening: str, closing: str) -> None:
        """Arithmetic or `${...}`, where quotes do not protect."""
        depth = 1
        while depth and (character := self._peek()):
            start = self._at
            if self._quoted() is None:
                depth += (character == opening) - (character == closing)
                self._at += 1
            if not re.match(r"\$\((?!\()|`", self._text[start : start + 3]):
                _only_plain(self._text[start : self._at], "in arithmetic or ${...}")
        if depth:
            self._unclosed()

    def _here_documents(self) -> None:
        documents, self._documents = self._documents, []
        for document in documents:
            body = ""
            while line := self._take(r"(?:\\.|[^\n])*\n?" if document.expands else r"[^\n]*\n?"):
                joined = line.replace("\\\n", "") if document.expands else line
                ends = [each.lstrip("\t" * document.strips_tabs) == document.end for each in unmark(joined).split("\n")]
                if any(ends[:-1] if line.endswith("\n") else ends):
                    if MARK.search(line):
                        raise Active(document.end, "on a line that ends a here-document", "shell")
                    break
                body += line
            if document.expands:
                body = _Reader(body)._expanding("", "in a here-document")
            _check_input(body, document.command)

    def _unclosed(self) -> None:
        """The script is broken or was misread, so no quote in it can be relied on."""
        _only_plain(self._text, "in a script with an unclosed quote or bracket")
        self._at = len(self._text)

    def _peek(self, ahead: int = 0) -> str:
        return self._text[self._at + ahead : self._at + ahead + 1]

    def _take(self, pattern: str) -> str:
        if not (found := re.compile(pattern, re.DOTALL).match(self._text, self._at)):
            return ""
        self._at = found.end()
        return found[0]
