import pytest

from kubedag_controller.cluster import pod_status
from kubedag_controller.cluster.config import Config
from kubedag_controller.cluster.pod_manifest import pod_manifest
from kubedag_controller.resources.problems import parse
from tests.controller.simulation import new_run

DEFAULTS = {"image": "runner", "resources": {"requests": {"cpu": "50m", "memory": "128Mi"}}}
CONFIG = parse(Config, {"namespace": "system", "name": "kubedag", "store": {"bucket": "b"}, "taskDefaults": DEFAULTS})


def pod_for(task, **spec):
    run = new_run({"id": "a", **task}, **spec)
    return pod_manifest("pod", run, next(iter(run.engine.table)), CONFIG)


def test_chart_dag_and_task_options_are_layered():
    secret = {"secretKeyRef": {"name": "s", "key": "k"}}
    defaults = {"image": "team", "env": [{"name": "A", "value": "dag"}, {"name": "B", "value": "dag"}]}
    template = {"spec": {"containers": [{"name": "task", "workingDir": "/app"}, {"name": "proxy", "image": "p"}]}}
    task = {"env": [{"name": "B", "valueFrom": secret}], "resources": {"requests": {"cpu": 2}}, "podTemplate": template}
    main, sidecar = pod_for(task, defaults=defaults)["spec"]["containers"]
    assert (main["image"], main["workingDir"], sidecar["name"]) == ("team", "/app", "proxy")
    assert main["resources"] == {"requests": {"cpu": 2, "memory": "128Mi"}}
    assert main["env"][:2] == [{"name": "A", "value": "dag"}, {"name": "B", "valueFrom": secret}]


@pytest.mark.parametrize(
    ("defaults", "task", "memory"),
    [
        ({}, {"limits": {"memory": "64Mi"}}, "64Mi"),
        ({}, {"limits": {"memory": "1Gi"}}, "128Mi"),
        ({"requests": {"memory": "2Gi"}}, {"limits": {"memory": "1G"}}, "1G"),
        ({}, {"limits": {"memory": "64Mi"}, "requests": {"memory": "32Mi"}}, "32Mi"),
        ({"limits": {"memory": "64Mi"}}, {"requests": {"memory": "1Gi"}}, "1Gi"),
    ],
)
def test_a_limit_lowers_only_an_inherited_request(defaults, task, memory):
    template = {"spec": {"containers": [{"name": "task", "resources": task}]}}
    for options in ({"resources": task}, {"podTemplate": template}):
        (container,) = pod_for(options, defaults={"resources": defaults})["spec"]["containers"]
        assert container["resources"]["requests"] == {"cpu": "50m", "memory": memory}


def test_a_dollar_stays_a_dollar():
    (container,) = pod_for({"env": [{"name": "A", "value": "pa$$word $(HOME)"}]})["spec"]["containers"]
    assert container["env"][0]["value"] == "pa$$$$word $$(HOME)"


def test_an_api_token_is_mounted_only_with_a_service_account():
    assert pod_for({})["spec"]["automountServiceAccountToken"] is False
    assert pod_for({"serviceAccountName": "etl"})["spec"]["automountServiceAccountToken"] is True


def test_a_template_cannot_undo_what_the_controller_relies_on():
    metadata = {"name": "mine", "namespace": "other", "labels": {"kubedag.io/run-uid": "x", "team": "data"}}
    pod = pod_for({"podTemplate": {"metadata": metadata, "spec": {"restartPolicy": "Always"}}})
    assert (pod["metadata"]["name"], pod["metadata"]["namespace"], pod["spec"]["restartPolicy"]) == (
        "pod",
        "ns",
        "Never",
    )
    assert (pod["metadata"]["labels"]["kubedag.io/run-uid"], pod["metadata"]["labels"]["team"]) == ("uid", "data")


def pod(state=None, metadata=None, **status):
    containers = [{"name": "sidecar", "state": {"running": {}}}, {"name": "task", "state": state or {}}]
    spec = {"containers": [{"name": "task", "resources": {"limits": {"memory": "64Mi"}}}]}
    return {
        "metadata": metadata or {},
        "spec": spec,
        "status": {"phase": "Running", "containerStatuses": containers} | status,
    }


def exited(code, reason="Error"):
    return {"terminated": {"exitCode": code, "reason": reason}}


PREEMPTED = [{"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}]


@pytest.mark.parametrize(
    ("body", "outcome", "words"),
    [
        (pod(exited(0, "Completed"), phase="Succeeded"), "failed", "without reporting"),
        (pod(exited(137, "OOMKilled")), "failed", "OOMKilled: it needed more memory than its limit of 64Mi"),
        (pod(exited(143), conditions=PREEMPTED), "interrupted", "PreemptionByScheduler"),
        (pod(exited(0), {"deletionTimestamp": "2026-01-02T00:00:00Z"}), "interrupted", "deleted"),
        (pod(phase="Failed", reason="OutOfcpu"), "interrupted", "OutOfcpu"),
        (
            pod(exited(137), phase="Failed", reason="Evicted", message="ephemeral storage"),
            "failed",
            "ephemeral storage",
        ),
        (
            pod(phase="Failed", initContainerStatuses=[{"name": "git", "state": exited(3)}]),
            "failed",
            "git exited with code 3",
        ),
    ],
)
def test_how_a_pod_ended(body, outcome, words):
    result = pod_status.ending(body)
    assert result["outcome"] == outcome
    assert words in result["error"]


def test_a_disruption_counts_only_once_the_container_has_ended():
    assert pod_status.ending(pod({"running": {}}, conditions=PREEMPTED)) is None


def test_a_bad_image_is_given_less_time_than_a_missing_node():
    image = pod_status.obstacle(pod({"waiting": {"reason": "ImagePullBackOff", "message": "no such tag"}}))
    node = pod_status.obstacle(pod(conditions=[{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]))
    assert (image.message, node.message) == ("ImagePullBackOff: no such tag", "Unschedulable")
    assert (image.is_broken, node.is_broken) == (True, False)


def test_a_runner_is_given_the_private_authority_of_the_bucket(tmp_path):
    (tmp_path / "ca").write_text("PEM")
    config = CONFIG.model_copy(update={"store": CONFIG.store.model_copy(update={"authority_file": tmp_path / "ca"})})
    run = new_run({"id": "a"})
    (container,) = pod_manifest("pod", run, next(iter(run.engine.table)), config)["spec"]["containers"]
    assert {"name": "KUBEDAG_STORE_AUTHORITY", "value": "PEM"} in container["env"]
