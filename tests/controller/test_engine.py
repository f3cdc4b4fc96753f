import pytest

from kubedag_controller.engine import engine
from kubedag_controller.engine.facts import Started
from kubedag_controller.engine.instance import State
from kubedag_controller.runs.run import Run
from tests.controller.simulation import Simulation, listing, through_json


def mapped(name, source, **more):
    return {"id": name, "after": [source], "expand": {"x": {"fromTask": source}}, **more}


def test_a_map_is_as_wide_as_its_producer_reports_and_its_reducer_waits_for_all():
    run = Simulation({"id": "list"}, mapped("each", "list"), {"id": "sum", "after": ["each"]})
    run.play("list", **listing(2))
    run.play("each[1]")
    assert run.states() == {"list": "success", "each[0]": "queued", "each[1]": "success", "sum": "pending"}
    run.play("each[0]")
    run.play("sum")
    assert run.engine.success is True


@pytest.mark.parametrize(
    ("expand", "width"),
    [
        ({"x": {"fromTask": "a"}, "z": {"length": 2}}, 6),
        ({"x": {"zip": [{"fromTask": "a"}, {"length": 2}]}}, 2),
        ({"x": {"zip": [{"fromTask": "a"}, {"length": 2}], "fill": None}}, 3),
        ({"x": {"concat": [{"fromTask": "a"}, {"fromParam": "p"}]}}, 7),
    ],
)
def test_lengths_combine(expand, width):
    params = [{"name": "p", "default": [1]}]
    run = Simulation({"id": "a"}, {"id": "b", "after": ["a"], "expand": expand}, params=params, conf={"p": [0] * 4})
    run.play("a", **listing(3))
    assert len(run.instances(State.QUEUED)) == width


def test_each_index_of_a_group_goes_ahead_on_its_own():
    tasks = {"id": "a", "group": "g"}, mapped("b", "a", group="g"), {"id": "c", "group": "g", "after": ["b"]}
    run = Simulation(*tasks, groups=[{"id": "g", "expand": {"x": {"length": 2}}}])
    run.play("a[1]", **listing(2))
    run.play("b[1][0]")
    run.play("b[1][1]")
    assert [each.title for each in run.instances(State.QUEUED)] == ["a[0]", "c[1]"]


def test_a_length_that_needs_user_code_is_measured_once_for_a_whole_group():
    tasks = {"id": "a", "group": "g"}, {"id": "b", "group": "g", "after": ["a"]}
    run = Simulation(*tasks, groups=[{"id": "g", "expand": {"x": {"computed": []}}}])
    assert run.states() == {"a": "queued", "b": "pending"}
    run.play("a", size=2)
    assert run.states() == {"a[0]": "queued", "a[1]": "queued", "b[0]": "pending", "b[1]": "pending"}


def test_a_map_past_the_limit_fails_at_once_and_says_so():
    run = Simulation({"id": "list"}, mapped("each", "list"))
    run.play("list", **listing(engine.MAX_INSTANCES))
    assert run.engine.success is False
    assert "limit of 500,000 instances" in run.engine.failures[0].error


def test_retries_back_off_up_to_the_ceiling():
    run = Simulation({"id": "a", "retries": 3, "retryDelay": "10s", "retryBackoff": 3, "maxRetryDelay": "1m"})
    pauses = []
    for _ in range(3):
        run.play("a", "failed")
        pauses.append(run.engine.wake_at - run.now)
        run.wake()
    run.play("a", "failed")
    assert pauses == [10, 30, 60]
    assert (run.states(), run.engine.failures[0].tries) == ({"a": "failed"}, 4)


def test_lost_pods_have_a_budget_of_their_own():
    run = Simulation({"id": "a", "disruptionRetries": 2})
    for _ in range(2):
        run.play("a", "interrupted")
        assert run.states() == {"a": "queued"}
    run.play("a", "interrupted")
    assert (run.states(), run.engine.failures[0].tries) == ({"a": "failed"}, 1)


def test_a_rescheduled_sensor_uses_no_try():
    run = Simulation({"id": "a"})
    run.play("a", "waiting", until=30)
    assert (run.states(), run.engine.wake_at) == ({"a": "up_for_reschedule"}, 30)
    run.wake()
    run.play("a")
    assert next(iter(run.engine.table)).tries == 1


