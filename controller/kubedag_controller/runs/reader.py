"""What people read of a run: its instances, logs and XCom objects."""

import re
from collections.abc import AsyncIterator
from typing import Final, Protocol, TypedDict

from kubedag.wire import Stored
from kubedag_controller.engine.instance import Instance
from kubedag_controller.runs.run import Run, attempt_folder
from kubedag_controller.store import NotFound, Store

MAX_PAGE: Final = 2000

_OBJECT: Final = re.compile(r"attempts/\d+-[a-z0-9-]*/(xcom|log)/\w[\w.-]{0,199}", re.ASCII)


def is_object_name(name: object) -> bool:
    """Whether this can name a value or a log chunk. It cannot then name the journal, or leave the run's folder."""
    return isinstance(name, str) and _OBJECT.fullmatch(name) is not None


class InstanceView(TypedDict):
    task: str
    index: list[int]
    state: str
    tries: int
    label: str
    callback: int
    """Its number, if it is a callback that ran in a Pod of its own. Otherwise 0."""
    title: str
    xcom: dict[str, Stored]
    error: str
    traceback: str


class Reader(Protocol):
    async def instances(
        self, offset: int, limit: int, *, state: str | None = None, task: str | None = None, callbacks: bool = False
    ) -> list[InstanceView]:
        """A page of instances, upstream tasks first. It may be short; an empty one is the end."""

    def log(self, task: str, index: list[int], *, callback: int = 0, last_chunks: int = 0) -> AsyncIterator[bytes]:
        """The log of an instance's last attempt, as far as it is stored: all of it, or only its last chunks."""

    async def read(self, name: str, offset: int, size: int) -> bytes: ...


class RunReader:
    def __init__(self, run: Run, store: Store) -> None:
        self._run = run
        self._store = store
        self._listed: dict[tuple[str | None, str | None, bool], list[Instance]] = {}

    async def instances(
        self, offset: int, limit: int, *, state: str | None = None, task: str | None = None, callbacks: bool = False
    ) -> list[InstanceView]:
        if (state, task, callbacks) not in self._listed:
            everything = [*self._run.engine.table, *(self._run.engine.callbacks if callbacks else ())]
            matches = [each for each in everything if state in (None, each.state) and task in (None, each.node.id)]
            self._listed = {(state, task, callbacks): matches}
        return [
            {
                "task": each.node.id,
                "index": list(each.index),
                "state": each.state.value,
                "tries": each.tries,
                "label": each.result.get("label", "") if each.result else "",
                "callback": each.serial,
                "title": each.title,
                "xcom": each.xcom,
                "error": each.error,
                "traceback": each.result.get("traceback", "") if each.result else "",
            }
            for each in self._listed[state, task, callbacks][offset : offset + limit]
        ]

    async def log(
        self, task: str, index: list[int], *, callback: int = 0, last_chunks: int = 0
    ) -> AsyncIterator[bytes]:
        instance = self._run.engine.find(task, tuple(index), callback)
        if instance is None:
            raise NotFound(f"the run has no instance {task}{index or ''}")
        if not instance.attempts:
            return
        result = instance.result or {"outcome": "interrupted"}
        # Only a runner that got to report knows how many chunks it wrote.
        if result.get("log_chunks") != 0:
            folder = f"{self._run.folder}{attempt_folder(instance, instance.attempts[-1])}log/"
            for key in (await self._store.keys(folder))[-last_chunks:]:
                yield await self._store.get(key)
        if tail := result.get("log"):
            yield tail.encode(errors="surrogateescape")

    async def read(self, name: str, offset: int, size: int) -> bytes:
        if not is_object_name(name):
            raise NotFound(name)
        return await self._store.get(self._run.folder + name, offset, size)
