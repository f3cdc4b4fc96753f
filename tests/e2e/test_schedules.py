"""Schedules, backfills, lateness and retention, with kubectl alone."""

from datetime import UTC, datetime, timedelta

from tests.e2e import dags
from tests.e2e.dags import act, deploy, empty, ended, python, runs_of, trigger, waits
from tests.e2e.kubectl import eventually
from tests.support import kubedag as local_kubedag

JANUARY = {"schedule": "@daily", "startDate": "2026-01-01", "endDate": "2026-01-03", "catchup": True}


def dag_status(kubectl, dag):
    return kubectl.get(f"dag/{dag}").get("status", {})


def until_over(kubectl, dag, last):
    """Waits until the schedule has no more ticks, and this run has ended."""

    def is_over():
        now = kubectl.get(f"dag/{dag}")
        return (dags.condition(now, "Scheduled") or {}).get("reason") == "Ended" and now["status"].get(
            "lastRun"
        ) == last

    eventually(is_over)


def apply_python(kubectl, path):
    kubectl.apply(local_kubedag("compile", path).stdout)


def test_an_airflow_2_dag_catches_up_in_order_with_its_data_intervals(release, kubectl, write):
    name = dags.unique("old")
    source = f"""
        import pendulum
        from airflow import DAG
        from airflow.decorators import task
        from airflow.operators.latest_only import LatestOnlyOperator

        day = lambda number: pendulum.datetime(2026, 3, number, tz="Europe/Paris")
        with DAG("{name}", schedule_interval="@daily", start_date=day(28), end_date=day(29), catchup=True):
            @task(depends_on_past=True)
            def about(run_id, data_interval_end, prev_data_interval_end_success):
                return [run_id, str(data_interval_end), str(prev_data_interval_end_success)]
            about() >> LatestOnlyOperator(task_id="latest") >> about.override(task_id="publish")()
    """
    apply_python(kubectl, write(source))
    until_over(kubectl, name, second := f"{name}-20260328-230000")
    assert len(runs_of(kubectl, name)) == 2
    assert dags.values(release, second)["about"] == [
        ["scheduled__2026-03-28T23:00:00+00:00", "2026-03-29 22:00:00+00:00", "2026-03-28 23:00:00+00:00"]
    ]
    assert dags.instances(release, second)["publish"] == ("skipped", 0)


def test_a_paused_dag_stays_paused_when_it_is_applied_or_created_again(kubectl):
    manifest = dags.dag_resource(name := dags.unique("tick"), empty("a"), schedule="1s")
    kubectl.apply(manifest)
    eventually(lambda: len(runs_of(kubectl, name)) >= 2)
    kubectl("patch", "dag", name, "--type=merge", "--patch", '{"spec": {"paused": true}}')
    eventually(lambda: dag_status(kubectl, name)["paused"])
    before = runs_of(kubectl, name).keys()
    kubectl.apply(manifest)
    kubectl("delete", "dag", name)
    kubectl.apply(manifest)
    assert eventually(lambda: dag_status(kubectl, name))["paused"]
    assert ended(kubectl, trigger(kubectl, name))["phase"] == "Succeeded"
    assert runs_of(kubectl, name).keys() == before
    kubectl.apply(dags.dag_resource(name, empty("a"), schedule="0 6 1 1 *", timezone="Asia/Tokyo", paused=False))
    eventually(lambda: dag_status(kubectl, name).get("nextRun"))
    heading, row = kubectl("get", "dag", name).splitlines()
    assert heading.split()[2:6] == ["SCHEDULE", "PAUSED", "LAST-RESULT", "NEXT-RUN"]
    assert all(text in row for text in ("0 6 1 1 *", "false", "Succeeded", "-12-31T21:00:00Z"))


def test_runs_wait_for_their_turn_and_for_the_past_until_it_is_repaired(kubectl):
    check = python("check", "def check(ds): assert ds != '2026-01-01'", dependsOnPast=True)
    dag = deploy(kubectl, check, maxActiveRuns=1, **JANUARY | {"endDate": "2026-01-02"})
    first, second = f"{dag}-20260101-000000", f"{dag}-20260102-000000"
    eventually(lambda: second in runs_of(kubectl, dag))
    waits(kubectl, second, f"check is failed in the previous run, {first}")
    by_hand = trigger(kubectl, dag)
    waits(kubectl, by_hand, "maxActiveRuns of 1")
    # The run that waits for it has the only turn.
    assert act(kubectl, retry={"run": first})["phase"] == "Succeeded"
    assert ended(kubectl, first)["phase"] == "Failed"
    act(kubectl, mark={"run": first, "task": "check", "state": "success"})
    assert [ended(kubectl, run)["phase"] for run in (first, second, by_hand)] == ["Succeeded"] * 3


