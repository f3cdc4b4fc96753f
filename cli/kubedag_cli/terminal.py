"""Text for people: states, tables and times. What users and tasks wrote must not drive the terminal."""

import json
import os
import re
import sys
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Final

from rich.cells import cell_len
from rich.style import Style

Cell = str | tuple[str, str]
"""Text, perhaps with a style."""

# In order of precedence: a task looks like the first of these that any of its instances is in.
LOOKS: Final = {
    "running": ("▶", "cyan"),
    "queued": ("○", "cyan"),
    "up_for_retry": ("↻", "yellow"),
    "up_for_reschedule": ("↻", "cyan"),
    "pending": ("·", "dim"),
    "failed": ("✗", "red"),
    "upstream_failed": ("✗", "yellow"),
    "success": ("✓", "green"),
    "skipped": ("-", "dim"),
}
PHASE_STYLES: Final = {"Pending": "yellow", "Running": "cyan", "Succeeded": "green", "Failed": "red"}

_CONTROL: Final = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def clean(text: str) -> str:
    return _CONTROL.sub("", text).encode(errors="replace").decode()


def one_line(text: str) -> str:
    return re.sub(r"[\t\n]+", " ", clean(text))


def paint(text: str, style: str) -> str:
    coloured = style and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return Style.parse(style).render(text) if coloured else text


def note(text: str) -> None:
    """For the reader, and not for the pipe."""
    sys.stdout.flush()
    print(clean(text), file=sys.stderr, flush=True)


def print_json(data: Any) -> None:
    print(json.dumps(data, indent=2 if sys.stdout.isatty() else None))


def print_table(rows: Sequence[Sequence[Cell]]) -> None:
    """Columns as kubectl prints them: never wrapped or cut, so that grep and awk work."""
    cells = [[(one_line(c), "") if isinstance(c, str) else (one_line(c[0]), c[1]) for c in row] for row in rows]
    widths = [max(cell_len(text) for text, _ in column) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (paint(text, style) + " " * (n - cell_len(text)) for (text, style), n in zip(row, widths, strict=True))
        print("   ".join(padded).rstrip())


def overall(states: Mapping[str, int]) -> str:
    return next((state for state in LOOKS if state in states), "pending")


def counts(states: Mapping[str, int]) -> str:
    if sum(states.values()) == 1:
        return overall(states)
    return ", ".join(f"{states[state]:,} {state}" for state in LOOKS if state in states)


def in_utc(moment: str) -> str:
    """Kubernetes takes dates that Python does not, and one run with such a date must not break a list."""
    try:
        return f"{datetime.fromisoformat(moment.upper()).astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
    except (ValueError, OverflowError):
        return moment


def age(moment: str) -> str:
    seconds = max(0, time.time() - datetime.fromisoformat(moment).timestamp())
    units = (("d", 86400), ("h", 3600), ("m", 60))
    return next((f"{seconds // size:.0f}{unit}" for unit, size in units if seconds >= 2 * size), f"{seconds:.0f}s")
