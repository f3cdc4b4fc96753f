"""Assets, triggers, sensors and pools: what ties one DAG to another."""

import json
from itertools import pairwise

from tests.e2e import dags
from tests.e2e.dags import act, deploy, empty, ended, python, runs_of, trigger, unique, waits
from tests.e2e.kubectl import eventually

DATE = "2026-01-02T00:00:00Z"


def operator(name, **args):
    return {"id": "step", "operator": f"kubedag:{name}", "args": args}


def test_assets_from_a_task_and_from_outside_start_one_run(release, kubectl):
    orders, rates, spare = (unique(word) for word in ("orders", "rates", "spare"))
    read = """
        def read(triggering_asset_events):
            events = [event for each in triggering_asset_events.values() for event in each]
            return sorted([event.uri, event.extra, event.source_task_id] for event in events)
    """
    consumer = deploy(kubectl, python("read", read), assets={"all": [orders, {"any": [rates, spare]}]})
    kubectl.wait(f"dag/{consumer}", "Scheduled")
    ended(kubectl, trigger(kubectl, deploy(kubectl, empty("export", outlets=[orders]))))
    assert not runs_of(kubectl, consumer)
    assert act(kubectl, emit={"asset": rates, "extra": {"rows": 3}})["phase"] == "Succeeded"
    (run,) = eventually(lambda: runs_of(kubectl, consumer))
    assert ended(kubectl, run)["phase"] == "Succeeded"
    assert dags.values(release, run) == {"read": [[[orders, {}, "export"], [rates, {"rows": 3}, None]]]}


def test_a_trigger_waits_for_its_run_without_a_pod(release, kubectl):
    pool = unique("gate")
    child = deploy(kubectl, python("echo", "def echo(params): return params['n']", pool=pool))
    step = operator("TriggerDagRunOperator", trigger_dag_id=child, conf={"n": 7}, wait_for_completion=True)
    parent = trigger(kubectl, deploy(kubectl, step))
    waits(kubectl, parent, f"step waits for the DAG {child}")
    eventually(lambda: not dags.pods(kubectl, parent))
    dags.set_pool(kubectl, pool, 1)
    assert ended(kubectl, parent)["phase"] == "Succeeded"
    (run,) = runs_of(kubectl, child)
    assert dags.values(release, run) == {"echo": [7]}
    assert dags.instances(release, parent) == {"step": ("success", 1)}


def test_a_trigger_can_reset_its_run_and_names_a_dag_that_is_missing(release, kubectl):
    child = deploy(kubectl, python("a", "def a(): pass"))
    args = {"trigger_run_id": "fixed", "reset_dag_run": True, "wait_for_completion": True}
    parent = deploy(kubectl, operator("TriggerDagRunOperator", trigger_dag_id=child, **args))
    lost = trigger(kubectl, deploy(kubectl, operator("TriggerDagRunOperator", trigger_dag_id="nowhere")))
    for _ in range(2):
        assert ended(kubectl, trigger(kubectl, parent))["phase"] == "Succeeded"
    (run,) = runs_of(kubectl, child)
    assert dags.instances(release, run) == {"a": ("success", 2)}
    assert "there is no DAG 'nowhere'" in ended(kubectl, lost)["message"]


def test_a_sensor_goes_on_when_the_task_is_done_though_its_run_is_not(kubectl):
    other = deploy(kubectl, empty("early"), python("late", "def late(): pass", pool="never"))
    sensing = deploy(kubectl, operator("ExternalTaskSensor", external_dag_id=other, external_task_id="early"))
    run = trigger(kubectl, sensing, logicalDate=DATE)
    waits(kubectl, run, f"step waits for early of the DAG {other}")
    eventually(lambda: not dags.pods(kubectl, run))
    awaited = trigger(kubectl, other, logicalDate="2026-01-02T01:00:00+01:00")
    assert ended(kubectl, run)["phase"] == "Succeeded"
    waits(kubectl, awaited, "late waits: the Pool never does not exist")
    assert "no Pool 'never'" in dags.condition(kubectl.get(f"dag/{other}"), "Ready")["message"]


def test_retry_delays_and_sensors_hold_no_pod(release, kubectl):
    failing = python("failing", "def failing(): 1 / 0", retries=1, retryDelay="1h")
    poking = python("poking", "def poking(): return False", sensor={"mode": "reschedule", "interval": "1h"})
    run = dags.start(kubectl, failing, poking, operator("WaitSensor", time_to_wait=60))
    expected = {"failing": "up_for_retry", "poking": "up_for_reschedule", "step": "up_for_reschedule"}
    eventually(lambda: {t["id"]: min(t["states"]) for t in dags.status(kubectl, run).get("tasks", ())} == expected)
    eventually(lambda: not dags.pods(kubectl, run))
    assert all(each["waiting"] for each in json.loads(dags.ask(release, run, "instances")))


def test_a_pool_is_shared_by_dags_in_order_of_priority(release, kubectl):
    dags.set_pool(kubectl, pool := unique("db"), 0)
    span = "import time\ndef span(n):\n    began = time.time()\n    time.sleep(0.3)\n    return [began, time.time()]"
    runs = [
        trigger(
            kubectl, deploy(kubectl, python("span", span, expand={"n": [1, 2]}, pool=pool, poolSlots=2, priority=n))
        )
        for n in (1, 5)
    ]
    eventually(lambda: kubectl.get(f"pool/{pool}").get("status") == {"used": 0, "waiting": 4})
    dags.set_pool(kubectl, pool, 3)
    assert [ended(kubectl, run)["phase"] for run in runs] == ["Succeeded"] * 2
    low, high = (dags.values(release, run)["span"] for run in runs)
    assert all(before[1] <= after[0] for before, after in pairwise(high + low))
    eventually(lambda: kubectl.get(f"pool/{pool}")["status"] == {"used": 0, "waiting": 0})


def test_deleting_a_run_stops_its_pod_and_frees_its_place_across_runs(kubectl):
    dag = deploy(kubectl, python("held", dags.HELD, maxActiveAcrossRuns=1))
    dags.pod_that_logged(kubectl, first := trigger(kubectl, dag), "holding")
    waits(kubectl, second := trigger(kubectl, dag), "maxActiveAcrossRuns")
    kubectl("delete", "dagrun", first)
    dags.let_go(kubectl, dags.pod_that_logged(kubectl, second, "holding"))
    assert ended(kubectl, second)["phase"] == "Succeeded"
    eventually(lambda: not dags.pods(kubectl, first))
