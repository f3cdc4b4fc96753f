"""The main job: kubectl apply, and Pods run it."""

import hashlib
import json
import random
import time
from collections import Counter

import pytest
import yaml

from tests.e2e import dags
from tests.e2e.dags import dag_resource, ended, python, run_resource, start, unique
from tests.e2e.kubectl import ROOT, CommandFailed, eventually
from tests.support import kubedag as local_kubedag

HELLO = ROOT / "examples/hello.yaml"


def test_applying_the_first_example_runs_it_once_with_a_pod_per_instance(release, kubectl):
    with dags.recording_pods(kubectl) as seen:
        kubectl("apply", "-f", HELLO)
        kubectl("wait", "--for=condition=Complete", "--timeout=2m", "-f", HELLO)
        kubectl("wait", "--for=condition=Complete", "dagrun/hello-once")
    labels = [pod["metadata"]["labels"] for pod in seen.values()]
    assert Counter(each["kubedag.io/task"] for each in labels) == {"numbers": 1, "square": 4, "total": 1}
    assert {(each["kubedag.io/dag"], each["kubedag.io/run"]) for each in labels} == {("hello", "hello-once")}
    assert dags.values(release, "hello-once") == {"numbers": [[1, 2, 3, 4]], "square": [1, 4, 9, 16], "total": [30]}
    assert kubectl("get", "dagrun", "hello-once").splitlines()[1].split()[:4] == [
        "hello-once",
        "hello",
        "Succeeded",
        "6/6",
    ]
    eventually(lambda: "the run succeeded" in kubectl("events", "--for=dagrun/hello-once"))
    eventually(lambda: not dags.pods(kubectl, "hello-once"))

    # As a GitOps tool would: the tick is remembered in the bucket, not on either resource.
    kubectl("delete", "dagrun/hello-once", "dag/hello")
    kubectl("apply", "-f", HELLO)
    kubectl("wait", "--for=condition=Complete", "-f", HELLO)
    # Another test's private copy of this DAG has the same label.
    assert "hello" not in [run["spec"]["dag"] for run in dags.runs_of(kubectl, "hello").values()]


def test_a_run_may_come_before_its_dag_in_one_file_and_gets_the_version_in_that_file(release, kubectl):
    for version in (1, 2):
        dag = dag_resource("versions", python("which", f"def which(): return {version}"))
        kubectl.apply(yaml.safe_dump_all([run_resource(f"version-{version}", "versions"), dag]))
        kubectl.wait(f"dagrun/version-{version}", "Complete")
        assert dags.values(release, f"version-{version}") == {"which": [version]}
        time.sleep(2 if version == 1 else 0)  # A DAG that has just changed is not waited for.


def test_an_edited_once_dag_does_not_claim_the_result_of_the_version_that_ran(kubectl):
    name = unique("once")
    kubectl.apply(dag_resource(name, {"id": "a", "empty": True}, schedule="@once"))
    kubectl.wait(f"dag/{name}", "Complete")
    kubectl.apply(dag_resource(name, {"id": "a", "bash": "exit 1"}, schedule="@once"))
    edited = kubectl.wait(f"dag/{name}", "Scheduled=False")
    assert (dags.condition(edited, "Scheduled")["reason"], dags.condition(edited, "Complete")) == ("AlreadyRan", None)


@pytest.mark.parametrize(
    ("schema", "conf", "message"),
    [
        ({"pattern": r"^(\w+\s?)*$"}, {"p": "x" * 60 + "!"}, "takes more than"),
        ({"multipleOf": 0.5}, '{"p": NaN}', "cannot be checked"),
        ({}, '{"p": ' + "[" * 500 + "]" * 500 + "}", "nested more than"),
    ],
    ids=["slow", "odd", "deep"],
)
def test_a_conf_that_is_hard_to_check_fails_only_its_own_run(release, kubectl, schema, conf, message):
    run = start(kubectl, {"id": "a", "empty": True}, params=[{"name": "p", "schema": schema}], conf=conf)
    assert message in ended(kubectl, run)["message"]
    assert ended(kubectl, start(kubectl, {"id": "a", "empty": True}))["phase"] == "Succeeded"


