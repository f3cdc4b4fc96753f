"""Random graphs and random finishing orders, checked against rules that are written out again here, naively."""

import random
from typing import get_args

import pytest

from kubedag_controller.engine.instance import FINAL, State
from kubedag_controller.resources.dag import TriggerRule
from kubedag_controller.runs.run import Run
from tests.controller.simulation import Simulation, listing, through_json

SEEDS = range(400)
RULES = [rule for rule in get_args(TriggerRule) if rule != "all_done_setup_success"]
BROKEN = {"failed", "upstream_failed"}
DONE = {state.value for state in FINAL}

ALLOWED = {
    "all_success": lambda states: set(states) <= {"success"},
    "all_failed": lambda states: set(states) <= BROKEN,
    "all_done": lambda states: set(states) <= DONE,
    "all_done_min_one_success": lambda states: set(states) <= DONE - {"skipped"} and "success" in states,
    "all_done_setup_success": lambda states: set(states) <= DONE,
    "all_skipped": lambda states: set(states) <= {"skipped"},
    "one_success": lambda states: "success" in states,
    "one_failed": lambda states: bool(BROKEN & set(states)),
    "one_done": lambda states: "success" in states or "failed" in states,
    "none_failed": lambda states: set(states) <= {"success", "skipped"},
    "none_failed_min_one_success": lambda states: set(states) <= {"success", "skipped"} and "success" in states,
    "none_skipped": lambda states: set(states) <= DONE - {"skipped"},
    "always": lambda states: True,
}


def random_dag(rng):
    tasks, groups = [], []

    def expansion():
        kind = rng.choice(["length", "fromTask", "fromTask", "flatten", "computed"]) if tasks else "length"
        producer = tasks and rng.choice(tasks)["id"]
        return {
            "length": {"length": rng.randrange(4)},
            "fromTask": {"fromTask": producer},
            "flatten": {"fromTask": producer, "flatten": True},
            "computed": {"computed": [producer]},
        }[kind]

    for number in range(rng.randint(1, 10)):
        if rng.random() < 0.25 and len(groups) < 3:
            parent = {"group": rng.choice(groups)["id"]} if groups and rng.random() < 0.4 else {}
            groups.append({"id": f"g{number}", "expand": {"x": expansion()}, **parent})
        task = {"id": f"t{number}", "after": [each["id"] for each in tasks if rng.random() < 0.3]}
        options = {
            "group": (0.5 if groups else 0, lambda: rng.choice(groups)["id"]),
            "expand": (0.3, lambda: {"x": expansion()}),
            "triggerRule": (0.5, lambda: rng.choice(RULES)),
            "role": (0.15, lambda: rng.choice(["setup", "teardown"])),
            "retries": (0.3, lambda: rng.randint(1, 2)),
            "retryDelay": (1, lambda: rng.randrange(3)),
            "callbacks": (0.2, lambda: ["failure", "retry"]),
            "empty": (0.05, lambda: True),
        }
        tasks.append(task | {name: make() for name, (chance, make) in options.items() if rng.random() < chance})
    spec = {"groups": groups, "failFast": rng.random() < 0.1, "callbacks": ["success"] * (rng.random() < 0.2)}
    return tasks, spec | ({"runTimeout": rng.randint(1, 9)} if rng.random() < 0.1 else {})


def random_result(rng, instance):
    outcome = rng.choices(["success", "failed", "skipped", "aborted", "waiting", "interrupted"], [30, 4, 2, 1, 1, 2])[0]
    result = {"outcome": outcome, "until": rng.randrange(9), "died": rng.random() < 0.3, "size": rng.randrange(4)}
    skip = [node.id for node in instance.node.downstream if rng.random() < 0.1]
    return result | (listing(rng.randrange(4)) | {"skip": skip} if outcome == "success" else {})


def upstream_states(engine, instance):
    states = []
    for before in instance.node.upstream:
        depth = instance.node.shared_depth(before)
        for other in engine.table:
            shared = min(depth, len(other.index), len(instance.index))
            if other.node is before and other.index[:shared] == instance.index[:shared]:
                states.append(other.state.value)
    return states


def steps(run, rng):
    """Moves the run on by one random fact at a time. Yields the instance that is about to start, or else None."""
    for _ in range(20_000):
        if run.engine.ended is not None:
            return
        choices = [*run.instances(State.QUEUED), *run.instances(State.RUNNING)]
        choices += [None] if run.engine.wake_at is not None else []
        assert choices, f"the run is stuck: {run.states()}"
        instance = rng.choice(choices)
        yield instance if instance and instance.state is State.QUEUED else None
        if instance is None:
            run.wake()
        elif instance.state is State.QUEUED:
            run.start(instance)
        else:
            run.end(instance, **random_result(rng, instance))
    pytest.fail("the run does not end")


@pytest.mark.parametrize("seed", SEEDS)
def test_every_run_ends_and_nothing_starts_early_or_twice(seed):
    rng = random.Random(seed)
    tasks, spec = random_dag(rng)
    run = Simulation(*tasks, **spec)
    finished = {}
    for starting in steps(run, rng):
        for instance in run.engine.table:
            if instance.key in finished or instance.state in FINAL:
                outcome = instance.state, len(instance.attempts)
                assert finished.setdefault(instance.key, outcome) == outcome
        if starting and not starting.callback and not starting.is_placeholder:
            states = upstream_states(run.engine, starting)
            assert not states or ALLOWED[starting.node.rule](states), (starting.title, starting.node.rule, states)
            assert all(attempt.ended is not None for attempt in starting.attempts)
    for instance in run.engine.table:
        assert instance.state in FINAL
        assert instance.tries <= 1 + (instance.node.spec.retries or 0)
    assert not run.engine.running


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_replaying_from_any_point_gives_the_same_state(seed):
    rng = random.Random(seed)
    tasks, spec = random_dag(rng)
    run = Simulation(*tasks, **spec)
    snapshots = [through_json(run.run.snapshot()) for _ in steps(run, rng)]
    final = through_json(run.run.snapshot())
    points = range(len(snapshots))
    for point in points if len(points) < 30 else rng.sample(points, 30):
        assert through_json(Run.replay(snapshots[point], run.records[point:]).snapshot()) == final
