"""The types of all that is stored are written down for each format, so that none can change unnoticed."""

import dataclasses
import enum
import json
from types import UnionType
from typing import Annotated, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from pydantic import BaseModel
from pydantic_core import to_json

from kubedag_controller.catalog.catalog import Catalog
from kubedag_controller.catalog.history import Entry
from kubedag_controller.engine import snapshot
from kubedag_controller.engine.facts import Fact, from_record, to_record
from kubedag_controller.engine.instance import Attempt, Instance
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.runs import packing
from kubedag_controller.runs.run import Run, _Saved, journal_folder
from kubedag_controller.store import journal
from kubedag_controller.store.tables import Tables
from tests.controller.simulation import through_json
from tests.controller.test_stored_journals import STORED, Copy

SHAPES = STORED / str(journal.FORMAT) / "shapes.txt"


class Shapes(set):
    """A line for each row, field and choice. Those that start with `?` are of what stored data may lack."""

    def __init__(self):
        self._seen = set()

    def name(self, hint, place):
        origin, arguments = get_origin(hint), get_args(hint)
        if origin is Annotated:
            return self.name(arguments[0], place)
        if origin is Literal or isinstance(hint, enum.EnumType):
            self.update(f"? {place} = {json.dumps(each)}" for each in arguments or hint)
            return "choice"
        if origin in (Union, UnionType):
            return " | ".join(sorted({self.name(each, place) for each in arguments}))
        if origin:
            return f"{origin.__name__}[{', '.join(self.name(each, place) for each in arguments)}]"
        if isinstance(hint, type) and hint not in self._seen:
            self._seen.add(hint)
            self._describe(hint)
        return "..." if hint is ... else hint.__name__

    def _describe(self, kind):
        if kind in (Attempt, Instance) or hasattr(kind, "_fields"):
            # An instance's node is stored as its task's id.
            hints = get_type_hints(kind) | ({"node": str} if kind is Instance else {})
            cells = (f"{key}: {self.name(hint, f'{kind.__name__}.{key}')}" for key, hint in hints.items())
            self.add(f"{kind.__name__}: [{', '.join(cells)}]")
        elif issubclass(kind, BaseModel):
            kind.model_rebuild()
            for key, field in kind.model_fields.items():
                # What is left out of a stored DAG means its default.
                default = "" if field.is_required() else to_json(field.get_default(call_default_factory=True)).decode()
                self._field(kind, field.alias or key, field.annotation, bool(default), default)
        elif is_typeddict(kind):
            for key, hint in get_type_hints(kind).items():
                self._field(kind, key, hint, key in kind.__optional_keys__)
        elif dataclasses.is_dataclass(kind):
            for field, hint in zip(dataclasses.fields(kind), get_type_hints(kind).values(), strict=True):
                is_required = field.default is field.default_factory is dataclasses.MISSING
                self._field(kind, field.name, hint, not is_required)

    def _field(self, kind, key, hint, is_optional, default=""):
        place = f"{kind.__name__}.{key}"
        default = f" = {default}" if default not in ("", "null") and not default.startswith('{"') else ""
        self.add(f"{'? ' * is_optional}{place}: {self.name(hint, place)}{default}")


def present_shapes():
    shapes = Shapes()

    class Watched(Tables):
        def table(self, name, kind):
            shapes.add(f"? catalog.{name}: {shapes.name(kind, f'catalog.{name}')}")
            return super().table(name, kind)

    Catalog(Watched(), None, "ns")
    for root in (Fact, _Saved, DagSpec, snapshot._State, Instance, packing._Task, Entry):
        shapes.name(root, "")
    return shapes


def test_no_stored_shape_has_changed_within_its_format():
    present, recorded = present_shapes(), set(SHAPES.read_text().splitlines())
    added = present - recorded
    known = {line.removeprefix("? ").partition(".")[0] for line in recorded}
    now_required = {line for line in added if not line.startswith("?") and line.partition(".")[0] in known}
    breaking = (recorded - present) | now_required
    assert not breaking, "this needs a new FORMAT and a migration: see Stored formats in CONTRIBUTING.md"
    assert not added, "\n".join([f"older data can do without these, so add them to {SHAPES}:", *sorted(added)])


async def test_what_is_written_today_has_the_layout_of_the_samples():
    """Rows are put together by hand, so their types alone do not hold their order."""
    store = Copy(journal.FORMAT)
    for uid in ("uid", "busy"):
        history = await journal.read(store, journal_folder("ns", uid))
        written = through_json(Run.replay(history.snapshot, []).snapshot())
        assert written["state"] == history.snapshot["state"]
        assert written.keys() == history.snapshot.keys()
        assert [through_json(to_record(from_record(record))) for record in history.records] == history.records
