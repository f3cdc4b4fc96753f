"""The last snapshot of a wide run, in a form that can be looked at without decoding all of it.

Each wide task has its states as one text, and its rows in compressed blocks with the timeline's band for each.
"""

import base64
import json
import zlib
from collections.abc import Sequence
from dataclasses import fields
from functools import lru_cache
from typing import Any, Final, NotRequired, TypedDict

from kubedag_controller.engine import snapshot
from kubedag_controller.engine.engine import Engine
from kubedag_controller.engine.instance import Instance, State
from kubedag_controller.resources.shapes import check_shape
from kubedag_controller.runs import timeline
from kubedag_controller.runs.task_list import Extent, extent_of, packed_extents
from kubedag_controller.store.journal import Damaged

MIN_RUN: Final = 2000
MIN_TASK: Final = 20

_LETTERS: Final = {State.SUCCESS: "s", State.FAILED: "f", State.SKIPPED: "k", State.UPSTREAM_FAILED: "u"}
_STATES: Final = {letter: state for state, letter in _LETTERS.items()}
_dump: Final = json.JSONEncoder(separators=(",", ":")).encode


class _Task(TypedDict):
    states: str
    indexes: list[list[int]] | None
    """None if they simply count from 0."""
    blocks: list[str]
    """Rows as lines of JSON, compressed, in base64."""
    bands: list[timeline.Band]
    extent: NotRequired[Extent]


def dump(engine: Engine) -> dict[str, Any]:
    if engine.ended is None or engine.table.total < MIN_RUN:
        return snapshot.dump(engine)
    wide = {node: None for node, counts in engine.table.counts.items() if counts.total() >= MIN_TASK}
    packed = {node.id: _pack(engine, engine.table.under(node, ())) for node in wide}
    return snapshot.dump(engine, without=wide) | {"packed": packed}


def restore(engine: Engine, state: dict[str, Any], *, lazily: bool) -> None:
    """With `lazily`, the engine is only good for reading."""
    packed: dict[str, _Task] = state.get("packed", {})
    check_shape(dict[str, _Task], packed, "packed")
    if lazily:
        for name, task in packed.items():
            _add_unread(engine, name, task)
    else:
        rows = [json.loads(line) for task in packed.values() for block in task["blocks"] for line in _lines(block)]
        state = state | {"instances": [*rows, *state["instances"]]}
    snapshot.restore(engine, state)
    if packed:
        engine.failures.sort(key=lambda instance: instance.node.order)


def _pack(engine: Engine, instances: list[Instance]) -> _Task:
    blocks = timeline.blocks(instances)
    return {
        "states": "".join(_LETTERS[each.state] for each in instances),
        "indexes": None if len(instances[0].node.scopes) == 1 else [list(each.index) for each in instances],
        "blocks": [_compress(block) for block in blocks],
        "bands": [timeline.band_of(engine, block, {}) for block in blocks],
        "extent": extent_of(instances),
    }


def _compress(block: Sequence[Instance]) -> str:
    text = "\n".join(_dump(snapshot.to_row(each)) for each in block)
    return base64.b64encode(zlib.compress(text.encode(), 1)).decode()


@lru_cache(maxsize=2)
def _lines(block: str) -> list[bytes]:
    return zlib.decompress(base64.b64decode(block)).split(b"\n")


class _Unread(Instance):
    """It knows its place and state, and decodes its row when anything else is asked of it."""

    __slots__ = ("block", "line")
    block: str
    line: int
    callback = None
    serial = 0

    def __getattr__(self, name: str) -> Any:
        if name not in _IN_ROW:
            raise AttributeError(name)
        try:
            whole = snapshot.from_row(self.node, json.loads(_lines(self.block)[self.line]))
        except (ValueError, LookupError, TypeError, zlib.error) as error:
            raise Damaged(f"the journal's row of {self.title} cannot be read: {error!r}") from None
        for field in _IN_ROW:
            setattr(self, field, getattr(whole, field))
        return getattr(whole, name)


_IN_ROW: Final = {field.name for field in fields(Instance)} - {"node", "index", "state", "callback", "serial"}


def _add_unread(engine: Engine, name: str, task: _Task) -> None:
    node, states = engine.graph.nodes[name], task["states"]
    indexes = zip(range(len(states)), strict=True) if task["indexes"] is None else map(tuple, task["indexes"])
    instances: list[Instance] = []
    for position, (index, letter) in enumerate(zip(indexes, states, strict=True)):
        each = object.__new__(_Unread)
        each.node, each.index, each.state = node, index, _STATES[letter]
        each.block, each.line = task["blocks"][position // timeline.BLOCK], position % timeline.BLOCK
        instances.append(each)
    engine.table.add_all(node, instances)
    if "extent" in task:
        packed_extents.setdefault(engine.table, {})[node] = task["extent"]
    engine.failures += (each for each in instances if each.state is State.FAILED) if "f" in states else ()
    for block, band in zip(timeline.blocks(instances), task["bands"], strict=True):
        timeline.remember(engine, block, band)
