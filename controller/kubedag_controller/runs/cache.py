"""Results kept for reuse. An entry is one small object that points into the run that made the result."""

import contextlib
import hashlib
import json
from typing import Any, Final

from kubedag.wire import Result, Stored
from kubedag_controller.engine.graph import Node
from kubedag_controller.resources.pod import PodOptions
from kubedag_controller.runs.run import Run, run_folder
from kubedag_controller.store import NotFound, Store, Unavailable

_FORMAT: Final = 1
_KEPT: Final = ("outcome", "xcom", "lengths", "skip", "updates", "label")
_UNUSABLE: Final = (NotFound, ValueError, LookupError, TypeError)


class Cache:
    def __init__(self, store: Store, defaults: PodOptions | None = None) -> None:
        """`defaults` are what every Pod starts from, the runner image among them."""
        self._store = store
        self._defaults = defaults

    async def keep(self, run: Run, node: Node, result: Result, now: float) -> None:
        kept = {name: value for name, value in result.items() if name in _KEPT}
        entry = {"format": _FORMAT, "at": now, "run": run.header.lasting_id, "result": kept}
        with contextlib.suppress(Unavailable):
            await self._store.put(self._key(run, node, result["cache_key"]), json.dumps(entry).encode())

    async def recall(self, run: Run, node: Node, key: str, folder: str, now: float) -> Result | None:
        """The result gets its own copies of the objects, in the attempt's folder, since the first run may be pruned."""
        with contextlib.suppress(*_UNUSABLE):
            entry = await self._read(self._key(run, node, key))
            if now - entry["at"] < (node.spec.cache or 0):
                result: Result = entry["result"]
                source = run_folder(run.header.namespace, entry["run"])
                for stored in objects_of(result):
                    name = f"{folder}xcom/cached-{stored['object'].rpartition('/')[2]}"
                    await self._store.copy(source + stored["object"], run.folder + name)
                    stored["object"] = name
                return result
        return None

    async def drop(self, run: Run) -> None:
        """Removes the entries that point into this run."""
        for instance in run.engine.table:
            for result in (attempt.result for attempt in instance.attempts):
                if result and "cache_key" in result:
                    with contextlib.suppress(*_UNUSABLE):
                        key = self._key(run, instance.node, result["cache_key"])
                        if (await self._read(key))["run"] == run.header.lasting_id:
                            await self._store.delete([key])

    async def _read(self, key: str) -> Any:
        entry = json.loads(await self._store.get(key))
        if entry["format"] != _FORMAT:
            raise NotFound(key)
        return entry

    def _key(self, run: Run, node: Node, key: str) -> str:
        layers = (self._defaults, run.spec.defaults, node.spec)
        pods = [each and each.model_dump(include=set(PodOptions.model_fields) - {"resources"}) for each in layers]
        text = json.dumps([run.header.dag_id, node.id, pods, sorted(map(list, node.measure), key=repr), key])
        return f"namespaces/{run.header.namespace}/cache/{hashlib.sha256(text.encode()).hexdigest()}.json"


def objects_of(result: Result) -> list[Stored]:
    """The values, and parts of values, that are objects in the bucket."""
    values = result.get("xcom", {}).values()
    return [each for stored in values for each in (stored, *stored.get("parts", {}).values()) if each.get("object")]
