"""Pods and the controller come and go, and runs still end rightly."""

from datetime import UTC, datetime
from itertools import pairwise

import pytest

from tests.e2e import dags
from tests.e2e.dags import HELD, ended, let_go, python, start
from tests.e2e.kubectl import Kubectl, eventually
from tests.e2e.kubectl import run as run_command
from tests.support import kubedag as local_kubedag

CONTROLLER = "app.kubernetes.io/component=controller"


def crash(cluster, release):
    run_command(cluster, "crash", dags.container_of(release.controller()))


@pytest.mark.parametrize("how", ["killed", "upgraded"])
def test_a_new_controller_carries_on_and_runs_nothing_twice(cluster, release, kubectl, how):
    first = python("first", "def first(): return list(range(3))")
    last = python("last", "def last(item): return item + 1", after=["held"], expand={"item": {"fromTask": "first"}})
    with dags.recording_pods(kubectl) as seen:
        run = start(kubectl, first, python("held", HELD, after=["first"]), last)
        pod = dags.pod_that_logged(kubectl, run, "holding")
        if how == "killed":
            crash(cluster, release)
        else:
            release.upgrade({"controller": {"podAnnotations": {"rolled": run}}})
        # Its result now has to wait for the next leader.
        let_go(kubectl, pod)
        assert ended(kubectl, run)["phase"] == "Succeeded"
    assert len(seen) == 5
    release.system("rollout", "status", f"deployment/{release.name}")
    release.controller()
    assert dags.values(release, run) == {"first": [[0, 1, 2]], "held": [pod], "last": [1, 2, 3]}


@pytest.mark.parametrize("force", [[], ["--force", "--grace-period=0"]], ids=["gracefully", "by force"])
def test_a_deleted_pod_is_replaced_without_using_a_retry(release, kubectl, force):
    run = start(kubectl, python("held", HELD))
    first = dags.pod_that_logged(kubectl, run, "holding")
    kubectl("delete", "pod", first, "--wait=false", *force)
    second = dags.pod_that_logged(kubectl, run, "holding", other_than=first)
    let_go(kubectl, second)
    assert ended(kubectl, run)["phase"] == "Succeeded"
    assert dags.values(release, run) == {"held": [second]}


def test_the_failure_callback_gets_a_pod_when_the_tasks_own_was_killed(kubectl, write):
    source = write("""
        import time
        from kubedag import DAG, task

        def alert(context):
            print("alerting about", context["ti"].task_id, "because", context["exception"])
            time.sleep(200)

        with DAG("killed"):
            @task(disruption_retries=0, on_failure_callback=alert)
            def work():
                print("working")
                time.sleep(200)

            work()
    """)
    kubectl.apply(local_kubedag("compile", source).stdout)
    kubectl.apply(dags.run_resource("killed", "killed"))
    kubectl("delete", "pod", dags.pod_that_logged(kubectl, "killed", "working"), "--force", "--grace-period=0")
    assert dags.pod_that_logged(kubectl, "killed", "alerting about work because its Pod was")

    kubectl("delete", "dagrun", "killed")
    eventually(lambda: not dags.pods(kubectl, "killed"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"podTemplate": {"spec": {"nodeSelecter": {}}}}, 'unknown field "spec.nodeSelecter"'),
        ({"podTemplate": {"spec": {"hostNetwork": True}}}, "violates PodSecurity"),
        ({"serviceAccountName": "nobody"}, 'serviceaccount "nobody" not found'),
        (
            {"image": "python:3.11-slim", "podTemplate": {"spec": {"securityContext": {"runAsUser": 1000}}}},
            "No module named kubedag_runner",
        ),
    ],
)
def test_a_pod_that_cannot_work_fails_its_task_with_the_cause(kubectl, options, message):
    result = ended(kubectl, start(kubectl, {"id": "a", "bash": "true", **options}))
    assert result["phase"] == "Failed"
    assert message in result["message"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"env": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": "absent", "key": "k"}}}]}, '"absent" not found'),
        ({"resources": {"requests": {"cpu": 4000}}}, "Insufficient cpu"),
    ],
)
def test_a_pod_that_cannot_start_yet_says_why(kubectl, options, message):
    run = start(kubectl, {"id": "a", "bash": "true", **options})
    eventually(lambda: message in dags.status(kubectl, run).get("message", ""))
    kubectl("delete", "dagrun", run)


