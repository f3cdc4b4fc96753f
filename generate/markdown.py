"""The little Markdown that the reference pages need."""

import re
from collections.abc import Iterable, Sequence


def prose(text: str) -> str:
    """Plain text on one line, with whatever Markdown would take for markup escaped. Code spans stay."""
    return re.sub(r"(`[^`]*`)|([<$*])", lambda found: found[1] or f"\\{found[2]}", " ".join(text.split()))


def anchor(heading: str) -> str:
    """The fragment that GitHub gives a heading."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def link(heading: str, text: str = "") -> str:
    return f"[{text or heading}](#{anchor(heading)})"


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"

    return "\n".join([line(head), "|---" * len(head) + "|", *map(line, rows)])
