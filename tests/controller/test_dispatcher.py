import random
from collections import Counter

import pytest

from kubedag_controller.engine.crowding import EVICTION_SECONDS, HOLD_SECONDS, PATIENCE_SECONDS
from kubedag_controller.engine.dispatcher import MIN_TURN_SECONDS, Dispatcher
from kubedag_controller.engine.instance import State
from kubedag_controller.engine.ramp import Pace, wants_another
from tests.controller.simulation import Simulation


def wide(name, width, **more):
    return {"id": name, "expand": {"x": {"length": width}}, **more}


def submit(dispatcher, *tasks, limit=16, namespace="", **spec):
    run = Simulation(*tasks, **spec)
    dispatcher.add_run(run, limit=limit, namespace=namespace)
    dispatcher.enqueue(run, run.instances(State.QUEUED))
    return run


def finish(dispatcher, slot):
    run, instance = slot.run, slot.instance
    slot.warm = True
    run.start(instance)
    (dispatcher.vacate if slot.reusable else dispatcher.remove)(slot)
    dispatcher.enqueue(run, run.end(instance).queued)


def titles(slots):
    return [slot.instance.title for slot in slots]


def test_priority_comes_first_and_then_the_lower_index():
    dispatcher = Dispatcher(max_workers=99)
    submit(dispatcher, wide("map", 5), {"id": "plain"}, wide("urgent", 1, priority=2), limit=4)
    assert titles(dispatcher.plan(0).launch) == ["urgent[0]", "plain", "map[0]", "map[1]"]


def test_a_task_at_its_own_limit_does_not_hold_up_others():
    dispatcher = Dispatcher(max_workers=99)
    submit(dispatcher, wide("a", 3, maxActive=1), wide("b", 2))
    slots = dispatcher.plan(0).launch
    assert titles(slots) == ["a[0]", "b[0]", "b[1]"]
    finish(dispatcher, slots[0])
    assert titles(dispatcher.plan(0).launch) == ["a[1]"]


@pytest.mark.parametrize("reuse", [False, True])
def test_a_small_run_gets_the_next_free_place_from_a_wide_one(reuse):
    dispatcher = Dispatcher(max_workers=3)
    submit(dispatcher, wide("wide", 100, reusePods=reuse))
    slots = dispatcher.plan(0).launch + dispatcher.plan(5).launch
    submit(dispatcher, {"id": "small"})
    assert dispatcher.plan(5).launch == []
    finish(dispatcher, slots[0])
    assert titles(dispatcher.plan(5).launch) == ["small"]


def test_with_more_runs_than_workers_reused_ones_take_turns():
    dispatcher = Dispatcher(max_workers=1)
    submit(dispatcher, wide("first", 100, reusePods=True))
    (slot,) = dispatcher.plan(0).launch
    submit(dispatcher, {"id": "second"})
    finish(dispatcher, slot)
    assert dispatcher.plan(1).feed == [slot]
    finish(dispatcher, slot)
    plan = dispatcher.plan(MIN_TURN_SECONDS)
    assert (plan.evict, titles(plan.launch)) == ([slot], ["second"])


@pytest.mark.parametrize(
    ("width", "seconds", "workers"), [(100, 0.01, 1), (500, 0.01, 3), (100_000, 0.01, 16), (20, 9, 16)]
)
def test_reused_workers_follow_the_work_that_is_left(width, seconds, workers):
    dispatcher = Dispatcher(max_workers=99)
    submit(dispatcher, wide("map", width, reusePods=True))
    plan = dispatcher.plan(0)
    (first,) = plan.launch
    assert plan.undecided
    first.warm, first.began = True, 1
    assert 1 + len(dispatcher.plan(1 + seconds).launch) == workers


@pytest.mark.parametrize(("later", "is_wanted"), [(0.05, False), (1, True)])
def test_workers_that_slow_each_other_get_no_company_unless_their_instances_are_long(later, is_wanted):
    pace = Pace()
    for seconds in (0.01, *[later] * 20):
        pace.record(seconds)
    assert wants_another(backlog=400, pace=pace, working=[0] * 4, starting=[]) == is_wanted


def test_a_slow_start_is_not_waited_for():
    dispatcher = Dispatcher(max_workers=99)
    submit(dispatcher, wide("map", 5, reusePods=True))
    assert [len(dispatcher.plan(now).launch) for now in (0, 1, 4)] == [1, 0, 4]