def test_failures_in_a_row_pause_a_dag(kubectl):
    dag = deploy(kubectl, python("a", "def a(): 1 / 0"), maxActiveRuns=1, maxFailedRuns=2, **JANUARY)
    eventually(lambda: dag_status(kubectl, dag).get("paused"))
    assert len(runs_of(kubectl, dag)) == 2


def test_leaving_airflow_and_then_backfilling_repeats_and_misses_nothing(kubectl):
    dag = deploy(
        kubectl, empty("a"), schedule="@daily", resumeAfter="2026-01-03", endDate="2026-01-05", maxActiveRuns=1
    )
    until_over(kubectl, dag, f"{dag}-20260105-000000")
    assert len(runs_of(kubectl, dag)) == 2
    backfill = {"dag": dag, "from": "2026-01-01", "to": "2026-01-04", "maxActiveRuns": 1}
    assert act(kubectl, backfill=backfill | {"dryRun": True})["dates"] == [f"2026-01-0{n}T00:00:00Z" for n in (1, 2, 3)]
    assert len(runs_of(kubectl, dag)) == 2
    assert act(kubectl, backfill=backfill)["message"] == "3 runs succeeded; 1 of its 4 dates already have a run"
    dates = sorted(run["spec"]["logicalDate"][:10] for run in runs_of(kubectl, dag).values())
    assert dates == [f"2026-01-0{n}" for n in range(1, 6)]
    assert "before it begins" in act(kubectl, backfill=backfill | {"to": "2025-01-01"})["message"]
    assert "not a date" in act(kubectl, backfill=backfill | {"to": "yesterday"})["message"]


def test_a_late_run_raises_an_event_and_its_callback(release, kubectl, write):
    name = dags.unique("late")
    source = f"""
        from datetime import timedelta
        from airflow.sdk import DAG
        from airflow.providers.standard.sensors.time_delta import WaitSensor

        def late(dag, tasks, *rest):
            print("late:", tasks)

        with DAG("{name}", sla_miss_callback=late, dagrun_timeout=timedelta(seconds=5)):
            WaitSensor(task_id="slow", time_to_wait=60, sla=timedelta(seconds=1))
    """
    apply_python(kubectl, write(source))
    status = ended(kubectl, run := trigger(kubectl, name))
    assert status["message"] == "the run took longer than 5 s"
    assert (
        status["late"] == eventually(lambda: dags.events(kubectl, run, "Late")) == ["slow has missed its SLA of 1.0s"]
    )
    assert b"late: slow" in dags.ask(release, run, "log", task="", callback=1)


def test_old_runs_leave_etcd_and_the_bucket_but_not_the_history(release, kubectl, s3):
    big = python("big", "def big(): return 'x' * 10_000", pool=(pool := dags.unique("pool")))
    manifest = dags.dag_resource(dag := dags.unique("kept"), big, retention={"runs": 1}, maxActiveRuns=1, **JANUARY)
    kubectl.apply(manifest)
    first = eventually(lambda: runs_of(kubectl, dag).get(f"{dag}-20260101-000000"))["metadata"]["uid"]
    applied = trigger(kubectl, dag, logicalDate="2025-01-01T00:00:00Z")
    waits(kubectl, applied, "maxActiveRuns")
    dags.set_pool(kubectl, pool, 1)
    last = f"{dag}-20260103-000000"
    eventually(lambda: [*runs_of(kubectl, dag)] == [last] and dags.status(kubectl, last).get("phase") == "Succeeded")
    folder = f"namespaces/{kubectl.namespace}/runs/{first}/"
    eventually(lambda: s3.list_objects_v2(Bucket=release.bucket, Prefix=folder)["KeyCount"] == 0)
    for run in (applied, last):
        assert max(dags.objects(s3, release, run).values()) > 10_000
    kubectl("delete", "dag", dag)
    kubectl.apply(manifest)
    until_over(kubectl, dag, last)
    assert [*runs_of(kubectl, dag)] == [last]
    args = {"external_dag_id": dag, "external_task_id": "big"}
    sensor = deploy(kubectl, {"id": "wait", "operator": "kubedag:ExternalTaskSensor", "args": args})
    assert ended(kubectl, trigger(kubectl, sensor, logicalDate="2026-01-01T00:00:00Z"))["phase"] == "Succeeded"