def test_a_full_quota_is_waited_out_and_shared_between_runs(kubectl):
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "full"}}
    kubectl.apply(quota | {"spec": {"hard": {"pods": 0}}})
    try:
        wide = start(kubectl, {"id": "a", "bash": "sleep 0.2", "expand": {"n": [*range(3000)]}, "reusePods": True})
        eventually(lambda: "exceeded quota" in dags.status(kubectl, wide).get("message", ""))
        kubectl.apply(quota | {"spec": {"hard": {"pods": 2}}})
        eventually(lambda: [pod["status"]["phase"] for pod in dags.pods(kubectl, wide)] == ["Running"] * 2)
        assert ended(kubectl, start(kubectl, {"id": "a", "bash": "true"}))["phase"] == "Succeeded"
        assert dags.status(kubectl, wide)["phase"] == "Running"
        kubectl("delete", "dagrun", wide)
    finally:
        kubectl("delete", "resourcequota", "full")


def test_a_pool_and_the_cap_on_pods_hold_across_a_restart(release, kubectl):
    dags.set_pool(kubectl, pool := dags.unique("pool"), 0)
    # They are listed, and so recovered, in the order of their names.
    dag = dags.deploy(kubectl, python("held", HELD, pool=pool))
    holder = dags.create(kubectl, dags.run_resource(f"{dag}-z", dag))
    dags.set_pool(kubectl, pool, 1)
    pod = dags.pod_that_logged(kubectl, holder, "holding")
    dags.waits(kubectl, waiter := dags.create(kubectl, dags.run_resource(f"{dag}-a", dag)), "1 of 1 slots")
    with dags.recording_pods(kubectl) as seen:
        release.upgrade({"maxPods": 1})
        try:
            release.controller()
            dags.waits(kubectl, other := start(kubectl, {"id": "a", "bash": "true"}), "all 1 Pods of maxPods")
        finally:
            release.upgrade({"maxPods": 500})
        assert ended(kubectl, other)["phase"] == "Succeeded"
    assert {each["metadata"]["labels"]["kubedag.io/run"] for each in seen.values()} == {other}
    let_go(kubectl, pod)
    let_go(kubectl, dags.pod_that_logged(kubectl, waiter, "holding"))
    assert ended(kubectl, waiter)["phase"] == "Succeeded"


def test_losing_one_namespace_does_not_stop_the_others(release, kubectl):
    other = Kubectl(dags.unique("short-lived"))
    other.create_namespace()
    release.upgrade({"namespaces": [kubectl.namespace, other.namespace]})
    try:
        other("delete", "rolebindings", "--all")
        release.system("delete", "pod", "--selector", CONTROLLER)
        assert ended(kubectl, start(kubectl, {"id": "a", "bash": "true"}))["phase"] == "Succeeded"
        assert f"leaving out namespace {other.namespace!r}" in release.controller_log()
    finally:
        release.upgrade({"namespaces": [kubectl.namespace]})
        other("delete", "namespace", other.namespace, "--wait=false")


def test_ticks_waits_and_a_backfill_go_on_exactly_once_after_a_crash(cluster, release, kubectl):
    ticking = dags.deploy(
        kubectl, dags.empty("a"), schedule="1s", startDate=datetime.now(UTC).isoformat(), catchup=True
    )
    dags.set_pool(kubectl, pool := dags.unique("pool"), 0)
    task = python("a", "def a(): pass", pool=pool, dependsOnPast=True)
    daily = dags.deploy(kubectl, task, schedule="@daily", paused=True)
    backfill = {"dag": daily, "from": "2026-01-01", "to": "2026-01-03", "maxActiveRuns": 2}
    dags.create(kubectl, dags.API | {"kind": "DAGAction", "metadata": {"name": daily}, "spec": {"backfill": backfill}})
    eventually(lambda: len(dags.runs_of(kubectl, daily)) == 2 and dags.runs_of(kubectl, ticking))
    crash(cluster, release)
    dags.set_pool(kubectl, pool, 1)
    assert kubectl.wait(f"dagaction/{daily}", "Complete")["status"]["message"] == "3 runs succeeded"
    assert len(dags.runs_of(kubectl, daily)) == 3
    kubectl("delete", "dag", ticking)
    dates = sorted(
        datetime.fromisoformat(run["spec"]["logicalDate"]) for run in dags.runs_of(kubectl, ticking).values()
    )
    assert {(later - date).total_seconds() for date, later in pairwise(dates)} == {1}