@pytest.mark.parametrize("seed", range(150))
def test_limits_hold_and_all_work_gets_done(seed):
    rng = random.Random(seed)
    cap = rng.randint(1, 8)
    dispatcher, limits, slots = Dispatcher(max_workers=cap), {}, []
    pools = [dispatcher.pool("", name) for name in "pq"]
    for pool in pools:
        pool.capacity = rng.randint(2, 4)
    for _ in range(rng.randint(1, 4)):
        tasks = []
        for number in range(rng.randint(1, 4)):
            options = {"reusePods": rng.random() < 0.6, "queue": rng.choice("ab"), "maxActive": rng.randint(1, 5)}
            options |= {"pool": rng.choice(["p", "q", None]), "poolSlots": rng.randint(1, 2)}
            options |= {"priority": rng.randrange(3), "maxActiveAcrossRuns": 2 if number % 2 else None}
            after = [task["id"] for task in tasks if rng.random() < 0.3]
            tasks.append(wide(f"t{number}", rng.randint(1, 12), after=after, **options))
        limit = rng.randint(1, 6)
        limits[submit(dispatcher, *tasks, limit=limit)] = limit
    for now in range(10_000):
        plan = dispatcher.plan(now)
        slots = [slot for slot in (*slots, *plan.launch) if slot not in plan.evict]
        busy = [slot for slot in slots if slot.instance]
        assert len(slots) <= cap
        assert all(count <= limits[run] for run, count in Counter(slot.run for slot in slots).items())
        assert all(n <= node.spec.max_active for node, n in Counter(slot.instance.node for slot in busy).items())
        assert all(slot.instance.state is State.QUEUED and slot.instance.node.shape == slot.shape for slot in busy)
        assert len({slot.instance for slot in busy}) == len(busy)
        specs = [slot.instance.node.spec for slot in busy]
        for name, pool in zip("pq", pools, strict=True):
            assert pool.used == sum(spec.pool_slots for spec in specs if spec.pool == name) <= pool.capacity
        assert all(n <= 2 for n in Counter(spec.id for spec in specs if spec.max_active_across_runs).values())
        if not busy:
            break
        slot = rng.choice(slots)
        if rng.random() < 0.1:
            dispatcher.remove(slot)
            slots.remove(slot)
        elif slot.instance:
            finish(dispatcher, slot)
            slots = [each for each in slots if each is not slot or slot.reusable]
    assert all(run.engine.success for run in limits)


def test_a_pool_is_shared_by_runs_and_goes_to_the_highest_priority():
    dispatcher = Dispatcher(max_workers=99)
    dispatcher.pool("", "my-db").capacity = 2
    submit(dispatcher, wide("low", 9, pool="my_db"))
    slots = dispatcher.plan(0).launch
    urgent = submit(dispatcher, {"id": "urgent", "pool": "my_db", "priority": 5}, {"id": "free"})
    assert titles(dispatcher.plan(0).launch) == ["free"]
    assert dispatcher.obstacle(urgent)[1] == "the Pool my-db has 2 of 2 slots in use"
    finish(dispatcher, slots[0])
    assert titles(dispatcher.plan(0).launch) == ["urgent"]


def test_runs_of_equal_priority_take_turns_in_a_pool():
    dispatcher = Dispatcher(max_workers=99)
    dispatcher.pool("", "db").capacity = 1
    for name in "ab":
        submit(dispatcher, wide(name, 3, pool="db"))
    order = []
    while slots := dispatcher.plan(0).launch:
        order += titles(slots)
        finish(dispatcher, *slots)
    assert order == ["a[0]", "b[0]", "a[1]", "b[1]", "a[2]", "b[2]"]


def test_small_tasks_do_not_starve_one_that_needs_the_whole_pool():
    dispatcher = Dispatcher(max_workers=99)
    dispatcher.pool("", "db").capacity = 2
    submit(dispatcher, wide("small", 50, pool="db"))
    slots = dispatcher.plan(0).launch
    submit(dispatcher, {"id": "large", "pool": "db", "poolSlots": 2})
    finish(dispatcher, slots[0])
    assert dispatcher.plan(0).launch == []
    finish(dispatcher, slots[1])
    assert titles(dispatcher.plan(0).launch) == ["large"]


