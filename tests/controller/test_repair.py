import random

import pytest

from kubedag_controller.engine.facts import Passed, Released
from kubedag_controller.engine.instance import FINAL, State
from kubedag_controller.resources.action import Cancel, Clear, Mark, Retry
from kubedag_controller.resources.problems import Invalid
from kubedag_controller.runs import changes
from kubedag_controller.runs.run import Run
from kubedag_controller.runs.summary import timestamp
from tests.controller.simulation import Simulation, listing, new_run, through_json
from tests.controller.test_engine_properties import ALLOWED, random_dag, steps, upstream_states

FAN = [
    {"id": "list"},
    {"id": "each", "after": ["list"], "expand": {"x": {"fromTask": "list"}}},
    {"id": "sum", "after": ["each"]},
    {"id": "apart"},
]


def change(run, action, latest=None, key=None):
    key = key or str(len(run.run.changes))
    run.run = changes.apply(run.run, key, action, run.now, latest=latest)
    run.engine = run.run.engine
    return run.run.changes[key]


def finish(run, **outcomes):
    while queued := run.instances(State.QUEUED):
        run.play(queued[0].title, outcomes.get(queued[0].node.id, "success"), **listing(3))
    return run


def tries(run):
    return {each.title: each.tries for each in run.engine.table}


def test_clearing_one_index_keeps_its_siblings():
    run = finish(Simulation(*FAN))
    assert change(run, Clear(run="r", task="each", index=[1])) == "2 instances are cleared"
    assert run.engine.ended is None
    assert tries(finish(run)) == {"list": 1, "apart": 1, "each[0]": 1, "each[1]": 2, "each[2]": 1, "sum": 2}
    assert run.engine.success


@pytest.mark.parametrize(("length", "expected"), [(2, [2, 2]), (4, [2, 2, 2, 1])])
def test_a_cleared_producer_expands_afresh(length, expected):
    run = finish(Simulation(*FAN))
    change(run, Clear(run="r", task="list"))
    assert run.states() == {"list": "queued", "apart": "success", "each": "pending", "sum": "pending"}
    run.play("list", **listing(length))
    assert [each.xcom for each in run.instances(State.QUEUED)] == [{}] * length
    assert [count for title, count in tries(finish(run)).items() if title.startswith("each")] == expected


def test_in_a_mapped_group_only_that_index_follows():
    group = {"id": "g", "expand": {"x": {"length": 2}}}
    run = finish(Simulation({"id": "a", "group": "g"}, {"id": "b", "group": "g", "after": ["a"]}, groups=[group]))
    change(run, Clear(run="r", task="a", index=[0]))
    assert run.states() == {"a[0]": "queued", "a[1]": "success", "b[0]": "pending", "b[1]": "success"}


def test_a_retry_gives_back_all_retries_and_leaves_successes_alone():
    run = Simulation({"id": "ok"}, {"id": "bad", "retries": 1, "retryDelay": 0}, {"id": "next", "after": ["bad"]})
    finish(run, bad="failed")
    change(run, Retry(run="r"))
    assert tries(finish(run, bad="failed")) == {"ok": 1, "bad": 4, "next": 0}
    change(run, Retry(run="r"))
    assert finish(run).engine.success
    with pytest.raises(Invalid, match="no instance of the run has failed"):
        change(run, Retry(run="r"))


def test_an_action_is_applied_once():
    run = finish(Simulation(*FAN))
    for _ in range(2):
        change(run, Clear(run="r", task="sum"), key="same")
        finish(run)
    assert tries(run)["sum"] == 2


SETUP = [
    {"id": "up", "role": "setup"},
    {"id": "work", "after": ["up"]},
    {"id": "other", "after": ["up"]},
    {"id": "down", "role": "teardown", "after": ["up", "work", "other"]},
]


def test_what_was_torn_down_is_set_up_again():
    run = finish(Simulation(*SETUP))
    change(run, Clear(run="r", task="work"))
    assert run.states() == {"up": "queued", "work": "pending", "other": "success", "down": "pending"}