def test_callbacks_that_a_dead_process_missed_run_before_the_run_ends():
    run = Simulation(
        {"id": "a", "callbacks": ["failure"]}, {"id": "b", "callbacks": ["failure"]}, callbacks=["failure"]
    )
    run.play("a", "failed", died=True, error="OOMKilled")
    run.play("b", "failed")
    assert [each.note for each in run.engine.callbacks] == ["OOMKilled", "task_failure"]
    run.play("the failure callback of the DAG")
    assert run.engine.ended is None
    run.play("the failure callback of a", "failed")
    assert run.engine.ended is not None


def test_a_run_timeout_stops_what_runs_and_fails_the_run():
    run = Simulation({"id": "a"}, {"id": "b", "after": ["a"]}, runTimeout="1m")
    run.start(run.instances(State.QUEUED)[0])
    assert run.wake().cut_short
    assert (run.now, run.engine.success, run.engine.running) == (60, False, {})


def test_fail_fast_still_tears_down():
    tasks = [{"id": "up", "role": "setup"}, {"id": "a", "after": ["up"]}, {"id": "b", "after": ["up"]}]
    run = Simulation(*tasks, {"id": "down", "role": "teardown", "after": ["up", "a", "b"]}, failFast=True)
    run.play("up")
    run.play("a", "failed")
    assert run.states() == {"up": "success", "a": "failed", "b": "skipped", "down": "queued"}


def test_a_failed_setup_blocks_its_whole_scope_whatever_the_rules():
    tasks = [{"id": "up", "role": "setup"}, {"id": "a", "after": ["up"]}]
    tasks += [{"id": "b", "after": ["a"], "triggerRule": "all_done"}]
    tasks += [{"id": "down", "role": "teardown", "after": ["up", "b"]}]
    run = Simulation(*tasks, {"id": "outside", "after": ["down"], "triggerRule": "all_done"})
    run.play("up", "failed")
    blocked = dict.fromkeys(["a", "b", "down"], "upstream_failed")
    assert run.states() == {"up": "failed", **blocked, "outside": "queued"}


def test_work_grows_with_the_instances_and_not_with_their_product(monkeypatch):
    """Every instance of one wide map is upstream of every instance of the other."""
    verdicts = []
    judge = engine.verdict
    monkeypatch.setattr(engine, "verdict", lambda *given: verdicts.append(1) or judge(*given))
    wide = {"expand": {"x": {"length": 300}}}
    run = Simulation({"id": "a", **wide}, {"id": "b", "after": ["a"], **wide})
    for instance in run.instances(State.QUEUED):
        run.start(instance)
        run.end(instance)
    assert len(run.instances(State.QUEUED)) == 300
    assert len(verdicts) <= 5 * 300


def test_a_group_task_expands_with_its_neighbour_without_waiting_for_an_outer_task():
    outer = {"id": "list"}, {"id": "slow"}
    inner = {"id": "a", "group": "g"}, {"id": "b", "group": "g", "after": ["a", "slow"], "triggerRule": "one_success"}
    gate = {"id": "gate"}
    groups = [{"id": "g", "expand": {"x": {"fromTask": "list"}}}]
    run = Simulation(*outer, gate, inner[0] | {"after": ["gate"]}, inner[1], groups=groups)
    run.play("list", **listing(2))
    run.play("gate")
    assert {"b[0]", "b[1]"} <= run.states().keys()
    run.play("a[1]")
    assert (run.states()["b[0]"], run.states()["b[1]"], run.states()["slow"]) == ("pending", "queued", "queued")


def test_each_attempt_knows_how_long_it_was_queued_and_when_its_worker_was_asked_for():
    run = Simulation({"id": "a"}, {"id": "b", "after": ["a"], "retries": 1, "retryDelay": "10s"})
    run.now = 3
    run.play("a")
    run.apply(Started(7, "b", (), 0, "pod", launched=5))
    run.now = 8
    run.end(run.engine.find("b", (), 0), "failed")
    run.wake()
    engine = Run.replay(through_json(run.run.snapshot()), []).engine
    engine.apply(Started(20, "b", (), 0, "reused"))
    times = [(each.queued, each.launched, each.started) for each in engine.find("b", (), 0).attempts]
    assert times == [(3, 5, 7), (18, None, 20)]
