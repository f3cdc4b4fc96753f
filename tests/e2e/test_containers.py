"""Tasks in an image with no Python. It runs as root unless told otherwise, and the namespace is `restricted`."""

import json

from tests.e2e import dags
from tests.e2e.dags import ended, python, start
from tests.e2e.kubectl import eventually
from tests.support import Report

BUSYBOX = "localhost/pause:test"
AS_USER = {"podTemplate": {"spec": {"securityContext": {"runAsUser": 1000}, "terminationGracePeriodSeconds": 1}}}

PIPELINE = """
    import os
    from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
    from airflow.providers.docker.operators.docker import DockerOperator
    from airflow.sdk import DAG, Variable, task

    SHELL = ["busybox", "sh", "-c"]
    AT_LOAD = Variable.get("api_token")

    with DAG("containers", reuse_pods=True):
        words = KubernetesPodOperator.partial(
            task_id="words",
            image="BUSYBOX",
            namespace="kube-system",
            cmds=[*SHELL, 'echo "got $TOKEN"; echo "[\\\\"$0 $DAY\\\\"]" > /airflow/xcom/return.json'],
            env_vars={"DAY": "{{ ds }}", "TOKEN": "{{ var.value.api_token }}"},
            security_context={"runAsUser": 1000},
            do_xcom_push=True,
        ).expand(arguments=[["a"], ["b"]])

        @task.kubernetes(image="python:3.11-slim", do_xcom_push=True, security_context={"runAsUser": 1000})
        def join(lists, token):
            print("got", token, len(token))
            return " and ".join(word for each in lists for word in each) + "." * 50_000

        join(words.output, AT_LOAD)
        count = ["sh", "-c", 'echo "$0"; printf %s "$0" | busybox wc -c', f"<{AT_LOAD}>"]
        DockerOperator(task_id="docker", image="BUSYBOX", entrypoint="busybox", command=count, user=1000)

        @task(executor_config={"KubernetesExecutor": {"envs": {"TIER": "large"}}})
        def tier():
            return os.environ["TIER"]

        tier()
"""


def shell(name, script, container=None, **more):
    fields = {"image": BUSYBOX, "command": ["busybox", "sh", "-c", script], **(container or {})}
    return {"id": name, "container": fields, **AS_USER, **more}


def instances(release, run):
    return {each["title"]: each for each in json.loads(dags.ask(release, run, "instances"))}


def test_airflows_operators_give_values_and_masked_logs(release, kubectl, kubedag, write, s3):
    path = write(PIPELINE.replace("BUSYBOX", BUSYBOX))
    token = "hunter2 $$ $(DAY) it's"
    flags = "--cluster", "--json", "--logical-date=2026-01-02", f"--env=AIRFLOW_VAR_API_TOKEN={token}"
    with dags.recording_pods(kubectl) as pods:
        report = Report(kubedag("run", path, *flags))
    assert report.value("join") == "a 2026-01-02 and b 2026-01-02" + "." * 50_000
    assert (report.value("docker"), report.value("tier")) == (str(len(token) + 2), "large")
    run = report.whole["run"]
    log = dags.ask(release, run, "log", task="words", index="[1]").decode()
    assert "got ***\n" in log and "hunter2" not in log
    assert f"got *** {len(token)}\n" in dags.ask(release, run, "log", task="join").decode()
    assert "hunter2" not in json.dumps(pods) + kubectl("get", "dagruns,events", "--output=json")
    assert not [key for key in dags.objects(s3, release, run) if "pod-" in key]
    names = {each["metadata"]["annotations"].get("kubedag.io/secret") for each in pods.values()} - {None}
    assert len(names) == 4
    eventually(lambda: not kubectl("get", "secrets", *names, "--ignore-not-found", "--output=name"))


