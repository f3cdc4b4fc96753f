"""Figures as lines of Markdown tables."""

from collections.abc import AsyncIterator

Cells = tuple[str, ...]
Lines = AsyncIterator[Cells]

TARGETS: Cells = ("Work", "kubedag", "Against", "Ratio", "Target", "Met")
GROWTH: Cells = ("Work", "Written in", "Command", "Sizes", "Small", "Ten times larger", "Ratio")
VIEWS: Cells = ("View", "Of", "From", "Cold", "Warm", "Largest reply", "Under 1 s and 1 MB")


def line(cells: Cells) -> str:
    return f"| {' | '.join(cells)} |"


def heading(columns: Cells) -> str:
    return f"{line(columns)}\n{'|---' * len(columns)}|"


def amount(value: float, unit: str) -> str:
    return (f"{value:,.0f}" if value >= 100 else f"{value:.3g}") + (unit if unit in "x%" else f" {unit}")


def figure(work: str, value: float, unit: str, *, under: float | None = None) -> Cells:
    if under is None:
        return work, amount(value, unit), "", "", "", ""
    return work, amount(value, unit), "", "", f"under {amount(under, unit)}", _met(value < under)


def within(work: str, ours: float, name: str, theirs: float, unit: str, *, times: float | None = None) -> Cells:
    """Ours as a multiple of another figure."""
    verdict = (f"at most {times:g}x", _met(ours <= times * theirs)) if times else ("", "")
    return work, amount(ours, unit), f"{name}: {amount(theirs, unit)}", amount(ours / theirs, "x"), *verdict


def faster(work: str, ours: float, name: str, theirs: float, unit: str, *, times: float) -> Cells:
    """How many of our times go into theirs."""
    ratio, met = f"{amount(theirs / ours, 'x')} as fast", _met(theirs >= times * ours)
    return work, amount(ours, unit), f"{name}: {amount(theirs, unit)}", ratio, f"at least {times:g}x", met


def view(names: Cells, cold: float, warm: float, largest: int) -> Cells:
    met = _met(max(cold, warm) < 1 and largest < 10**6)
    return *names, amount(cold, "s"), amount(warm, "s"), amount(largest / 1000, "kB"), met


def _met(met: bool) -> str:
    return "yes" if met else "**no**"
