"""What the chart renders. These need helm but no cluster."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pytest
import yaml

from kubedag.version import __version__
from kubedag_controller.cluster.config import Config

ROOT = Path(__file__).parents[2]
CHART = ROOT / "helm/kubedag"
OWN_STORE = {"seaweedfs": {"enabled": False}}

Manifest = dict[str, Any]

pytestmark = pytest.mark.skipif(not shutil.which("helm"), reason="needs helm: run `make e2e`")


class HelmError(Exception):
    pass


def helm(*arguments: str | Path, stdin: str = "") -> str:
    done = subprocess.run(["helm", *arguments], input=stdin, capture_output=True, text=True)
    if done.returncode:
        raise HelmError(done.stdout + done.stderr)
    return done.stdout


def render(chart: Path = CHART, release: str = "kubedag", namespace: str = "kubedag", **values: Any) -> list[Manifest]:
    arguments = ["--namespace", namespace, "--kube-version", "1.29.0", "--values", "-"]
    text = helm("template", release, chart, *arguments, stdin=yaml.safe_dump(values))
    return [manifest for manifest in yaml.safe_load_all(text) if manifest]


def of_kind(manifests: list[Manifest], *kinds: str) -> list[Manifest]:
    return [manifest for manifest in manifests if manifest["kind"] in kinds]


def config(manifests: list[Manifest]) -> dict[str, Any]:
    [config_map] = of_kind(manifests, "ConfigMap")
    settings = yaml.safe_load(config_map["data"]["config.yaml"])
    Config.model_validate(settings)  # the controller must accept whatever the chart writes
    return settings


def pod(manifests: list[Manifest], kind: str = "Deployment") -> Manifest:
    [workload] = of_kind(manifests, kind)
    return workload["spec"]["template"]


def env(template: Manifest) -> dict[str, Any]:
    [container] = template["spec"]["containers"]
    return {variable["name"]: variable.get("value") or variable["valueFrom"] for variable in container["env"]}


def controller_rights(manifests: list[Manifest]) -> dict[str | None, dict[str, set[str]]]:
    """The verbs that the controller has on each resource, by namespace. None is the whole cluster."""
    roles = {
        (role["metadata"].get("namespace"), role["metadata"]["name"]): role["rules"]
        for role in of_kind(manifests, "Role", "ClusterRole")
    }
    rights: dict[str | None, dict[str, set[str]]] = {}
    for binding in of_kind(manifests, "RoleBinding", "ClusterRoleBinding"):
        if binding["subjects"] == [{"kind": "ServiceAccount", "name": "kubedag", "namespace": "kubedag"}]:
            namespace = binding["metadata"].get("namespace")
            for rule in roles[namespace, binding["roleRef"]["name"]]:
                for resource in rule["resources"]:
                    rights.setdefault(namespace, {}).setdefault(resource, set()).update(rule["verbs"])
    return rights


def test_lint() -> None:
    assert "0 chart(s) failed" in helm("lint", "--strict", "--kube-version", "1.29.0", CHART)


def test_a_packaged_chart_carries_the_crds_and_keeps_them(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("REGISTRY", "registry.example.com:5000/team")
    subprocess.run([ROOT / "scripts/dist", "chart", tmp_path], check=True)
    [package] = tmp_path.iterdir()
    manifests = render(package)
    crds = of_kind(manifests, "CustomResourceDefinition")
    sources = [yaml.safe_load(path.read_text()) for path in (ROOT / "crds").glob("*.yaml")]

    assert sources
    assert {crd["metadata"]["name"]: crd["spec"] for crd in crds} == {
        crd["metadata"]["name"]: crd["spec"] for crd in sources
    }
    assert {crd["metadata"]["annotations"]["helm.sh/resource-policy"] for crd in crds} == {"keep"}
    assert config(manifests)["taskDefaults"]["image"] == f"registry.example.com:5000/team/kubedag-runner:{__version__}"


def test_crds_can_be_left_out() -> None:
    assert of_kind(render(crds={"install": False}), "CustomResourceDefinition") == []


def test_default_configuration() -> None:
    assert config(render()) == {
        "namespace": "kubedag",
        "name": "kubedag",
        "port": 8080,
        "namespaces": ["default"],
        "maxPods": 500,
        "startGrace": {"broken": "2m", "pending": "30m"},
        "retention": {"runs": 100, "age": "30d"},
        "logLevel": "INFO",
        "logFormat": "text",
        "metrics": {"maxDags": 500},
        "store": {
            "bucket": "kubedag",
            "prefix": "",
            "region": "us-east-1",
            "endpoint": "http://kubedag-store.kubedag.svc:8333",
            "createBucket": True,
        },
        "taskDefaults": {
            "image": f"localhost/kubedag-runner:{__version__}",
            "resources": {"requests": {"cpu": "50m", "memory": "128Mi"}},
        },
        "queues": {},
        "envFrom": [
            {"configMapRef": {"name": "kubedag-variables", "optional": True}},
            {"secretRef": {"name": "kubedag-variables", "optional": True}},
            {"secretRef": {"name": "kubedag-connections", "optional": True}},
        ],
    }


def test_queues_reach_the_controller_unchanged() -> None:
    queues = {"gpu": {"image": "cuda:1", "podTemplate": {"spec": {"nodeSelector": {"gpu": "yes"}}}}}
    assert config(render(queues=queues))["queues"] == queues


def test_what_the_cli_writes_wins_over_other_sources_of_settings() -> None:
    own = [{"secretRef": {"name": "warehouse"}, "prefix": "AIRFLOW_CONN_"}]
    assert config(render(envFrom=own))["envFrom"] == own + config(render())["envFrom"]


def test_only_editors_get_the_writers_token_and_it_says_where_the_controller_is() -> None:
    manifests = render(release="etl", namespace="system", namespaces=["a", "b"])
    writers = [each["metadata"] for each in manifests if each["metadata"]["name"] == "kubedag-writer"]
    assert {each["namespace"]: each["annotations"] for each in writers} == {
        namespace: {"kubedag.io/controller": "system/etl-kubedag"} for namespace in "ab"
    }
    granting = [role for role in of_kind(manifests, "Role", "ClusterRole") if "kubedag-writer" in str(role["rules"])]
    assert [role["metadata"]["name"] for role in granting] == ["system-etl-kubedag-editor"]


def test_task_defaults_reach_the_controller_unchanged() -> None:
    defaults = {
        "env": [{"name": "GREETING", "value": "{{ not a template }}"}],
        "serviceAccountName": "tasks",
        "imagePullSecrets": [{"name": "registry"}],
        "podTemplate": {"spec": {"containers": [{"name": "task", "imagePullPolicy": "Always"}]}},
    }
    assert config(render(taskDefaults=defaults))["taskDefaults"].items() >= defaults.items()


def test_only_a_change_of_configuration_rolls_the_pods() -> None:
    first, again, changed = render(), render(), render(maxPods=7)
    assert pod(first) == pod(again) != pod(changed)
    assert pod(first, "StatefulSet") == pod(changed, "StatefulSet")


def test_one_registry_names_both_images_unless_one_has_its_own() -> None:
    image = {"registry": "registry.example.com/team", "tag": "v2"}
    manifests = render(image=image, runner={"image": {"repository": "registry.example.com/ours"}})
    assert pod(manifests)["spec"]["containers"][0]["image"] == "registry.example.com/team/kubedag-controller:v2"
    assert config(manifests)["taskDefaults"]["image"] == "registry.example.com/ours:v2"


def test_own_store_with_a_secret() -> None:
    store = {"endpoint": "http://minio.storage.svc:9000", "credentials": {"secretName": "s3", "accessKeyIdKey": "id"}}
    manifests = render(store=store, **OWN_STORE)

    assert of_kind(manifests, "StatefulSet", "PersistentVolumeClaim", "Secret") == []
    assert config(manifests)["store"]["endpoint"] == store["endpoint"]
    assert config(manifests)["store"]["createBucket"] is False
    assert env(pod(manifests))["AWS_ACCESS_KEY_ID"] == {"secretKeyRef": {"name": "s3", "key": "id"}}
    assert env(pod(manifests))["AWS_EC2_METADATA_DISABLED"] == "true"


def test_own_store_with_workload_identity() -> None:
    annotations = {"eks.amazonaws.com/role-arn": "arn:aws:iam::111122223333:role/kubedag"}
    manifests = render(controller={"serviceAccount": {"annotations": annotations}}, **OWN_STORE)

    accounts = {account["metadata"]["name"]: account for account in of_kind(manifests, "ServiceAccount")}
    assert accounts["kubedag"]["metadata"]["annotations"] == annotations
    assert "endpoint" not in config(manifests)["store"]
    assert set(env(pod(manifests))) == {"KUBEDAG_CONFIG", "POD_NAME", "POD_IP"}


def test_the_bundled_store_can_take_its_keys_from_a_secret() -> None:
    manifests = render(store={"credentials": {"secretName": "mine"}})
    for kind in "Deployment", "StatefulSet":
        assert env(pod(manifests, kind))["AWS_SECRET_ACCESS_KEY"]["secretKeyRef"]["name"] == "mine"
    assert [secret["metadata"]["name"] for secret in of_kind(manifests, "Secret")] == ["kubedag-store-grpc"]


def test_network_policies_admit_only_those_who_have_business_there() -> None:
    manifests = render(namespaces=["a", "b"], networkPolicies={"apiServers": ["10.0.0.0/28"]})
    policies = {(p["metadata"]["namespace"], p["metadata"]["name"]): p for p in of_kind(manifests, "NetworkPolicy")}
    for namespace in "ab":
        assert policies[namespace, "kubedag-tasks"]["spec"]["ingress"] == [{"from": [{"podSelector": {}}]}]
    [replicas, tasks, api] = policies["kubedag", "kubedag"]["spec"]["ingress"][0]["from"]
    assert replicas["podSelector"]["matchLabels"].items() <= pod(manifests)["metadata"]["labels"].items()
    assert tasks["namespaceSelector"]["matchExpressions"][0]["values"] == ["a", "b"]
    assert api == {"ipBlock": {"cidr": "10.0.0.0/28"}}
    policy = policies["kubedag", "kubedag-store"]
    [ingress] = policy["spec"]["ingress"]
    assert ingress["ports"] == [{"port": 8333, "protocol": "TCP"}]
    assert ingress["from"][1]["namespaceSelector"]["matchExpressions"][0]["values"] == ["a", "b"]
    assert "Egress" in policy["spec"]["policyTypes"] and "egress" not in policy["spec"]


def test_placement_reaches_both_pods() -> None:
    placement = {"nodeSelector": {"pool": "system"}, "tolerations": [{"operator": "Exists"}], "priorityClassName": "hi"}
    manifests = render(controller=placement, seaweedfs=placement)
    for kind in "Deployment", "StatefulSet":
        assert pod(manifests, kind)["spec"].items() >= placement.items()
    assert not of_kind(manifests, "PriorityClass")


@pytest.mark.parametrize(
    ("values", "kinds"),
    [({}, ["Deployment", "StatefulSet"]), ({"controller": {"priorityClassName": "hi"}}, ["StatefulSet"])],
)
def test_what_task_pods_wait_for_can_preempt_them(values, kinds) -> None:
    manifests = render(**values)
    [priority] = of_kind(manifests, "PriorityClass")
    assert priority["value"] > 0 and "preemptionPolicy" not in priority and not priority.get("globalDefault")
    assert {pod(manifests, kind)["spec"]["priorityClassName"] for kind in kinds} == {priority["metadata"]["name"]}


def test_listed_namespaces_confine_the_controller() -> None:
    manifests = render(namespaces=["a", "123"])
    rights = controller_rights(manifests)

    assert rights.pop(None) == {"tokenreviews": {"create"}}
    assert rights.pop("kubedag") == {"leases": {"get", "create", "update"}}
    assert set(rights) == {"a", "123"}
    assert rights["a"] == rights["123"]
    assert rights["a"]["pods"] == {"get", "list", "watch", "create", "delete"}
    assert rights["a"]["secrets"] == {"create"}
    assert not {"configmaps", "pods/exec", "*"} & set(rights["a"])
    readers = [account for account in of_kind(manifests, "ServiceAccount") if account["metadata"]["name"] != "kubedag"]
    assert {reader["metadata"]["namespace"] for reader in readers} == {"a", "123"}


def test_no_listed_namespaces_means_all() -> None:
    confined, everywhere = controller_rights(render()), controller_rights(render(namespaces=[]))
    assert everywhere == {None: confined[None] | confined["default"], "kubedag": confined["kubedag"]}


def test_releases_of_one_name_in_two_namespaces_share_no_object() -> None:
    def objects(namespace: str) -> set[tuple[str, str | None, str]]:
        manifests = render(namespace=namespace, namespaces=[f"{namespace}-dags"], crds={"install": False})
        return {(each["kind"], each["metadata"].get("namespace"), each["metadata"]["name"]) for each in manifests}

    assert objects("one") & objects("two") == set()


def test_the_longest_release_name_leaves_room_for_suffixes() -> None:
    manifests = render(release="r" * 53)
    # A StatefulSet's name goes into a 63-character label, with 11 more.
    assert max(len(each["metadata"]["name"]) for each in of_kind(manifests, "Service", "StatefulSet")) <= 52


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"maxpods": 7}, "maxpods"),
        ({"controller": {"replica": 2}}, "replica"),
        ({"taskDefaults": {"resources": {"request": {}}}}, "request"),
        ({"taskDefaults": {"env": [{"name": "N", "value": 1}]}}, "value"),
        ({"queues": {"gpu": {"resource": {}}}}, "resource"),
        ({"envFrom": [{"secret": {"name": "a"}}]}, "envFrom"),
        ({"maxPods": 0}, "maxPods"),
        ({"namespaces": ["Not_A_Namespace"]}, "namespaces"),
        ({"store": {"endpoint": "minio:9000"}, **OWN_STORE}, "endpoint"),
        ({"store": {"endpoint": "http://minio.storage.svc:9000"}}, "also set seaweedfs.enabled=false"),
    ],
)
def test_bad_values_are_refused(values: dict[str, Any], complaint: str) -> None:
    with pytest.raises(HelmError, match=complaint):
        render(**values)


def test_any_name_of_a_release_suits_a_service():
    services = of_kind(render(release=f"1st.{'a' * 35}--b"), "Service")
    assert services
    assert all(re.fullmatch("[a-z][a-z0-9-]{0,61}[a-z0-9]", each["metadata"]["name"]) for each in services)


def test_links_lead_to_the_ui_url() -> None:
    assert "uiUrl" not in config(render())
    assert config(render(ui={"url": "https://example.com/dags/"}))["uiUrl"] == "https://example.com/dags/"


def test_a_private_authority_of_the_bucket_is_mounted_and_restarts_the_controller_when_it_changes():
    pem = "-----BEGIN CERTIFICATE-----\nabc\n-----END CERTIFICATE-----\n"
    one, both = (render(**OWN_STORE, store={"certificateAuthority": text}) for text in (pem, pem * 2))
    assert config(one)["store"]["authorityFile"] == "/etc/kubedag/store-ca.crt"
    assert of_kind(one, "ConfigMap")[0]["data"]["store-ca.crt"] == pem
    assert pod(one)["metadata"]["annotations"] != pod(both)["metadata"]["annotations"]
    for wrong in ("ca.crt", f"{pem}-----BEGIN PRIVATE KEY-----"):
        with pytest.raises(HelmError, match="certificateAuthority"):
            render(store={"certificateAuthority": wrong})
