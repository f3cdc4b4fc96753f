"""A finished run as data: what `kubedag run --json` prints and `dag.test()` returns."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

from kubedag.channel import Objects
from kubedag.wire import Stored
from kubedag_cli.runs.found import pages
from kubedag_controller.runs.reader import InstanceView, Reader

Decode = Callable[[Stored, Objects], Any]


class _ReadOnlyObjects:
    """Lets the decoder, which blocks, read from a worker thread."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._loop = asyncio.get_running_loop()

    def read(self, name: str, offset: int, size: int) -> bytes:
        return asyncio.run_coroutine_threadsafe(self._reader.read(name, offset, size), self._loop).result()

    def write(self, label: str, parts: Sequence[bytes | memoryview]) -> str:
        raise PermissionError("a finished run cannot be written to")


async def decoded(reader: Reader, stored: Stored, decode: Decode) -> Any:
    return await asyncio.to_thread(decode, stored, _ReadOnlyObjects(reader))


async def decoded_all(reader: Reader, values: list[Stored], decode: Decode) -> list[Any]:
    objects = _ReadOnlyObjects(reader)
    return await asyncio.to_thread(lambda: [decode(stored, objects) for stored in values])


def map_index(instance: InstanceView) -> int | list[int] | None:
    index = instance["index"]
    return index[0] if len(index) == 1 else index or None


async def task_reports(reader: Reader, decode: Decode, task: str | None = None) -> list[dict[str, Any]]:
    reports: list[dict[str, Any]] = []
    async for page in pages(reader, task=task):
        reports += await describe(reader, page, decode)
    return reports


async def describe(reader: Reader, instances: list[InstanceView], decode: Decode) -> list[dict[str, Any]]:
    objects = _ReadOnlyObjects(reader)

    def one(instance: InstanceView) -> dict[str, Any]:
        return {
            "task": instance["task"],
            "map_index": map_index(instance),
            "state": instance["state"],
            "tries": instance["tries"],
            "xcom": {key: decode(stored, objects) for key, stored in instance["xcom"].items()},
        } | ({"label": instance["label"]} if instance["label"] else {})

    return await asyncio.to_thread(lambda: [one(instance) for instance in instances])
