"""Judges marked SQL. The dialect is not known, so the text must be data in each way that databases read it."""

import re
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
_COMMENT_EDGES: Final = ("--", "/*", "*/")


def check_sql(text: str, *, has_parameters: bool = False) -> None:
    """With parameters, many drivers fill in `%s` wherever it stands, even inside a string."""
    if has_parameters and mark("%") in text:
        raise Active("%", "in a statement that has parameters", "sql")
    for reading in _READINGS:
        at = 0
        for found in reading.finditer(text):
            _check_bare(text, at, found.start())
            place, active = _PLACES.get(found[0][0]) or _PLACES[found[0][:2]]
            for character in mark(active + "\0"):
                if character in found[0]:
                    raise Active(character, f"inside {place}", "sql")
            if found[0].startswith("/*") and (mark("/") + "*" in found[0] or "*" + mark("/") in found[0]):
                raise Active("/", "inside a comment", "sql")
            at = found.end()
        _check_bare(text, at, len(text))


def _check_bare(text: str, start: int, end: int) -> None:
    for found in MARK.finditer(text, start, end):
        character, at = unmark(found[0]), found.start()
        around = unmark(text[max(at - 1, 0) : at + 2])
        is_in_list = character == " " and re.fullmatch(r"\d, -?\d.?", unmark(text[max(at - 2, 0) : at + 3]), re.DOTALL)
        is_plain = re.fullmatch(r"[\w./:,+-]", character) or is_in_list
        if not is_plain or any(character in edge and edge in around for edge in _COMMENT_EDGES):
            raise Active(character, "outside quotes", "sql")