def test_a_bad_schedule_says_why_and_disturbs_no_other_dag(kubectl):
    bad = {
        "61 * * * *": {"schedule": "61 * * * *"},
        "Europe/Paris": {"schedule": "@daily", "timezone": "Europe/Pariss"},
        "endDate": JANUARY | {"endDate": "2025-01-01"},
    }
    names = {words: deploy(kubectl, empty("a"), **spec) for words, spec in bad.items()}
    soon = datetime.now(UTC) + timedelta(seconds=1)
    good = deploy(kubectl, empty("a"), dates=[soon.isoformat()])
    for words, name in names.items():
        assert words in dags.condition(kubectl.wait(f"dag/{name}", "Ready=false"), "Ready")["message"]
    assert eventually(lambda: dag_status(kubectl, good).get("lastResult")) == "Succeeded"


def test_backfills_that_overlap_each_other_and_the_catchup_run_each_date_once(kubectl):
    name, days = dags.unique("overlap"), JANUARY | {"schedule": "0 6 * * *", "endDate": "2026-01-13"}
    backfill = {"backfill": {"dag": name, "from": "2026-01-01", "to": "2026-01-14"}}
    actions = [dags.API | {"kind": "DAGAction", "metadata": {"name": f"{name}-{n}"}, "spec": backfill} for n in "ab"]
    kubectl.apply(
        {"apiVersion": "v1", "kind": "List", "items": [dags.dag_resource(name, empty("a"), **days), *actions]}
    )
    for action in actions:
        kubectl.wait(f"dagaction/{action['metadata']['name']}", "Complete")
    eventually(lambda: (dags.condition(kubectl.get(f"dag/{name}"), "Scheduled") or {}).get("reason") == "Ended")
    dates = sorted(run["spec"]["logicalDate"][:13] for run in runs_of(kubectl, name).values())
    assert dates == [f"2026-01-{day:02}T06" for day in range(1, 15)]


def test_a_run_that_waits_for_its_turn_can_be_late(release, kubectl, write):
    name, pool = dags.unique("queued"), dags.unique("pool")
    source = f"""
        from datetime import timedelta
        from airflow.sdk import DAG, task

        with DAG("{name}", max_active_runs=1, sla_miss_callback=lambda *_: print("it is late")):
            task(lambda: None, task_id="work", pool="{pool}", sla=timedelta(seconds=1))()
    """
    apply_python(kubectl, write(source))
    waits(kubectl, first := trigger(kubectl, name), pool)
    second = trigger(kubectl, name)
    eventually(lambda: dags.events(kubectl, second, "Late"))
    eventually(lambda: b'"success"' in dags.ask(release, second, "instances", callbacks=True))
    assert b"it is late" in dags.ask(release, second, "log", task="", callback=1)
    waits(kubectl, second, "maxActiveRuns of 1")
    dags.set_pool(kubectl, pool, 2)
    assert [ended(kubectl, run)["phase"] for run in (first, second)] == ["Succeeded"] * 2


def test_wait_for_downstream_a_deadline_and_retention_by_age(kubectl):
    tasks = empty("a", waitForDownstream=True), empty("b", after=["a"]), empty("c", after=["a"])
    dag = deploy(kubectl, *tasks, deadlines=[{"after": "1s"}], retention={"age": "1s"}, **JANUARY)
    until_over(kubectl, dag, last := f"{dag}-20260103-000000")
    act(kubectl, mark={"run": last, "task": "b", "state": "failed"})
    after = trigger(kubectl, dag, logicalDate="2026-01-04T00:00:00Z")
    waits(kubectl, after, f"b is failed in the previous run, {last}")
    assert "has missed its deadline" in eventually(lambda: dags.events(kubectl, after, "Late"))[0]
    act(kubectl, retry={"run": last})
    assert ended(kubectl, after)["phase"] == "Succeeded"
    eventually(lambda: runs_of(kubectl, dag).keys() <= {last})
