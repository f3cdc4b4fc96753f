"""The limits of docs/limits.md, from both sides. Those on bundle uploads and requests are tested with those APIs."""

import hashlib
import io
import json
import zipfile

import pytest

from kubedag.wire import MAX_OBJECT, MAX_REQUEST
from kubedag_controller.engine.instance import State
from kubedag_controller.resources.dag import MAX_TASKS, DagSpec
from kubedag_controller.resources.dagrun import MAX_CONF_BYTES, RunSpec
from kubedag_controller.resources.problems import Invalid, parse
from kubedag_controller.runs.run import Run
from kubedag_runner import bundle
from kubedag_runner.channel import Draft
from kubedag_runner.client import Client, Refused
from tests.controller.simulation import Simulation, listing, through_json


def test_a_map_of_100_000_is_carried_out_across_a_restart():
    each = {"id": "each", "expand": {"x": {"fromTask": "list"}}}
    run = Simulation({"id": "list"}, each, {"id": "sum", "after": ["each"]})
    run.play("list", **listing(100_000))
    run.engine = Run.replay(through_json(run.run.snapshot()), []).engine
    run.apply = run.engine.apply
    for instance in run.instances(State.QUEUED):
        run.start(instance)
        run.end(instance)
    run.play("sum")
    assert (run.engine.success, run.engine.attempts_made) == (True, 100_002)


def test_tasks():
    tasks = [{"id": f"t{number}", "empty": True} for number in range(MAX_TASKS + 1)]
    assert len(parse(DagSpec, {"tasks": tasks[1:]}).tasks) == 10_000
    with pytest.raises(Invalid, match=r"^spec.tasks: may have at most 10,000 items, and has 10,001$"):
        parse(DagSpec, {"tasks": tasks})


@pytest.mark.parametrize("form", [dict, json.dumps])
def test_conf(form):
    room = MAX_CONF_BYTES - len(json.dumps({"a": ""}))
    assert len(parse(RunSpec, {"dag": "d", "conf": form({"a": "x" * room})}).conf["a"]) == room
    with pytest.raises(Invalid, match="larger than 256 KiB"):
        parse(RunSpec, {"dag": "d", "conf": form({"a": "x" * (room + 1)})})


def test_a_value_is_refused_before_any_request():
    parts = [bytes(2**20)] * (MAX_OBJECT >> 20) + [bytes(2**27)]
    with pytest.raises(Refused, match=r"up to 5 GiB, and this one takes 5\.1 GiB"):
        Client("", lambda: pytest.fail("it made a request")).write("value", parts)


@pytest.mark.parametrize(
    ("keys", "length", "outcome"), [(2000, 5, "success"), (2100, 5, "aborted"), (1, MAX_REQUEST, "aborted")]
)
def test_xcom_keys(keys, length, outcome):
    draft = Draft()
    for number in range(keys):
        draft.take({"key": f"{number:0{length}}", "value": {"format": "json/1", "text": "x" * 4000}})
    result = draft.complete(otherwise={"outcome": "success"})
    assert (result["outcome"], "more than 8 MiB" in result.get("error", "")) == (outcome, outcome == "aborted")


def test_a_bundle_that_unpacks_to_too_much_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(bundle, "MAX_UNPACKED", 2**20)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros", bytes(2**20 + 1))
    with pytest.raises(bundle.BadBundle, match="unpacks to more than 1 MiB"):
        bundle.unpack(packed.getvalue(), hashlib.sha256(packed.getvalue()).hexdigest(), tmp_path / "code")
    assert not list(tmp_path.iterdir())
