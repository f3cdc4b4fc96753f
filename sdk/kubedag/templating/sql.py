"""Judges marked SQL. The dialect is not known, so the text must be data in each way that databases read it."""

import re
from collections.abc import Sequence
from typing import Final

from kubedag.templating.marks import MARK, Active, mark, unmark

ESCAPED_QUOTE: Final = mark("\x01")
"""Stands for a quote from outside that the template has doubled."""

_STRING: Final = r"'[^']*'"
_ESCAPING: Final = r"'(?:\\.|[^'\\])*'"
_NAME: Final = r'"[^"]*"|`[^`]*`'
_BLOCK: Final = r"/\*.*?(?:\*/|\Z)"
_DOLLARS: Final = r"(?<![\w$])(?P<tag>\$(?:[^\W\d]\w*)?\$)"
_BACKSLASHES: Final = rf"""{_ESCAPING}|"(?:\\.|[^"\\])*"|`[^`]*`"""
_READINGS: Final = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        # The standard, which is also how the body of a function between dollars is read.
        rf"{_STRING}|{_NAME}|--[^\n]*|{_BLOCK}",
        # SQLite and SQL Server.
        rf"{_STRING}|{_NAME}|\[[^\]]*\]|--[^\n]*|{_BLOCK}",
        # PostgreSQL.
        rf"(?<=\b[eE]){_ESCAPING}|{_STRING}|{_NAME}|{_DOLLARS}.*?(?P=tag)|--[^\n\r]*|/\*(?:{_BLOCK}|.)*?(?:\*/|\Z)",
        # MySQL.
        rf"{_BACKSLASHES}|(?:--\s|#)[^\n]*|(?!/\*!){_BLOCK}",
        # BigQuery, Snowflake and Spark.
        rf"""'{{3}}(?!').*?'{{3}}|"{{3}}.*?"{{3}}|{_BACKSLASHES}|(?:--|(?<!:)//)[^\n]*|{_BLOCK}""",
        # Oracle.
        rf"(?<=\b[qQ])'(?:\[.*?\]|\{{.*?\}}|\(.*?\)|<.*?>|(?P<end>\S).*?(?P=end))'|{_STRING}|{_NAME}|--[^\n]*|{_BLOCK}",
    )
]
# By the first character of what a reading finds: its name, and the characters that can end it.
_PLACES: Final = {
    "'": ("a string", "'\\"),
    '"': ("double quotes", '"\\'),
    "`": ("backquotes", "`\\"),
    "[": ("square brackets", "]"),
    "$": ("a string between dollars", "$"),
    **dict.fromkeys(("-", "#", "//"), ("a comment", "\n\r")),
    "/*": ("a comment", "*"),
}
_SPACE: Final = mark(" ")
_RARE_QUOTES: Final = re.compile(rf"""{_DOLLARS}|'{{3}}|"{{3}}""")
"""Some databases mix these with other ways of quoting as no reading does, so a quote may only seem unclosed."""
_COMMENT_EDGES: Final = ("--", "/*", "*/")


def check_sql(text: str, *, has_parameters: bool = False) -> None:
    """With parameters, many drivers fill in `%s` wherever it stands, even inside a string."""
    if has_parameters and mark("%") in text:
        raise Active("%", "in a statement that has parameters", "sql")
    readings = [list(reading.finditer(text)) for reading in _READINGS]
    breaks = [_broken_from(text, reading) for reading in readings]
    spaces: set[int] = set()
    if set(breaks) != {None} and not _RARE_QUOTES.search(text):
        whole = (reading for reading, start in zip(readings, breaks, strict=True) if start is None)
        spaces = {at for reading in whole for at in _spaces_in_strings(text, reading)}
    for reading, start in zip(readings, breaks, strict=True):
        # A database that finds a quote unclosed runs nothing of that statement, and words cannot close the quote.
        excused = set() if start is None else {at for at in spaces if at >= start}
        at = 0
        for found in reading:
            _check_bare(text, at, found.start(), excused)
            place, active = _PLACES.get(found[0][0]) or _PLACES[found[0][:2]]
            for character in mark(active + "\0"):
                if character in found[0]:
                    raise Active(character, f"inside {place}", "sql")
            if found[0].startswith("/*") and (mark("/") + "*" in found[0] or "*" + mark("/") in found[0]):
                raise Active("/", "inside a comment", "sql")
            at = found.end()
        _check_bare(text, at, len(text), excused)


def _broken_from(text: str, reading: Sequence[re.Match[str]]) -> int | None:
    """Where the statement begins in which this reading leaves a quote of the author's unclosed."""
    statement = 0
    starts, ends = [0, *(found.end() for found in reading)], [*(found.start() for found in reading), len(text)]
    for start, end in zip(starts, ends, strict=True):
        for found in re.finditer("[;'\"]", text[start:end]):
            if found[0] != ";":
                return statement
            statement = start + found.end()
    return None


def _spaces_in_strings(text: str, reading: Sequence[re.Match[str]]) -> list[int]:
    """Empty if a string runs into a word, as in `it's`, since the author cannot have meant this reading."""
    strings = [found.span() for found in reading if found[0][0] in "'\""]
    for start, end in strings:
        if re.fullmatch(r"\w\w", text[max(start - 2, 0) : start]) or text[end : end + 1].isalnum():
            return []
    return [at for span in strings for at in range(*span) if text[at] == _SPACE]


def _check_bare(text: str, start: int, end: int, excused: set[int]) -> None:
    for found in MARK.finditer(text, start, end):
        character, at = unmark(found[0]), found.start()
        around = unmark(text[max(at - 1, 0) : at + 2])
        is_in_list = character == " " and re.fullmatch(r"\d, -?\d.?", unmark(text[max(at - 2, 0) : at + 3]), re.DOTALL)
        is_plain = re.fullmatch(r"[\w./:,+-]", character) or is_in_list or at in excused
        if not is_plain or any(character in edge and edge in around for edge in _COMMENT_EDGES):
            raise Active(character, "outside quotes", "sql")
