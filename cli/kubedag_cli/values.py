"""`kubedag xcom`: what a task returned or pushed."""

import json
import sys
from typing import Any

from kubedag.xcom import Unreadable, to_plain
from kubedag_cli.errors import BadInput, Trouble
from kubedag_cli.finding import found_run
from kubedag_cli.found import FoundRun, no_such_index, pages, task_of
from kubedag_cli.report import describe
from kubedag_cli.target import Target
from kubedag_cli.terminal import clean, print_json
from kubedag_controller.resources.problems import did_you_mean
from kubedag_controller.store import NotFound


async def show_value(
    target: Target, name: str, task: str, index: list[int], *, key: str, local: bool, as_json: bool
) -> None:
    async with found_run(name, target, local=local) as run:
        try:
            value = await _value(run, task, index, key)
        except (Unreadable, NotFound) as error:
            raise Trouble(f"the XCom {key!r} of {task} cannot be read: {error}") from None
    if as_json:
        print_json(value)
        return
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
    sys.stdout.buffer.write((clean(text) if sys.stdout.isatty() else text).encode(errors="backslashreplace") + b"\n")


async def _value(run: FoundRun, task_id: str, index: list[int], key: str) -> Any:
    task, reader = await task_of(run, task_id, index), run.reader()
    values: list[Any] = []
    keys: set[str] = set()
    states: set[str] = set()
    async for page in pages(reader, task=task_id, index=index):
        keys.update(name for each in page for name in each["xcom"])
        states.update(each["state"] for each in page)
        holders = [each | {"xcom": {key: each["xcom"][key]}} for each in page if key in each["xcom"]]
        values += (report["xcom"][key] for report in await describe(reader, holders, to_plain))
    if not states:
        raise no_such_index(task, index)
    if not values:
        title = task_id + "".join(f"[{position}]" for position in index)
        has = f"It has: {', '.join(sorted(keys)[:20])}" if keys else f"Its state is {' or '.join(sorted(states))}"
        raise BadInput(f"{title} has no XCom {key!r}{did_you_mean(key, keys)}. {has}")
    return values[0] if len(index) == task["depth"] else values
