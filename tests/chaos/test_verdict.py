"""Each check of the chaos test passes a good account and fails a bad one."""

import random

import pytest

from tests.chaos import verdict


def began(attempt, try_number=1, task="flaky"):
    return {"event": "began", "run": "r", "task": task, "index": [], "attempt": attempt, "try_number": try_number}


def acknowledged(attempt, outcome):
    return began(attempt) | {"event": "acknowledged", "outcome": outcome}


@pytest.mark.parametrize(
    ("ledger", "complaint"),
    [
        ([began(1), began(2), acknowledged(2, "success")], None),
        ([began(2), acknowledged(2, "success"), began(1)], None),
        ([began(1), acknowledged(1, "interrupted"), began(2), acknowledged(2, "waiting"), began(3)], None),
        ([began(1), acknowledged(1, "failed"), began(2, try_number=2)], None),
        ([began(1), acknowledged(1, "failed"), began(2)], "repeated a try"),
        ([began(1), acknowledged(1, "success"), began(2)], "ran again"),
        ([began(1), began(2), acknowledged(1, "success")], "ran again"),
        ([began(1), began(1)], "ran twice"),
    ],
)
def test_repeats(ledger, complaint):
    assert [complaint in each for each in verdict.repeats(ledger)] == [True] * bool(complaint)


def test_values_instances_and_leftovers():
    runs = [verdict.Planned("r", "retry-fresh", 1, 3, frozenset({("r", "flaky")}))]
    good, bad, free = {"r": {"phase": "Succeeded"}}, {"r": {"phase": "Running"}}, {"status": {"used": 0, "waiting": 0}}
    assert not [*verdict.wrong_values(runs, good, {"r": [3]}), *verdict.wrong_instances(runs, [began(1)])]
    assert not [*verdict.leftovers([], free)]
    assert [
        *verdict.wrong_values(runs, good, {"r": [4]}),
        *verdict.wrong_values(runs, bad, {"r": [3]}),
        *verdict.wrong_instances(runs, [began(1, task="other")]),
        *verdict.leftovers([{"metadata": {"name": "p"}}], {"status": {"used": 1, "waiting": 0}}),
    ] == [
        "r gave [4] instead of 3",
        "r did not succeed: Running, None",
        "flaky of r never ran",
        "other of r ran, and should not have",
        "the Pod p is left over",
        "the pool is not free: {'used': 1, 'waiting': 0}",
    ]


def test_only_the_last_attempt_may_publish():
    ledger = [began(2), began(1)]
    assert [len([*verdict.wrong_authors(ledger, {("r", "flaky"): each})]) for each in (1, 2)] == [1, 0]


def test_a_pool_holds_no_more_than_its_slots():
    steps = [("a", "entered"), ("b", "entered"), ("a", "left"), ("b", "left"), ("c", "entered")]
    ledger = [began(1, task=task) | {"event": event} for task, event in steps]
    authors = {("r", task): 1 for task in "abc"}
    assert [*verdict.crowding(ledger, authors, 1)] == ["a pool of 1 had [('r', 'a'), ('r', 'b')] at once"]
    assert not [*verdict.crowding(ledger, authors, 2), *verdict.crowding(ledger, authors | {("r", "b"): 2}, 1)]


def test_sixteen_runs_have_every_shape_with_and_without_reuse():
    assert len({run.dag for run in verdict.plan(16, random.Random(1))}) == 2 * len(verdict.SHAPES)