def test_a_task_that_can_never_fit_says_so_and_blocks_nobody():
    dispatcher = Dispatcher(max_workers=99)
    run = submit(dispatcher, {"id": "huge", "pool": "db", "poolSlots": 3, "priority": 9}, {"id": "ok", "pool": "db"})
    assert dispatcher.plan(0).launch == []
    assert dispatcher.obstacle(run)[1] == "the Pool db does not exist"
    dispatcher.pool("", "db").capacity = 2
    assert titles(dispatcher.plan(0).launch) == ["ok"]
    assert dispatcher.obstacle(run)[1] == "the Pool db has 2 slots, and it needs 3"


def test_removing_a_run_frees_its_slots_for_others():
    dispatcher = Dispatcher(max_workers=99)
    first, _ = (submit(dispatcher, {"id": "only", "maxActiveAcrossRuns": 1}) for _ in range(2))
    assert [slot.run for slot in dispatcher.plan(0).launch] == [first]
    dispatcher.remove_run(first)
    assert titles(dispatcher.plan(0).launch) == ["only"]


@pytest.mark.parametrize("relief", ["admitted", "given up"])
def test_a_run_with_a_pod_each_asks_for_no_more_while_it_waits_for_room_beside_another(relief):
    dispatcher = Dispatcher(max_workers=99)
    submit(dispatcher, wide("wide", 1000), limit=3)
    first, second, pending = dispatcher.plan(0).launch
    dispatcher.crowding.shut_out(pending, 0, "nodes")
    finish(dispatcher, first)
    assert titles(dispatcher.plan(1).launch) == ["wide[3]"]
    submit(dispatcher, {"id": "small"})
    (small,) = dispatcher.plan(1).launch
    dispatcher.crowding.shut_out(small, 1, "nodes")
    finish(dispatcher, second)
    plan = dispatcher.plan(2)
    assert (plan.launch, plan.evict, plan.undecided) == ([], [], True)
    if relief == "admitted":
        dispatcher.crowding.admit(small)
    assert titles(dispatcher.plan(2 if relief == "admitted" else PATIENCE_SECONDS).launch) == ["wide[4]"]


def crowd(dispatcher, lack="nodes", namespace=""):
    """A wide run has three workers and one that finds no room. Then a small run finds none either."""
    submit(dispatcher, wide("wide", 1000, reusePods=True), limit=4)
    *placed, pending = dispatcher.plan(0).launch + dispatcher.plan(5).launch
    for slot in placed:
        slot.warm, slot.began = True, 0
    dispatcher.crowding.shut_out(pending, 5, lack)
    assert dispatcher.plan(10).evict == []
    submit(dispatcher, {"id": "small"}, namespace=namespace)
    (small,) = dispatcher.plan(10).launch
    dispatcher.crowding.shut_out(small, 10, lack)
    return placed, pending, small


@pytest.mark.parametrize("lack", ["nodes", "quota"])
def test_reused_workers_give_way_one_at_a_time_to_a_run_that_finds_no_room(lack):
    dispatcher = Dispatcher(max_workers=99)
    placed, pending, small = crowd(dispatcher, lack)
    finish(dispatcher, placed[0])
    finish(dispatcher, placed[1])
    plan = dispatcher.plan(10)
    assert (plan.evict, plan.feed, plan.launch) == ([placed[0], pending], [placed[1]], [])
    finish(dispatcher, placed[1])
    assert dispatcher.plan(10 + EVICTION_SECONDS).evict == [placed[1]]
    finish(dispatcher, placed[2])
    assert dispatcher.plan(20).feed == [placed[2]]
    placed[2].began = 20
    dispatcher.crowding.admit(small)
    assert [len(dispatcher.plan(now).launch) for now in (22, 20 + HOLD_SECONDS)] == [0, 3]


@pytest.mark.parametrize(("lack", "namespace", "now"), [("quota", "other", 10), ("nodes", "", 10 + PATIENCE_SECONDS)])
def test_nobody_gives_way_where_it_does_not_help(lack, namespace, now):
    dispatcher = Dispatcher(max_workers=99)
    placed, _, _ = crowd(dispatcher, lack, namespace)
    finish(dispatcher, placed[0])
    plan = dispatcher.plan(now)
    assert (plan.evict, plan.feed) == ([], [placed[0]])
