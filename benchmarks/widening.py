"""A very wide run in seconds: the real engine and journal, fed with the results of a narrow run of the same DAG."""

import json
import random
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from kubedag.wire import Result, length_name
from kubedag_controller.background import Background
from kubedag_controller.engine.facts import Ended, Started
from kubedag_controller.engine.instance import Instance, State
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.runs.run import Header, Run
from kubedag_controller.store.folder import FolderStore
from kubedag_controller.store.journal import Journal

_PODS = 16


def widened(narrow: Run, header: Header, spec: DagSpec, width: int) -> Run:
    """The DAG is `wide` of sights.py."""
    run, chance = Run.begin(header, spec, narrow.engine.started), random.Random(0)
    engine, now = run.engine, narrow.engine.started
    while queued := [each for each in engine.table if each.state is State.QUEUED]:
        for first in range(0, len(queued), _PODS):
            for pod, instance in enumerate(queued[first : first + _PODS]):
                launched = None if first else now
                engine.apply(Started(now + (0 if first else 0.5), *instance.key, f"{header.name}-{pod}", launched))
            now += 0.05 if first else 0.55
            for attempt, instance in list(engine.running.items()):
                engine.apply(Ended(now := now + chance.random() / 200, attempt, _result(narrow, instance, width)))
    return run


def _result(narrow: Run, instance: Instance, width: int) -> Result:
    models = narrow.engine.table.under(narrow.engine.graph.nodes[instance.node.id], ())
    position = instance.index[0] if instance.index else 0
    model = models[position % len(models)].result or Result(outcome="success")
    if "lengths" in model:
        return model | {"lengths": {length_name(()): width}}
    # Each gets a log and a value of its own, or they would compress better than real ones.
    result: Result = json.loads(json.dumps(model).replace(f"to {position % len(models)}", f"to {position}"))
    for value in result.get("xcom", {}).values():
        value["text"] = str(position + 1)
    return result


async def last_snapshot(run: Run, folder: Path) -> bytes:
    async def confirm() -> None:
        pass

    store, background = FolderStore(folder), Background()
    term: Any = SimpleNamespace(epoch=1, confirm=confirm)
    await Journal(store, "widened/", term=term, background=background, snapshot=run.snapshot, existing=[]).commit()
    await background.drain()
    return await store.get((await store.keys("widened/"))[-1])
