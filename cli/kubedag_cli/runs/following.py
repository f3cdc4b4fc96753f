"""Watching a run to its end, and saying what came of it."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from typing import Final, Protocol

from kubedag.xcom import to_plain
from kubedag_cli.errors import Forbidden
from kubedag_cli.runs import outcome
from kubedag_cli.runs.progress import progress
from kubedag_cli.runs.report import task_reports
from kubedag_cli.terminal import note
from kubedag_controller.resources.status import RunStatus
from kubedag_controller.runs.reader import Reader

UNNOTICED_AFTER: Final = 10


class Started(Protocol):
    name: str
    location: str
    """Where to find more about it."""

    def statuses(self) -> AsyncIterator[RunStatus]: ...

    def reader(self) -> Reader: ...


async def follow(
    run: Started,
    dag_id: str,
    *,
    began: float,
    outlives_us: bool,
    task: str | None = None,
    logs: bool = False,
    as_json: bool,
) -> bool:
    """Whether the run succeeded. `began` is by the monotonic clock."""
    with progress(f"run {run.name}") as show:
        hint = "no controller has picked the run up: is kubedag installed, and watching this namespace?"
        waiting = RunStatus(phase="Pending", message=hint)
        unnoticed = asyncio.get_running_loop().call_later(UNNOTICED_AFTER, show, waiting)
        try:
            async for status in run.statuses():
                unnoticed.cancel()
                show(status)
        except asyncio.CancelledError:
            fate = "goes on until it ends or is cancelled" if outlives_us else "is being stopped"
            note(f"\nThe run {fate}: {run.location}")
            raise
    seconds, state = time.monotonic() - began, "success" if status.phase == "Succeeded" else "failed"
    reader = run.reader()
    try:
        if logs:
            await outcome.print_logs(reader, task)
        if status.failures:
            await outcome.print_failures(reader, task)
        if as_json:
            report = {"dag": dag_id, "run": run.name, "state": state, "seconds": round(seconds, 3)}
            print(json.dumps(report | {"tasks": await task_reports(reader, to_plain, task)}))
        else:
            await outcome.print_results(reader, [task] if task else await _last_tasks(reader))
    except Forbidden as error:
        # Someone may be allowed to start runs and not to read them. The exit status is still the run's.
        if as_json:
            raise
        note(f"warning: {error}")
    note(f"{status.phase} in {seconds:.1f}s{f': {status.message}' if status.message else ''}")
    return state == "success"


async def _last_tasks(reader: Reader) -> list[str]:
    tasks = (await reader.outline())["tasks"]
    followed = {before for task in tasks for before in task["after"]}
    return [task["id"] for task in tasks if task["id"] not in followed]
