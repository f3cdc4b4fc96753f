"""The data behind the UI's graph and timeline, and the packed form of a wide run."""

import json

import pytest

from kubedag_controller.engine import snapshot
from kubedag_controller.engine.facts import Started
from kubedag_controller.engine.graph import UPSTREAM
from kubedag_controller.engine.instance import State
from kubedag_controller.resources.action import Retry
from kubedag_controller.runs import changes, packing
from kubedag_controller.runs.picture import NEIGHBOURHOOD, Framing, picture
from kubedag_controller.runs.reader import RunReader
from kubedag_controller.runs.run import Run
from kubedag_controller.runs.timeline import Scope, timeline
from tests.controller.simulation import Simulation, through_json


@pytest.fixture
def wide():
    """An ended run. each[n] waits n seconds, starts in a quarter and runs for a half, and each[2400] fails."""
    run = Simulation(
        {"id": "each", "expand": {"x": {"length": 2500}}},
        {"id": "nested", "group": "g", "expand": {"x": {"length": 5}}},
        {"id": "sum", "after": ["each", "nested"]},
        groups=[{"id": "g", "expand": {"x": {"length": 6}}}],
    )
    for instance in run.instances(State.QUEUED):
        at = instance.index[0]
        run.apply(Started(at + 0.25, *instance.key, "pod", at))
        run.now = at + (9 if at == 1234 else 0.75)
        run.end(instance, "failed" if at == 2400 else "success", error=f"error {at}")
    return run.run


async def test_a_wide_run_reads_the_same_when_packed_and_can_be_retried(wide, monkeypatch):
    saved = through_json(wide.snapshot())
    assert [row[0] for row in saved["state"]["instances"]] == ["sum"]
    decoded = []
    monkeypatch.setattr(snapshot, "from_row", lambda *given, real=snapshot.from_row: decoded.append(1) or real(*given))
    lazy = Run.replay(saved, [], to_read=True)

    async def seen(run, **selection):
        reader, last = RunReader(run, None), run.engine.find("sum", (), 0)
        views = [await reader.outline(), await reader.timeline(Scope()), await reader.instances(0, 9999, **selection)]
        views.append(await reader.task_list(search="", state="", offset=0))
        views.append(await reader.details({"task": "sum", "index": [], "callback": 0, "try_number": None}))
        return through_json(
            [views, run.engine.table.seen(last, UPSTREAM), [each.title for each in run.engine.failures]]
        )

    assert await seen(lazy, state="failed") == await seen(wide, state="failed")
    assert len(decoded) == 2
    assert await seen(lazy) == await seen(wide)

    whole = Run.replay(saved, [])
    assert through_json(whole.snapshot()) == saved
    timeline(whole.engine, 3000, {}, Scope())
    changes.apply(whole, "action", Retry(run="run"), 3000)
    assert "packed" not in packing.dump(whole.engine)
    assert timeline(whole.engine, 3001, {}, Scope())["lanes"][0]["band"]["states"] == {"success": 2499, "queued": 1}


def test_a_timeline_opens_from_tasks_to_bands_to_attempts(wide):
    def lanes(**scope):
        return timeline(wide.engine, 0, {}, Scope(**scope))["lanes"]

    assert lanes()[0]["band"] == {
        "states": {"success": 2499, "failed": 1},
        "queued": 0,
        "launched": 0,
        "started": 0.25,
        "ended": 2499.75,
        "retries": 0,
        "waiting": (2500, sum(range(2500))),
        "starting": (2500, 625),
        "running": (2500, 1258.25),
        "slowest": (8.75, (1234,)),
    }
    assert [lane["first"] for lane in lanes(task="each")] == list(range(0, 2500, 100))
    assert lanes(task="each", offset=2400, size=100)[0]["spans"] == [(0, 2400, 2400.25, 2400.75, 1, "failed")]
    assert lanes(task="each", offset=9000) == []


def test_a_timeline_shows_a_pod_that_is_on_its_way():
    run = Simulation({"id": "a"})
    (lane,) = timeline(run.engine, 5, {run.engine.find("a", (), 0): 2}, Scope())["lanes"]
    assert lane["spans"] == [(0, 2, None, None, 0, None)]


def arrows(shown):
    names = [box["id"] for box in shown["boxes"]]
    return {(names[each["tail"]], names[each["head"]]): each["values"] for each in shown["arrows"]}


def test_the_values_of_a_yaml_dag_follow_from_its_arguments_and_a_closed_group_takes_them_over():
    engine = Simulation(
        {"id": "a", "bash": "true"},
        {"id": "b", "bash": "true", "group": "g", "args": {"name": {"fromItem": "item"}}},
        {"id": "c", "bash": "true", "group": "g", "args": {"rows": [{"fromTask": "b", "path": ["k", 0]}]}},
        groups=[{"id": "g", "expand": {"item": {"fromTask": "a"}}}],
        code=None,
    ).engine
    assert arrows(picture(engine.graph, {}, Framing())) == {("a", "b"): ["name"], ("b", "c"): ["rows=k[0]"]}
    closed = picture(engine.graph, engine.table.counts, Framing(toggled='["g"]'))
    assert (arrows(closed), closed["boxes"][1]["states"]) == ({("a", "g"): ["name"]}, {"pending": 2})
    assert ("b", "c") in arrows(picture(engine.graph, {}, Framing(groups="closed", find="C")))


def test_of_10_000_tasks_a_neighbourhood_is_drawn():
    fan = [{"id": f"fan-{number}-".ljust(250, "x"), "after": ["first"]} for number in range(9998)]
    graph = Simulation({"id": "first"}, *fan, {"id": "last", "after": [each["id"] for each in fan]}).engine.graph
    shown = picture(graph, {}, Framing(find="fan-7777"))
    boxes = {box["id"]: box for box in shown["boxes"]}
    assert {"first", fan[7777]["id"], "last"} <= boxes.keys()
    assert shown["left_out"] == boxes["last"]["hidden"] == 10_000 - NEIGHBOURHOOD
    assert len(json.dumps(shown)) < 100_000
