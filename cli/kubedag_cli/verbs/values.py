"""`kubedag xcom`: what a task returned or pushed."""

import json
import sys
from typing import Any

from kubedag.wire import Stored
from kubedag.xcom import Unreadable, to_plain
from kubedag_cli.errors import BadInput, Trouble
from kubedag_cli.previews import stored_preview
from kubedag_cli.runs.finding import found_run
from kubedag_cli.runs.found import FoundRun, no_such_index, pages, task_of
from kubedag_cli.runs.report import decoded, decoded_all
from kubedag_cli.target import Target
from kubedag_cli.terminal import clean, note, print_json, print_table
from kubedag_controller.resources.problems import did_you_mean
from kubedag_controller.runs.reader import Reader
from kubedag_controller.store import NotFound


async def show_value(
    target: Target, name: str, task: str, index: list[int], *, key: str, local: bool, as_json: bool
) -> None:
    async with found_run(name, target, local=local) as run:
        try:
            stored = await _stored(run, task, index, key)
            if not as_json and not isinstance(stored, list) and await _print_if_table(run.reader(), stored):
                return
            value = await _plain(run.reader(), stored)
        except (Unreadable, NotFound) as error:
            raise Trouble(f"the XCom {key!r} of {task} cannot be read: {error}") from None
    if as_json:
        print_json(value)
        return
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
    sys.stdout.buffer.write((clean(text) if sys.stdout.isatty() else text).encode(errors="backslashreplace") + b"\n")


async def _print_if_table(reader: Reader, stored: Stored) -> bool:
    """A frame or an array cannot be decoded without its library, so its preview stands for it."""
    shown = await stored_preview(reader, stored)
    if not shown or shown.get("is_json") or not {"columns", "rows", "shape"} <= shown.keys():
        return False
    print_table([[name for name, _ in shown["columns"]], *shown["rows"]])
    rows, columns = shown["shape"]
    note(f"{shown['summary']} of {rows:,} x {columns:,}: this is a preview, and the UI can download all of it")
    return True


async def _plain(reader: Reader, stored: Stored | list[Stored]) -> Any:
    if isinstance(stored, list):
        return await decoded_all(reader, stored, to_plain)
    return await decoded(reader, stored, to_plain)


async def _stored(run: FoundRun, task_id: str, index: list[int], key: str) -> Stored | list[Stored]:
    task, reader = await task_of(run, task_id, index), run.reader()
    values: list[Stored] = []
    keys: set[str] = set()
    states: set[str] = set()
    async for page in pages(reader, task=task_id, index=index):
        keys.update(name for each in page for name in each["xcom"])
        states.update(each["state"] for each in page)
        values += (each["xcom"][key] for each in page if key in each["xcom"])
    if not states:
        raise no_such_index(task, index)
    if not values:
        title = task_id + "".join(f"[{position}]" for position in index)
        has = f"It has: {', '.join(sorted(keys)[:20])}" if keys else f"Its state is {' or '.join(sorted(states))}"
        raise BadInput(f"{title} has no XCom {key!r}{did_you_mean(key, keys)}. {has}")
    return values[0] if len(index) == task["depth"] else values