def test_an_object_too_deep_for_a_default_json_parser_fails_only_itself(kubectl):
    name = unique("deep")
    text = json.dumps(run_resource(name, "any", conf={"p": "DEEP"})).replace('"DEEP"', "[" * 3000 + "]" * 3000)
    kubectl("create", "--filename", "-", "--validate=false", stdin=text)
    try:
        kubectl("wait", "--for=condition=Failed", f"dagrun/{name}")
        assert "nested more than" in kubectl("get", f"dagrun/{name}", "--output=jsonpath={.status.message}")
    finally:
        kubectl("delete", f"dagrun/{name}")


def test_a_dag_and_its_run_in_one_file(release, kubectl):
    kubectl("apply", "-f", ROOT / "examples/word_count.yaml")
    kubectl("wait", "--for=condition=Complete", "--timeout=2m", "dagrun/word-count-1")
    assert dags.values(release, "word-count-1")["report"][0].startswith("10 words on 20")


def test_a_compiled_dag_passes_megabytes_through_the_bucket(release, kubectl, s3, write):
    source = write("""
        import hashlib
        import random

        from airflow.sdk import dag, task

        @task
        def make() -> bytes:
            return random.Random(1).randbytes(6_000_000)

        @task
        def digest(data: bytes) -> str:
            return hashlib.sha256(data).hexdigest()

        @dag
        def large_value():
            digest(make())

        large_value()
    """)
    kubectl.apply(local_kubedag("compile", source).stdout)
    kubectl.apply(run_resource("large-value-1", "large-value"))
    kubectl("wait", "--for=condition=Complete", "--timeout=2m", "dagrun/large-value-1")

    data = random.Random(1).randbytes(6_000_000)
    (key,) = (key for key in dags.objects(s3, release, "large-value-1") if "/xcom/" in key)
    assert data in s3.get_object(Bucket=release.bucket, Key=key)["Body"].read()
    assert hashlib.sha256(data).hexdigest().encode() in dags.ask(release, "large-value-1", "instances", task="digest")


def test_pod_options_reach_the_pod(release, kubectl):
    kubectl.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "etl"}})
    kubectl.apply({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"user": "ada"}})
    source = """
        import os
        def look():
            token = os.path.exists("/var/run/secrets/kubernetes.io/serviceaccount/token")
            return [os.environ.get("USER_NAME"), os.environ["PRICE"], token, os.path.isdir("/scratch"), os.getuid()]
    """
    mount = {"name": "task", "volumeMounts": [{"name": "scratch", "mountPath": "/scratch"}]}
    options = {
        "image": release.runner_image,
        "env": [{"name": "USER_NAME", "valueFrom": {"secretKeyRef": {"name": "db", "key": "user"}}}],
        "resources": {"limits": {"memory": "300Mi", "cpu": 0.5}},
        "serviceAccountName": "etl",
        "imagePullSecrets": [{"name": "registry"}],
        "podTemplate": {"spec": {"containers": [mount], "volumes": [{"name": "scratch", "emptyDir": {}}]}},
    }
    defaults = {"env": [{"name": "PRICE", "value": "$$5 $(HOME)"}]}
    with dags.recording_pods(kubectl) as seen:
        run = start(kubectl, python("plain", source), python("own", source, **options), defaults=defaults)
        assert ended(kubectl, run)["phase"] == "Succeeded"
    assert dags.values(release, run) == {
        "plain": [[None, "$$5 $(HOME)", False, False, 10001]],
        "own": [["ada", "$$5 $(HOME)", True, True, 10001]],
    }
    (spec,) = (pod["spec"] for pod in seen.values() if pod["metadata"]["labels"]["kubedag.io/task"] == "own")
    assert spec["containers"][0]["resources"]["limits"] == {"memory": "300Mi", "cpu": "500m"}
    assert spec["imagePullSecrets"] == [{"name": "registry"}]