def test_containers_end_in_every_way_and_outlive_the_controller(release, kubectl, kubedag):
    pause = "until [ -e /shared/{} ]; do busybox sleep 0.1; done".format
    wait = f"echo before; {pause('go')}; busybox seq 100000; {pause('end')}; printf after"
    mounts = {"volumeMounts": [{"name": "shared", "mountPath": "/shared"}]}
    sidecar = {"name": "helper", "image": BUSYBOX, **mounts}
    spec = {"containers": [{"name": "task", **mounts}, sidecar], "volumes": [{"name": "shared", "emptyDir": {}}]}
    write_value = "echo $(VALUE) > /airflow/xcom/return.json"
    tasks = [
        shell("held", wait, podTemplate={"spec": AS_USER["podTemplate"]["spec"] | spec}),
        shell("value", write_value, {"xcom": True}, args={"VALUE": "[1,2]"}),
        python("add", "def add(numbers): return sum(numbers)", args={"numbers": {"fromTask": "value"}}),
        shell("fails", "echo trouble >&2; exit 3", retries=1, retryDelay=0),
        shell("skips", "exit 9", {"skipOn": [9]}),
        shell("slow", "busybox sleep 600", timeout=1),
        shell("root", "true", podTemplate={}),
    ]
    with dags.recording_pods(kubectl) as seen:
        run = start(kubectl, *tasks)
        pod = dags.pod_that_logged(kubectl, run, "before")
        eventually(lambda: dags.ask(release, run, "log", task="held") == b"before\n")
        release.system("delete", "pod", "--selector", "app.kubernetes.io/component=controller", "--wait=false")
        kubectl("exec", pod, "--container=helper", "--", "busybox", "touch", "/shared/go")
        # containerd itself can drop what is still in its pipes when a container exits.
        eventually(lambda: kubectl("logs", pod, "--tail=1") == "100000\n")
        kubectl("exec", pod, "--container=helper", "--", "busybox", "touch", "/shared/end")
        ended(kubectl, run)
    release.system("rollout", "status", f"deployment/{release.name}")
    eventually(lambda: len(release.system.list("pods", "app.kubernetes.io/component=controller")) == 1)
    eventually(lambda: not dags.pods(kubectl, run))

    found = instances(release, run)
    assert {name: (each["state"], each["tries"]) for name, each in found.items()} == {
        **dict.fromkeys(("held", "value", "add"), ("success", 1)),
        **dict.fromkeys(("slow", "root"), ("failed", 1)),
        "fails": ("failed", 2),
        "skips": ("skipped", 1),
    }
    assert dags.values(release, run)["add"] == [3]
    assert "exited with code 3" in found["fails"]["error"]
    assert "timeout of 1s" in found["slow"]["error"]
    assert "set a numeric runAsUser" in found["root"]["error"]
    made = [each["metadata"]["labels"]["kubedag.io/task"] for each in seen.values()]
    assert (made.count("held"), made.count("fails"), made.count("skips")) == (1, 2, 1)
    lines = "".join(f"{number}\n" for number in range(1, 100_001))
    log, whole = dags.ask(release, run, "log", task="held").decode(), f"before\n{lines}after"
    # Only where they part, since pytest would take minutes over a diff of the whole.
    parting = next((at for at, (got, sent) in enumerate(zip(log, whole, strict=False)) if got != sent), len(whole))
    same = max(0, min(parting, len(log)) - 20)
    assert (log[same : same + 200], len(log)) == (whole[same : same + 200], len(whole))
    assert "trouble" in kubedag("logs", run, "fails").stdout


def test_a_root_image_runs_where_that_is_allowed_and_a_cancel_stops_it(release, kubectl, kubedag):
    level = "pod-security.kubernetes.io/enforce"
    quick = {"spec": {"terminationGracePeriodSeconds": 1}}
    kubectl("label", "--overwrite", "namespace", kubectl.namespace, f"{level}=baseline")
    try:
        run = start(kubectl, shell("root", "echo user `busybox id -u`; busybox sleep 600", podTemplate=quick))
        dags.pod_that_logged(kubectl, run, "user 0")
        eventually(lambda: dags.ask(release, run, "log", task="root").endswith(b"user 0\n"))
    finally:
        kubectl("label", "--overwrite", "namespace", kubectl.namespace, f"{level}=restricted")
    assert kubedag("cancel", run).returncode == 0
    eventually(lambda: not dags.pods(kubectl, run))
    assert b"user 0\n" in dags.ask(release, run, "log", task="root")
