"""A finished run for people: what failed and why, or what came out."""

import json
import sys
from collections.abc import AsyncIterator
from typing import Final

from kubedag.wire import RETURN_KEY
from kubedag.xcom import to_plain
from kubedag_cli.runs.found import labelled, pages, stored_log
from kubedag_cli.runs.report import describe
from kubedag_cli.terminal import clean
from kubedag_controller.runs.reader import InstanceView, Reader
from kubedag_controller.runs.summary import brief

_FAILURES: Final = 5
_LOG_LINES: Final = 15
_RESULTS: Final = 10
_WORTH_FETCHING: Final = 64 * 1024


async def _log(reader: Reader, instance: InstanceView, offset: int = 0) -> AsyncIterator[bytes]:
    for attempt in instance["attempts"][-1:]:
        async for data in stored_log(reader, instance, attempt["id"], offset):
            yield data


async def print_failures(reader: Reader, task: str | None) -> None:
    failures = await reader.instances(0, _FAILURES + 1, state="failed", task=task, callbacks=True)
    for instance in failures[:_FAILURES]:
        traceback = instance["traceback"].strip()
        chunks = [chunk async for chunk in _log(reader, instance, offset=-2)]
        lines = b"".join(chunks).decode(errors="replace").splitlines()
        tail = "\n".join(lines[-(_LOG_LINES + traceback.count("\n")) :])
        tries = f" after {instance['tries']} tries" if instance["tries"] > 1 else ""
        parts = [f"\n{labelled(instance)} failed{tries}: {brief(instance['error'])}", tail]
        print(clean("\n".join(filter(None, [*parts, "" if traceback in tail else traceback]))), file=sys.stderr)
    if len(failures) > _FAILURES:
        print("\nMore instances failed; --json lists them all.", file=sys.stderr)


async def print_logs(reader: Reader, task: str | None) -> None:
    async for page in pages(reader, task=task, callbacks=True):
        for instance in (each for each in page if each["tries"]):
            heading = f"--- {labelled(instance)}\n"
            async for chunk in _log(reader, instance):
                sys.stderr.write(heading + clean(chunk.decode(errors="replace")))
                heading = ""


async def print_results(reader: Reader, tasks: list[str]) -> None:
    """The values of these tasks, as far as they fit on a line each."""
    room = _RESULTS
    for task in tasks[:_RESULTS]:
        for instance in await reader.instances(0, room, task=task) if room else ():
            if (stored := instance["xcom"].get(RETURN_KEY)) is None:
                continue
            room -= 1
            if (size := stored.get("size", 0)) > _WORTH_FETCHING:
                print(f"{labelled(instance)} = ({size / 1e6:.1f} MB)")
                continue
            (report,) = await describe(reader, [instance | {"xcom": {RETURN_KEY: stored}}], to_plain)
            value = json.dumps(report["xcom"][RETURN_KEY], ensure_ascii=False)
            print(clean(f"{labelled(instance)} = {brief(value, 200)}"))