def test_a_cancel_lets_teardowns_run_and_a_retry_does_the_rest():
    run = Simulation(*SETUP)
    run.play("up")
    run.start(run.instances(State.QUEUED)[0])
    change(run, Cancel(run="r"))
    assert run.states() == {"up": "success", "work": "failed", "other": "skipped", "down": "queued"}
    assert finish(run).engine.success is False
    change(run, Retry(run="r"))
    assert set(finish(run).states().values()) == {"success"}
    assert run.engine.success


def test_a_cancelled_run_is_no_success_while_a_part_is_undone():
    run = Simulation({"id": "a"}, {"id": "b"})
    change(run, Cancel(run="r"))
    change(run, Clear(run="r", task="a"))
    assert finish(run).states() == {"a": "success", "b": "skipped"}
    assert run.engine.success is False


def test_marking_a_failure_as_success_lets_what_follows_run():
    run = finish(Simulation(*FAN), each="failed")
    change(run, Mark(run="r", task="each", state="success"))
    assert tries(finish(run))["sum"] == 1
    assert run.engine.success
    change(run, Mark(run="r", task="sum", state="failed"))
    assert run.engine.success is False


def test_a_map_over_a_marked_producer_with_no_value_fails():
    run = Simulation(*FAN)
    run.play("list", "failed")
    change(run, Mark(run="r", task="list", state="success"))
    assert finish(run).states()["each"] == "upstream_failed"


@pytest.mark.parametrize(
    ("action", "words"),
    [
        (Clear(run="r", task="eahc"), "did you mean 'each'"),
        (Mark(run="r", task="each", index=[7], state="failed"), r"each has no instance \[7\]"),
        (Clear(run="r", task="sum", index=[0]), "sum has no instance"),
        (Cancel(run="r"), "already ended"),
    ],
)
def test_a_refused_change_changes_nothing(action, words):
    run = finish(Simulation(*FAN))
    before = through_json(run.run.snapshot())
    with pytest.raises(Invalid, match=words):
        change(run, action)
    assert through_json(run.run.snapshot()) == before


def test_the_latest_version_keeps_results_and_runs_what_is_new():
    run = finish(Simulation(*FAN), sum="failed")
    latest = new_run(*FAN[:3], {"id": "new", "after": ["list"]}).spec
    change(run, Retry(run="r", latest=True), latest)
    assert tries(finish(run)) == {"list": 1, "each[0]": 1, "each[1]": 1, "each[2]": 1, "new": 1, "sum": 2}


def test_a_result_that_the_latest_version_expands_over_is_made_again():
    run = Simulation({"id": "list"}, {"id": "each", "after": ["list"]})
    run.play("list")
    run.play("each", "failed")
    change(run, Retry(run="r", latest=True), new_run(*FAN[:2]).spec)
    assert run.states() == {"list": "queued", "each": "pending"}


def test_the_past_holds_back_only_what_would_run():
    run = Simulation({"id": "a", "dependsOnPast": True, "empty": True}, {"id": "b", "after": ["a"]})
    assert run.states() == {"a": "pending", "b": "pending"}
    run.apply(Passed(0, ["a"]))
    assert run.states() == {"a": "success", "b": "queued"}


def test_a_released_wait_leaves_no_timer_that_cuts_the_next_short():
    run = Simulation({"id": "a"})
    awaits = {"dag_id": "other", "tasks": [], "allowed": [], "decisive": []}
    run.play("a", "waiting", until=5, awaits=awaits)
    run.apply(Released(1, "a", ()))
    run.play("a", "waiting", until=9)
    run.wake()
    assert (run.now, run.states()) == (5, {"a": "up_for_reschedule"})


def test_lateness_is_reported_once_and_only_for_unfinished_work():
    run = Simulation({"id": "quick", "sla": 5}, {"id": "slow", "sla": 5}, deadlines=[{"after": 9}], callbacks=["sla"])
    run.play("quick")
    run.wake()
    run.wake()
    assert run.engine.lateness.missed == [
        "slow has missed its SLA of 5.0s",
        "the run has missed its deadline of 2026-01-02T00:00:09Z",
    ]
    assert [(each.callback, each.subject) for each in run.engine.callbacks] == [("sla", "slow")]
    assert run.engine.wake_at is None


def random_change(rng, run):
    instance = rng.choice(list(run.engine.table))
    where = {"run": "r", "task": instance.node.id, "index": list(instance.index[: rng.randrange(3)])}
    marked = Mark(**where, state=rng.choice(["success", "failed"]))
    return rng.choice([Cancel(run="r"), Retry(run="r"), Clear(**where), Clear(**where), Clear(run="r"), marked])


