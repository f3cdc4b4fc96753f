"""The chart's own store keeps what it acknowledged, and serves only those with its keys.

All tests of it are in this file, so that only one worker installs it. After a restart its writes wait for 15 s, so
the tests that restart it come last, and write nothing afterwards.
"""

import json
import os
from pathlib import Path

import pytest

from tests.e2e import dags
from tests.e2e.kubectl import ROOT, eventually, run
from tests.e2e.release import Release
from tests.e2e.test_signed_urls import check_uploads

BUCKET = "store-tests"
PRIVATE = os.urandom(100)
S3_PORT, S3_GRPC_PORT = 8333, 18333


@pytest.fixture(scope="module")
def pod(bundled_release: Release) -> str:
    with bundled_release.s3() as s3:
        if BUCKET not in [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]]:
            s3.create_bucket(Bucket=BUCKET)
        s3.put_object(Bucket=BUCKET, Key="private", Body=PRIVATE)
    return f"pod/{bundled_release.name}-store-0"


def listening_ports(release: Release, pod: str) -> list[int]:
    table = release.system("exec", pod, "--", "sh", "-c", "cat /proc/net/tcp*")
    rows = [line.split() for line in table.splitlines()]
    return sorted({int(row[1].partition(":")[2], 16) for row in rows if row[3] == "0A"})


def test_it_serves_runs_and_large_values(bundled_release: Release) -> None:
    kubectl = bundled_release.dags
    kubectl("apply", "-f", hello := ROOT / "examples/hello.yaml")
    kubectl("wait", "--for=condition=Complete", "--timeout=2m", "-f", hello)
    assert dags.values(bundled_release, "hello-once")["total"] == [30]
    size = dags.python("size", "def size(data): return len(data)", args={"data": {"fromTask": "make"}})
    run = dags.start(kubectl, dags.python("make", "def make(): return bytes(3_000_000)"), size)
    assert dags.ended(kubectl, run)["phase"] == "Succeeded"
    assert b"3000000" in dags.ask(bundled_release, run, "instances", task="size")


async def test_an_upload_can_neither_change_a_value_nor_copy_another_object(
    bundled_release: Release, monkeypatch: pytest.MonkeyPatch
) -> None:
    await check_uploads(bundled_release, monkeypatch)


def test_no_port_serves_a_pod_without_credentials(bundled_release: Release, pod: str) -> None:
    ports = listening_ports(bundled_release, pod)
    address = bundled_release.system.get(pod)["status"]["podIP"]
    probe = Path(__file__).with_name("probe_store.py").read_text()

    arguments = [address, f"/{BUCKET}/private", *map(str, ports)]
    report = json.loads(bundled_release.dags.run_pod(bundled_release.runner_image, "python", "-c", probe, *arguments))

    assert len(ports) > 2, "the master, volume server and filer listen too"
    assert S3_PORT in report["reachable"]
    assert set(report["reachable"]) <= {S3_PORT, S3_GRPC_PORT}
    assert report["grpc"] == []
    assert set(report["s3"]) == {403}


def test_an_upgrade_keeps_the_generated_secrets(bundled_release: Release) -> None:
    def secrets() -> list[dict[str, str]]:
        return [secret["data"] for secret in bundled_release.system.list("secrets", "app.kubernetes.io/name=kubedag")]

    before = secrets()
    bundled_release.upgrade({})
    assert len(before) == 2
    assert secrets() == before


def test_a_cached_value_is_copied_and_outlives_the_pruned_run_that_made_it(bundled_release: Release) -> None:
    kubectl = bundled_release.dags
    slow = dags.python("slow", "import uuid\ndef slow(): return uuid.uuid4().hex * 1000", cache="1h")
    days = {"schedule": "@daily", "startDate": "2026-01-01", "endDate": "2026-01-02", "catchup": True}
    dag = dags.deploy(kubectl, slow, retention={"runs": 1}, maxActiveRuns=1, **days)
    eventually(lambda: [*dags.runs_of(kubectl, dag)] == [f"{dag}-20260102-000000"])
    with bundled_release.s3() as s3:

        def values() -> list[str]:
            listing = s3.list_objects_v2(Bucket=bundled_release.bucket, Prefix=f"namespaces/{kubectl.namespace}/runs/")
            return [item["Key"].rpartition("/")[2] for item in listing["Contents"] if "-slow/xcom/" in item["Key"]]

        eventually(lambda: [name.startswith("cached-") for name in values()] == [True])


def test_acknowledged_objects_survive_a_crash(bundled_release: Release, pod: str) -> None:
    objects = {f"kill/{size}": os.urandom(size) for size in (5_000_000, *range(1, 2000, 100))}
    system = bundled_release.system
    with bundled_release.s3() as s3:
        for key, body in objects.items():
            s3.put_object(Bucket=BUCKET, Key=key, Body=body)
        # Deleting the Pod would let it flush, and PID 1 ignores a SIGKILL from inside. SIGABRT ends it at once.
        run("kubectl", "--namespace", system.namespace, "exec", pod, "--", "sh", "-c", "kill -ABRT 1", check=False)

    eventually(lambda: system.get(pod)["status"]["containerStatuses"][0]["restartCount"])
    system.wait(pod, "Ready")

    with bundled_release.s3() as s3:
        assert {key: s3.get_object(Bucket=BUCKET, Key=key)["Body"].read() for key in objects} == objects


def test_uninstalling_works_while_the_store_is_down_and_objects_survive_it(bundled_release: Release, pod: str) -> None:
    values = json.loads(bundled_release.helm("get", "values", bundled_release.name, "--output=json"))

    bundled_release.system("scale", f"statefulset/{bundled_release.name}-store", "--replicas=0")
    bundled_release.system("delete", pod, "--now", "--ignore-not-found")
    dags.waits(bundled_release.dags, dags.start(bundled_release.dags, dags.empty("a")), "waiting for the bucket")

    bundled_release.reset()
    bundled_release.install(values)

    with bundled_release.s3() as s3:
        assert s3.get_object(Bucket=BUCKET, Key="private")["Body"].read() == PRIVATE


def test_no_client_of_the_master_is_made_to_connect_twice(bundled_release: Release, pod: str) -> None:
    log = bundled_release.system("logs", pod)
    assert "masterClient gRPC stream established" in log
    assert "redirected to leader" not in log
