"""`kubedag logs`: one instance's log, a page at a time."""

import asyncio
import codecs
import sys
from collections.abc import Callable
from typing import Final

from kubedag_cli.errors import BadInput, Trouble
from kubedag_cli.runs.finding import found_run
from kubedag_cli.runs.found import FoundRun, log_page, no_such_index, stored_log, task_of, waits
from kubedag_cli.target import Target
from kubedag_cli.terminal import clean, note
from kubedag_controller.engine.instance import FINAL
from kubedag_controller.runs.reader import AttemptView, InstanceView, TaskView

_POLL_SECONDS: Final = 0.5


async def show_log(
    target: Target, name: str, task_id: str, index: list[int], *, try_number: int | None, follow: bool, local: bool
) -> None:
    async with found_run(name, target, local=local) as run:
        notes = _Notes()
        while follow and run.status.started_at is None and not run.status.ended:
            notes.say(f"waiting for the run {run.name} to start")
            await _pause(run)
        task, write = await task_of(run, task_id, index), _writer()
        instance = await _instance(run, task, index)
        if follow:
            await _follow(run, task, index, instance, try_number, write, notes)
            return
        is_empty = True
        for attempt in _attempts(instance, try_number):
            async for data in stored_log(run.reader(), instance, attempt["id"]):
                is_empty = False
                write(data)
        if is_empty and try_number in (None, instance["tries"]):
            note(f"{instance['title']} has no log: {_standing(instance)}")


async def _instance(run: FoundRun, task: TaskView, index: list[int]) -> InstanceView:
    """It is a placeholder until the task has been expanded."""
    found = await run.reader().instances(0, 2, task=task["id"], index=index)
    if not found:
        raise no_such_index(await task_of(run, task["id"], index), index)
    if len(found) > 1:
        example = ",".join(map(str, found[0]["index"]))
        raise BadInput(f"{task['id']} has several instances, so choose one, as in --index {example}")
    return found[0]


def _attempts(instance: InstanceView, try_number: int | None) -> list[AttemptView]:
    tries, title = instance["tries"], instance["title"]
    if try_number and try_number > tries:
        raise BadInput(
            f"{title} has no try {try_number}: " + (f"its last is try {tries}" if tries else "it has not run")
        )
    return [each for each in instance["attempts"] if each["try_number"] == (try_number or tries)]


def _standing(instance: InstanceView) -> str:
    why = waits(instance) or instance["error"]
    return f"its state is {instance['state']}" + (f" ({why})" if why else "")


async def _follow(
    run: FoundRun,
    task: TaskView,
    index: list[int],
    instance: InstanceView,
    try_number: int | None,
    write: Callable[[bytes], None],
    notes: "_Notes",
) -> None:
    # Attempt ids only grow. Those up to `done` are printed, or not wanted.
    done, shown_try = _last_unwanted(instance, try_number), 0
    offsets: dict[int, int] = {}
    while True:
        wanted = [a for a in instance["attempts"] if a["id"] > done and try_number in (None, a["try_number"])]
        for attempt in wanted:
            if shown_try not in (0, attempt["try_number"]):
                note(f"--- try {attempt['try_number']}")
            shown_try, reader = attempt["try_number"], run.reader()
            while True:
                page = await log_page(reader, instance, attempt["id"], offsets.get(attempt["id"], 0))
                write(page.data)
                offsets = {attempt["id"]: page.offset}
                if page.complete or not page.data:
                    break
            if not page.complete:
                break
            done = attempt["id"]
        else:
            if _is_over(instance, try_number):
                if not shown_try:
                    _attempts(instance, try_number)
                return
            # After a log has been read to its end, the state that was read before it is out of date.
            if not wanted:
                notes.say(f"waiting for {instance['title']}: {_standing(instance)}")
        if run.abandoned:
            raise Trouble(run.status.message)
        await _pause(run)
        instance = await _instance(run, task, index)


def _last_unwanted(instance: InstanceView, try_number: int | None) -> int:
    """Following starts with the last try, unless that has been cleared and another is to come."""
    if try_number:
        return 0
    cleared = 0 if instance["state"] in FINAL else instance["cleared"]
    attempts = enumerate(instance["attempts"])
    return max((a["id"] for n, a in attempts if n < cleared or a["try_number"] < instance["tries"]), default=0)


def _is_over(instance: InstanceView, try_number: int | None) -> bool:
    if instance["state"] in FINAL:
        return True
    if try_number is None or instance["tries"] != try_number:
        return try_number is not None and instance["tries"] > try_number
    goes_on = instance["attempts"][-1]["outcome"] in ("waiting", "interrupted") and instance["state"] != "up_for_retry"
    return not goes_on or instance["cleared"] == len(instance["attempts"])


async def _pause(run: FoundRun) -> None:
    await asyncio.sleep(_POLL_SECONDS)
    await run.refresh()


class _Notes:
    """Says why nothing is printed, when the reason changes."""

    def __init__(self) -> None:
        self._last = ""

    def say(self, text: str) -> None:
        if text != self._last:
            note(text)
        self._last = text


def _writer() -> Callable[[bytes], None]:
    """A pipe gets the very bytes, and a terminal only text."""
    decoder, terminal = codecs.getincrementaldecoder("utf-8")(errors="replace"), sys.stdout.isatty()

    def write(data: bytes) -> None:
        sys.stdout.buffer.write(clean(decoder.decode(data)).encode() if terminal else data)
        sys.stdout.buffer.flush()

    return write