def test_max_active_tasks_holds(release, kubectl):
    source = """
        import time
        def span(item):
            began = time.time()
            time.sleep(1)
            return [began, time.time()]
    """
    run = start(kubectl, python("span", source, expand={"item": list(range(5))}), maxActiveTasks=2)
    ended(kubectl, run)
    spans = dags.values(release, run)["span"]
    assert max(sum(began <= moment < end for began, end in spans) for moment, _ in spans) <= 2
    assert len(spans) == 5


def test_any_task_id_works(release, kubectl):
    ids = ["загрузка", "数据.清洗", "X" * 250, "_"]
    run = start(kubectl, *(python(name, "def f(ti): return ti.task_id") for name in ids))
    assert ended(kubectl, run)["phase"] == "Succeeded"
    assert dags.values(release, run) == {name: [name] for name in ids}


def test_a_failure_is_in_the_status_the_events_and_the_log_after_the_pod_is_gone(release, kubectl):
    run = start(kubectl, python("load", "def load():\n    print('trying')\n    raise KeyError('price')"))
    kubectl("wait", "--for=condition=Failed", "--timeout=2m", f"dagrun/{run}")
    assert dags.status(kubectl, run)["failures"] == [{"task": "load", "message": "KeyError: 'price'"}]
    eventually(lambda: "TaskFailed" in kubectl("events", f"--for=dagrun/{run}") and not dags.pods(kubectl, run))
    log = dags.ask(release, run, "log", task="load").decode()
    assert log.index("trying") < log.index("raise KeyError('price')")


def test_kubectl_explains_the_fields(kubectl):
    assert "Run once per item" in kubectl("explain", "dag.spec.tasks.expand")


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ("[{id: a, bash: x, retrys: 1}]", 'unknown field "spec.tasks[0].retrys"'),
        ("[{id: a, bash: x}, {id: a, bash: z}]", "Duplicate value"),
        ("[{id: a, bash: x, triggerRule: all_good}]", "Unsupported value"),
        ("[{id: a, bash: x, timeout: soon}]", "spec.tasks[0].timeout"),
    ],
)
def test_the_api_server_rejects_what_a_schema_can(kubectl, tasks, message):
    with pytest.raises(CommandFailed) as error:
        kubectl.apply(dag_resource("rejected", *yaml.safe_load(tasks)))
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ("[{id: a, bash: x, after: [b]}, {id: b, bash: x, after: [a]}]", "cycle: a -> b -> a"),
        ("[{id: ok, bash: x}, {id: a, bash: x, after: [okk]}]", "no task 'okk'"),
        ("[{id: a, python: 'def f(:'}]", "syntax error in line 1"),
    ],
)
def test_the_rest_is_a_condition_and_starts_nothing(kubectl, tasks, message):
    with dags.recording_pods(kubectl) as seen:
        name = start(kubectl, *yaml.safe_load(tasks), schedule="@once")
        assert message in dags.condition(kubectl.wait(f"dag/{name}", "Ready=False"), "Ready")["message"]
        failed = dags.condition(kubectl.wait(f"dagrun/{name}", "Failed"), "Failed")
    assert (failed["reason"], message in failed["message"], seen) == ("InvalidDAG", True, {})
    assert kubectl.list("dagruns", f"kubedag.io/dag={name}") == []


def test_a_bad_param_fails_the_run_before_it_starts(kubectl):
    params = [{"name": "size", "default": 1, "schema": {"type": "integer"}}]
    run = start(kubectl, {"id": "a", "bash": "true"}, params=params, conf={"size": "big"})
    result = ended(kubectl, run)
    assert (result["message"], "startedAt" in result) == ("param 'size': 'big' is not of type 'integer'", False)


def test_a_run_says_that_its_dag_is_missing_and_starts_when_it_comes(kubectl):
    name = unique("late")
    kubectl.apply(run_resource(name, name))
    assert dags.condition(kubectl.wait(f"dagrun/{name}", "Accepted=False"), "Accepted")["reason"] == "DAGNotFound"
    kubectl.apply(dag_resource(name, {"id": "a", "empty": True}))
    kubectl.wait(f"dagrun/{name}", "Complete")
    with pytest.raises(CommandFailed, match="cannot be changed"):
        kubectl("patch", f"dagrun/{name}", "--type=merge", "-p", json.dumps({"spec": {"conf": {"a": 1}}}))
