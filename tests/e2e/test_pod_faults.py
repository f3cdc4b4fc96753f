"""What can befall a task's Pod or process. Each test starts its runs together, since they mostly wait."""

import json
import time
from functools import partial

import pytest

from kubedag_runner.client import Client
from tests.e2e import dags
from tests.e2e.dags import HELD, ended, let_go, python, start
from tests.e2e.kubectl import eventually
from tests.e2e.kubectl import run as run_command
from tests.support import kubedag as local_kubedag


def pod_spec(**spec):
    return {"podTemplate": {"spec": spec}}


def attempts(release, run):
    return {each["title"]: each["attempts"] for each in json.loads(dags.ask(release, run, "instances"))}


def test_a_pod_that_cannot_start_says_why_and_fails_after_its_grace(release, kubectl):
    other_version = "import kubedag.wire as w; w.PROTOCOL = 0; import kubedag_runner.__main__ as m; m.main()"
    mount = {"name": "task", "volumeMounts": [{"name": "keys", "mountPath": "/keys"}]}
    volume = pod_spec(containers=[mount], volumes=[{"name": "keys", "secret": {"secretName": "absent"}}])
    cases = [
        ("InvalidImageName", {"bash": "true", "image": "Not:an:image"}),
        ('secret "absent" not found', {"bash": "true", **volume}),
        ('secret "absent" not found', {"container": {"image": release.runner_image}, **volume}),
    ]
    runs = [(start(kubectl, {"id": "a", **task}), words) for words, task in cases]
    old = pod_spec(containers=[{"name": "task", "command": ["python", "-c", other_version]}])
    mismatched = start(kubectl, {"id": "a", "bash": "true", **old})
    for run, words in runs:
        dags.waits(kubectl, run, words)
    assert "kubedag does not match the controller's" in ended(kubectl, mismatched)["message"]
    for run, words in runs:
        message = ended(kubectl, run)["message"]
        assert "did not start within 12 s" in message
        assert words in message


