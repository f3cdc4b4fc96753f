"""A run that a command is about, wherever it is."""

from collections.abc import AsyncIterator
from typing import Any, Protocol, TypedDict, Unpack

from kubedag_cli.errors import BadInput
from kubedag_controller.resources.problems import did_you_mean
from kubedag_controller.resources.status import RunStatus
from kubedag_controller.runs.reader import (
    MAX_PAGE,
    InstanceName,
    InstanceView,
    LogPage,
    Reader,
    Selection,
    TaskView,
)


class Identity(TypedDict):
    run: str
    namespace: str | None
    """None for a local run."""
    dag: str
    run_id: str
    created: str
    created_by: str | None
    logical_date: str | None


class FoundRun(Protocol):
    name: str

    @property
    def identity(self) -> Identity: ...

    @property
    def status(self) -> RunStatus: ...

    @property
    def conf(self) -> dict[str, Any]: ...

    @property
    def abandoned(self) -> bool:
        """It has not ended, and never will."""

    async def refresh(self) -> None: ...

    def reader(self) -> Reader:
        """Only for a run that has started."""


def as_data(run: FoundRun) -> dict[str, object]:
    status = run.status
    return {
        **run.identity,
        "state": {"Succeeded": "success"}.get(status.phase, status.phase.lower()),
        "message": status.message,
        "progress": status.progress,
        "started": status.started_at,
        "ended": status.ended_at,
        "late": status.late,
    }


def started(run: FoundRun) -> Reader:
    if run.status.started_at is None:
        raise BadInput(f"the run {run.name} has not started{f': {run.status.message}' if run.status.message else ''}")
    return run.reader()


async def task_of(run: FoundRun, name: str, index: list[int]) -> TaskView:
    tasks = {task["id"]: task for task in (await started(run).outline())["tasks"]}
    if name not in tasks:
        raise BadInput(f"the run {run.name} has no task {name!r}{did_you_mean(name, tasks)}")
    if len(index) > (depth := tasks[name]["depth"]):
        how = f"is mapped only {depth} deep" if depth else "is not mapped"
        raise BadInput(f"{name} {how}, so it has no index {','.join(map(str, index))}")
    return tasks[name]


def no_such_index(task: TaskView, index: list[int]) -> BadInput:
    total = sum(task["states"].values())
    return BadInput(f"{task['id']} has no index {','.join(map(str, index))} among its {total:,}, which count from 0")


def labelled(instance: InstanceView) -> str:
    return instance["title"] + (f" ({instance['label']})" if instance["label"] else "")


def waits(instance: InstanceView) -> str:
    """The controller's reason, which either goes on from the verb or is a clause of its own."""
    reason = instance["waiting"]
    return reason and f"waits{'' if reason.startswith(('for ', 'until ')) else ':'} {reason}"


async def pages(reader: Reader, **selection: Unpack[Selection]) -> AsyncIterator[list[InstanceView]]:
    offset = 0
    while page := await reader.instances(offset, MAX_PAGE, **selection):
        offset += len(page)
        yield page


async def stored_log(reader: Reader, instance: InstanceName, attempt: int, offset: int = 0) -> AsyncIterator[bytes]:
    """An attempt's log, as far as it is stored now."""
    while (page := await log_page(reader, instance, attempt, offset)).data:
        yield page.data
        if page.complete:
            return
        offset = page.offset


async def log_page(reader: Reader, instance: InstanceName, attempt: int, offset: int) -> LogPage:
    return await reader.log_page(
        instance["task"], instance["index"], callback=instance["callback"], attempt=attempt, offset=offset
    )
