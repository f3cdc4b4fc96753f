"""The API server and the bucket go away or push back, and stored objects get damaged. Other runs do not suffer."""

import gzip
import time

import pytest

from tests.e2e import dags
from tests.e2e.dags import HELD, ended, let_go, python, start
from tests.e2e.kubectl import eventually
from tests.e2e.kubectl import run as run_command

OUTAGE_SECONDS = 60


@pytest.mark.disruptive
def test_no_task_fails_when_the_bucket_and_the_api_server_are_away_for_a_minute(cluster, release, kubectl):
    # It ends while both are away, with a value and a log that have to go to the bucket.
    slow = """
        import time
        def slow(n):
            print("started")
            time.sleep(10)
            print("x" * 9000)
            return "y" * 9000
    """
    total = python("total", "def total(all): return sum(map(len, all))", args={"all": {"fromTask": "slow"}})
    runs = [
        start(kubectl, python("slow", slow, expand={"n": [1]}), total, defaults={"reusePods": reuse})
        for reuse in (False, True)
    ]
    for run in runs:
        dags.pod_that_logged(kubectl, run, "started")
    controller = dags.container_of(release.controller())
    store = dags.container_of(release.system.get("pod/minio"))
    run_command(cluster, "freeze", store)
    try:
        runs.append(start(kubectl, python("total", "def total(): return 9000")))
        run_command(cluster, "stop", "apiserver")
        time.sleep(OUTAGE_SECONDS)
    finally:
        run_command(cluster, "start", "apiserver")
        eventually(lambda: run_command("kubectl", "get", "--raw", "/readyz", check=False).returncode == 0)
        run_command(cluster, "thaw", store)
    for run in runs:
        assert ended(kubectl, run)["phase"] == "Succeeded"
        assert set(dags.instances(release, run).values()) == {("success", 1)}
        assert dags.values(release, run)["total"] == [9000]
    assert dags.container_of(release.controller()) == controller


def test_a_throttled_controller_backs_off_and_catches_up(release, kubectl):
    api = {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "metadata": {"name": release.name}}
    one_seat = {"nominalConcurrencyShares": 1, "borrowingLimitPercent": 0, "limitResponse": {"type": "Reject"}}
    rule = {
        "subjects": [{"kind": "ServiceAccount", "serviceAccount": {"namespace": release.name, "name": release.name}}],
        "resourceRules": [{"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"], "namespaces": ["*"]}],
    }
    flow = {"priorityLevelConfiguration": {"name": release.name}, "matchingPrecedence": 50, "rules": [rule]}
    kubectl.apply(api | {"kind": "PriorityLevelConfiguration", "spec": {"type": "Limited", "limited": one_seat}})
    kubectl.apply(api | {"kind": "FlowSchema", "spec": flow})

    def is_throttled_in_a_run():
        """Whether its requests overlap enough is up to the machine, so this may take more than one."""
        run = start(kubectl, {"id": "a", "bash": "true", "expand": {"n": [*range(12)]}})
        assert ended(kubectl, run)["phase"] == "Succeeded"
        assert set(dags.instances(release, run).values()) == {("success", 1)}
        return f'flowcontrol_rejected_requests_total{{flow_schema="{release.name}"' in kubectl(
            "get", "--raw", "/metrics"
        )

    try:
        kubectl("wait", f"flowschema/{release.name}", "--for=condition=Dangling=False")
        eventually(is_throttled_in_a_run, 120)
    finally:
        kubectl("delete", "flowschema,prioritylevelconfiguration", release.name)


def test_after_a_restart_each_run_answers_for_its_own_damage(cluster, release, kubectl, s3):
    faults = "damaged", "newer", "missing", "vanished", "recreated"
    runs = {fault: start(kubectl, python("held", HELD)) for fault in faults}
    pods = {fault: dags.pod_that_logged(kubectl, run, "holding") for fault, run in runs.items()}
    eventually(lambda: all(dags.status(kubectl, run).get("startedAt") for run in runs.values()))
    container = dags.container_of(release.controller())
    run_command(cluster, "freeze", container)
    try:
        for key in dags.objects(s3, release, runs["damaged"]):
            s3.put_object(Bucket=release.bucket, Key=key, Body=b"rubbish")
        newer = max(key for key in dags.objects(s3, release, runs["newer"]) if ".snapshot." in key)
        readable = s3.get_object(Bucket=release.bucket, Key=newer)["Body"].read()
        s3.put_object(Bucket=release.bucket, Key=newer, Body=gzip.compress(b'{"format": 99, "content": 0}'))
        for key in dags.objects(s3, release, runs["missing"]):
            s3.delete_object(Bucket=release.bucket, Key=key)
        kubectl("delete", "pod", pods["vanished"], "--force", "--grace-period=0")
        kubectl("delete", "dagrun", runs["recreated"], "--cascade=orphan")
        kubectl.apply(dags.run_resource(runs["recreated"], runs["recreated"]))
    finally:
        run_command(cluster, "crash", container)
    dags.waits(kubectl, runs["newer"], "format 99")
    eventually(lambda: not dags.pods(kubectl, runs["newer"]))
    s3.put_object(Bucket=release.bucket, Key=newer, Body=readable)
    dags.waits(kubectl, runs["damaged"], "this version of kubedag can read")
    assert dags.status(kubectl, runs["damaged"])["phase"] == "Running"
    assert dags.act(kubectl, cancel={"run": runs["damaged"]})["phase"] == "Succeeded"
    for fault, reason in (("damaged", "Cancelled"), ("missing", "JournalMissing")):
        assert dags.condition(kubectl.wait(f"dagrun/{runs[fault]}", "Failed"), "Failed")["reason"] == reason
    for fault in ("vanished", "recreated", "newer"):
        let_go(kubectl, pod := dags.pod_that_logged(kubectl, runs[fault], "holding", other_than=pods[fault]))
        assert ended(kubectl, runs[fault])["phase"] == "Succeeded"
        assert dags.values(release, runs[fault]) == {"held": [pod]}
    eventually(lambda: not any(dags.pods(kubectl, run) for run in runs.values()))