def test_an_evicted_or_preempted_task_runs_again_unless_its_budget_is_zero(release, kubectl):
    """The tasks end cleanly when told to stop. Only one Pod of the preempted kind fits on the node."""
    willing = HELD.replace("print(", "import signal; signal.signal(15, lambda *_: open('/tmp/go', 'w')); print(")
    low = dags.unique("low")
    kubectl.apply(
        {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": low}, "value": -1}
    )
    try:
        node = kubectl.list("nodes")[0]
        room = node["status"]["allocatable"]["ephemeral-storage"]
        large = {"resources": {"requests": {"ephemeral-storage": room}}}
        place = {"nodeSelector": {"kubernetes.io/hostname": node["metadata"]["labels"]["kubernetes.io/hostname"]}}
        preempted = start(kubectl, python("held", willing, **large, **pod_spec(priorityClassName=low, **place)))
        evicted, once = (start(kubectl, python("held", willing, disruptionRetries=budget)) for budget in (1, 0))
        first = {run: dags.pod_that_logged(kubectl, run, "holding") for run in (preempted, evicted, once)}
        annotations = kubectl.get(f"pod/{first[once]}")["metadata"]["annotations"]
        assert annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"] == "false"
        assert annotations["karpenter.sh/do-not-disrupt"] == "true"
        for run in (evicted, once):
            eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": first[run]}}
            url = f"/api/v1/namespaces/{kubectl.namespace}/pods/{first[run]}/eviction"
            kubectl("create", "--raw", url, "--filename", "-", stdin=json.dumps(eviction))
        start(kubectl, {"id": "urgent", "bash": "true", **large, **pod_spec(**place)})
        for run in (evicted, preempted):
            let_go(kubectl, second := dags.pod_that_logged(kubectl, run, "holding", other_than=first[run]))
            assert ended(kubectl, run)["phase"] == "Succeeded"
            seen = [(each["worker"], each["try_number"], each["outcome"]) for each in attempts(release, run)["held"]]
            assert seen == [(first[run], 1, "interrupted"), (second, 1, "success")]
        assert ended(kubectl, once)["phase"] == "Failed"
        assert [each["outcome"] for each in attempts(release, once)["held"]] == ["interrupted"]
    finally:
        kubectl("delete", "priorityclass", low)


def test_retries_get_more_memory_in_pods_of_their_own_despite_a_sidecar_that_never_exits(release, kubectl, write):
    """The test cluster enforces no limit, so the task counts a kill and sends the signal, as the kernel would."""
    sidecar = {
        "name": "proxy",
        "image": release.runner_image,
        "command": ["sleep", "600"],
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    limit = {"name": "LIMIT", "valueFrom": {"resourceFieldRef": {"resource": "limits.memory"}}}
    pod = {"resources": {"limits": {"memory": "256Mi"}}, "env": [limit, {"name": "KUBEDAG_CGROUP", "value": "/tmp"}]}
    pod |= pod_spec(containers=[sidecar], terminationGracePeriodSeconds=1)
    source = write(f"""
        import os, pathlib
        from kubedag import DAG, task

        with DAG("hungry", reuse_pods=True, pod={pod!r}):
            @task(retries=2, retry_delay=0, retry_memory={{"max": "600Mi"}})
            def work(needs):
                if (has := int(os.environ["LIMIT"]) >> 20) < needs:
                    pathlib.Path("/tmp/memory.max").write_text(os.environ["LIMIT"])
                    pathlib.Path("/tmp/memory.events").write_text("oom_kill 1")
                    os.kill(os.getpid(), 9)
                return has

            work.expand(needs=[600, 1, 1])
    """)
    kubectl.apply(local_kubedag("compile", source).stdout)
    run = dags.trigger(kubectl, "hungry")
    assert ended(kubectl, run)["phase"] == "Succeeded"
    assert dags.values(release, run) == {"work": [600, 256, 256]}
    errors = [each["error"] for each in attempts(release, run)["work[0]"]]
    assert errors == [*(f"OOMKilled: it needed more memory than its limit of {size}Mi" for size in (256, 512)), ""]
    eventually(lambda: not dags.pods(kubectl, run))


# Its first lines are in the bucket by the time of its last, which come just before the container dies.
DYING = """
    import os, time
    def dying(number):
        os.write(1, b"first of %d\\r\\n" % number + b"." * 2**20 * number + b"\\n" + b"tick\\n" * 3)
        while number and not os.path.exists("/tmp/go"):
            time.sleep(0.1)
        os.write(1, b"tick\\n" * 2 + b"last \\xff\\x00 of %d\\n" % number)
        time.sleep(600 * number)
"""
STUBBORN = """
    import signal, time
    def stubborn():
        signal.signal(signal.SIGTERM, lambda *_: print("got the signal"))
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        print("holding")
        while True:
            time.sleep(600)
"""


def test_the_log_of_a_killed_container_is_kept_whole(cluster, release, kubectl):
    runs = [
        start(kubectl, python("dying", DYING, expand={"number": [0, 1]}, maxActive=1, reusePods=reuse))
        for reuse in (False, True)
    ]
    for run in runs:
        name = dags.pod_that_logged(kubectl, run, "first of 1")
        container = dags.container_of(kubectl.get(f"pod/{name}"))
        eventually(lambda run=run: b"tick" in dags.ask(release, run, "log", task="dying", index="[1]"))
        let_go(kubectl, name)
        dags.pod_that_logged(kubectl, run, "\x00 of 1")
        run_command(cluster, "crash", container)
    for run in runs:
        assert "exited with code 137" in ended(kubectl, run)["message"]
        log = dags.ask(release, run, "log", task="dying", index="[1]").replace(b"\r", b"")
        assert log == b"first of 1\n" + b"." * 2**20 + b"\n" + b"tick\n" * 5 + b"last \xff\x00 of 1\n"


def test_a_task_that_ignores_signals_is_stopped_with_its_log_and_never_overlaps_itself(release, kubectl):
    brief = pod_spec(terminationGracePeriodSeconds=6)
    script = "trap 'echo got the signal' TERM; echo holding; while true; do sleep 0.2; done"
    container = {"id": "stubborn", "container": {"image": release.runner_image, "command": ["sh", "-c", script]}}
    late = start(kubectl, python("stubborn", STUBBORN, timeout=2))
    runs = [start(kubectl, task | brief) for task in (python("stubborn", STUBBORN), container)]
    first = {run: dags.pod_that_logged(kubectl, run, "holding") for run in runs}
    for run in runs:
        dags.act(kubectl, clear={"run": run, "task": "stubborn"})
    for run in runs:
        dags.pod_that_logged(kubectl, run, "holding", other_than=first[run])
        dags.act(kubectl, cancel={"run": run})
    for run in runs:
        eventually(lambda run=run: not dags.pods(kubectl, run))
        old, new = attempts(release, run)["stubborn"]
        assert new["started"] - old["ended"] >= 4
        for number in (1, 2):
            read = partial(dags.ask, release, run, "log", task="stubborn", **{"try": number})
            log = eventually(lambda read=read: b"got the signal" in (now := read()) and now)
            assert (log.count(b"holding\n"), log.count(b"got the signal\n")) == (1, 1)
    assert "ran past its timeout of 2 s" in ended(kubectl, late)["message"]
    assert dags.ask(release, late, "log", task="stubborn").startswith(b"holding\n")


@pytest.mark.parametrize("method", ["PUT", "GET"])
def test_a_url_that_has_expired_is_signed_again_and_a_transfer_may_outlast_its_url(release, s3, method):
    target, lifetimes = {"Bucket": release.bucket, "Key": dags.unique("short-lived")}, [1, 5]
    s3.put_object(**target, Body=b"before")

    def sign():
        url = s3.generate_presigned_url(f"{method.lower()}_object", target, ExpiresIn=lifetimes.pop(0))
        time.sleep(2.1 if lifetimes else 0)
        return {"url": url}

    class Slowly:
        def __iter__(self):
            yield b"af"
            time.sleep(0 if lifetimes else 5.1)
            yield b"ter"

    headers, body = ({"Content-Length": "5"}, Slowly()) if method == "PUT" else ({}, None)
    reply = Client("", str, patience=30)._signed(method, "value", sign, headers, body)
    assert lifetimes == []
    assert (reply, s3.get_object(**target)["Body"].read()) == {"PUT": (b"", b"after"), "GET": (b"before",) * 2}[method]
    s3.delete_object(**target)
