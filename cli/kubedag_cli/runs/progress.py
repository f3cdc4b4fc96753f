"""A run as it goes: a live table on a terminal, and a plain line per change anywhere else. All on standard error."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from kubedag_cli.terminal import LOOKS, counts, overall
from kubedag_controller.engine.instance import FINAL
from kubedag_controller.resources.status import RunStatus

Show = Callable[[RunStatus], None]


def progress(title: str) -> contextlib.AbstractContextManager[Show]:
    return _live(title) if sys.stderr.isatty() else _plain(title)


@contextlib.contextmanager
def _plain(title: str) -> Iterator[Show]:
    began = time.monotonic()
    said: dict[str, str | None] = {}

    def say(text: str) -> None:
        print(f"{time.monotonic() - began:6.1f}s  {text}", file=sys.stderr, flush=True)

    def show(status: RunStatus) -> None:
        for task in status.tasks:
            if (state := overall(task.states)) not in ("pending", "queued", said.get(task.id)):
                said[task.id] = state
                say(f"{task.id}: {counts(task.states)}")
        if status.message and not status.ended and status.message != said.get(""):
            said[""] = status.message
            say(status.message)

    say(title)
    yield show


@contextlib.contextmanager
def _live(title: str) -> Iterator[Show]:
    from rich.console import Console, Group
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    console, began = Console(stderr=True), time.monotonic()
    latest: list[RunStatus] = []

    def render() -> Group:
        status = latest[-1] if latest else RunStatus(phase="Pending")
        table = Table.grid(padding=(0, 1))
        room = max(1, console.height - 4)
        shown = sorted(status.tasks, key=lambda task: list(LOOKS).index(overall(task.states)) != 0)[:room]
        for task in (task for task in status.tasks if task in shown):
            mark, style = LOOKS[overall(task.states)]
            total, done = sum(task.states.values()), sum(task.states.get(state, 0) for state in FINAL)
            bar = ProgressBar(total, done, width=20, complete_style="cyan", finished_style=style) if total > 1 else ""
            table.add_row(Text(f" {mark}", style), Text(task.id), Text(counts(task.states), style), bar)
        heading = Text.assemble((title, "bold"), (f"  {status.progress or ''}  {time.monotonic() - began:.1f}s", "dim"))
        note = [Text(status.message, "yellow")] if status.message and not status.ended else []
        return Group(heading, table, *note)

    def show(status: RunStatus) -> None:
        latest[:] = [status]

    with Live(console=console, get_renderable=render, refresh_per_second=10, redirect_stdout=False):
        yield show
