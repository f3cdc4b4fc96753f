"""Which of an operator's fields hold shell commands or SQL."""

import re
from collections.abc import Iterator
from typing import Any, Final

_SHELL: Final = re.compile(r"bash|sh")
_SQL: Final = re.compile(r"\w*sql\d?|hql")
_OF_SQL_OPERATORS: Final = re.compile(r"(pre|post)operator|partition_clause|(\w+_)?table(_name)?|schema|columns")
"""Fields that the common SQL provider's operators put into statements."""


def code_in(operator: object, field: str) -> Iterator[tuple[list[str], str]]:
    """The keys that lead to each piece of code inside the field, if any, and its language."""
    renderers: Any = getattr(operator, "template_fields_renderers", None) or {}
    for name, renderer in {field: "bash" if field == "bash_command" else "", **renderers}.items():
        root, *keys = name.split(".")
        if root != field:
            continue
        if _SHELL.fullmatch(renderer):
            yield keys, "shell"
        elif (
            _SQL.fullmatch(renderer)
            or _SQL.fullmatch(name)
            or (_OF_SQL_OPERATORS.fullmatch(name) and _is_sql(operator))
        ):
            yield keys, "sql"


def _is_sql(operator: object) -> bool:
    return any(".providers.common.sql." in ancestor.__module__ for ancestor in type(operator).__mro__)