@pytest.mark.parametrize("seed", range(400))
def test_after_any_changes_a_run_ends_and_its_snapshot_goes_on_alike(seed):
    rng = random.Random(seed)
    tasks, spec = random_dag(rng)
    run = Simulation(*tasks, **spec)
    saved, run.records = through_json(run.run.snapshot()), []
    for _ in range(4):
        for _ in zip(range(rng.randrange(40)), steps(run, rng), strict=False):
            pass
        try:
            change(run, random_change(rng, run))
        except Invalid:
            continue
        saved, run.records = through_json(run.run.snapshot()), []
    for _ in steps(run, rng):
        pass
    assert all(each.state in FINAL for each in run.engine.table)
    assert not run.engine.running
    assert through_json(Run.replay(saved, run.records).snapshot()) == through_json(run.run.snapshot())


@pytest.mark.parametrize("seed", range(300))
def test_after_a_clear_every_result_is_newer_than_those_it_came_from(seed):
    rng = random.Random(seed)
    tasks, spec = random_dag(rng)
    plain = [{name: value for name, value in task.items() if name not in ("role", "triggerRule")} for task in tasks]
    run = Simulation(*plain, groups=spec["groups"])
    list(steps(run, rng))
    instance = rng.choice(list(run.engine.table))
    change(run, Clear(run="r", task=instance.node.id, index=list(instance.index)))
    for starting in steps(run, rng):
        if starting and not starting.callback and not starting.is_placeholder:
            assert ALLOWED["all_success"](upstream_states(run.engine, starting))
    done = [each for each in run.engine.table if each.state is State.SUCCESS and each.result]
    for each in done:
        for other in (other for other in done if other.node in each.node.upstream):
            depth = each.node.shared_depth(other.node)
            assert other.index[:depth] != each.index[:depth] or other.attempts[-1].id < each.attempts[-1].id


def test_a_task_outside_its_dates_stays_skipped_on_a_retry():
    run = finish(Simulation({"id": "a"}, {"id": "new", "after": ["a"], "startDate": "2026-06-01"}), a="failed")
    change(run, Retry(run="r"))
    assert finish(run).states() == {"a": "success", "new": "skipped"}


def test_a_cleared_task_waits_for_the_past_again():
    run = Simulation({"id": "a", "dependsOnPast": True})
    run.apply(Passed(0, ["a"]))
    change(finish(run), Clear(run="r"))
    assert run.states() == {"a": "pending"}


def test_a_run_that_timed_out_has_its_timeout_again_when_a_part_is_cleared():
    run = Simulation({"id": "a"}, {"id": "b"}, runTimeout=10)
    run.wake()
    change(run, Clear(run="r", task="a"))
    assert run.engine.wake_at == 20


def test_fail_fast_is_about_failures_since_the_last_repair():
    run = Simulation({"id": "a"}, {"id": "b"}, {"id": "c", "after": ["a"]}, failFast=True)
    run.play("a")
    run.play("b", "failed")
    change(run, Clear(run="r", task="a"))
    assert run.states() == {"a": "queued", "b": "failed", "c": "pending"}
    run.play("a", "failed")
    assert run.engine.reason == "a failed"


def test_marking_in_a_cancelled_run_calls_nobody_back():
    run = Simulation({"id": "a"}, {"id": "b", "after": ["a"]}, callbacks=["failure"])
    change(run, Cancel(run="r"))
    change(run, Mark(run="r", task="a", state="success"))
    assert run.states() == {"a": "success", "b": "skipped"}


def test_any_time_that_a_run_waits_for_can_be_written():
    run = Simulation({"id": "a", "retries": 1, "retryDelay": "9999999d"}, deadlines=[{"after": "9999999d"}])
    run.play("a", "failed")
    assert [timestamp(run.engine.wake_at)[:2], timestamp(1e300)[:4]] == ["29", "9999"]


def test_a_run_that_waits_for_its_turn_is_stored_with_no_timeout():
    run = new_run({"id": "a"}, runTimeout=10)
    run.has_turn, run.engine.resumed = False, None
    assert Run.replay(through_json(run.snapshot()), []).engine.wake_at is None
