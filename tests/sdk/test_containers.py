"""What container operators ask the controller to launch, and what they make of its ending."""

import json
import os
import re
import subprocess
import sys
from datetime import datetime, timedelta, timezone
from importlib import import_module
from zoneinfo import ZoneInfo

import pandas as pd
import pendulum
import pytest
from kubernetes.client import models as k8s

from kubedag import DAG, Connection, EmptyOperator, task
from kubedag.airflow_compat.finder import install
from kubedag.compiler import compile_dag
from kubedag.containers import DockerOperator, KubernetesPodOperator, Secret
from kubedag.containers.manifests import plain
from kubedag.exceptions import AirflowException, Unsupported
from kubedag.masking import forgetting
from kubedag.operators.portable import portable
from kubedag.wire import OWN_SECRET
from kubedag.yaml_dag import build_dag
from tests.sdk.support import Recorder, attempt
from tests.support import Report, kubedag

OWN = {"secretKeyRef": {"name": OWN_SECRET, "key": "KUBEDAG_SECRET_0"}}


def launched(dag, name="a", channel=None, **assigned):
    """The result of the first attempt, and the order that it names."""
    channel = channel or Recorder()
    result = attempt(dag, name, channel, **assigned)
    assert result["outcome"] == "waiting", result
    return result, json.loads(channel.objects[result["launch"]["object"]])


def after(dag, result, outcome="success", value=None):
    """The result and the XComs of the attempt that follows the container."""
    channel, ending = Recorder(), {"outcome": outcome, "error": "exit code 3"}
    if value is not None:
        ending |= {"object": channel.write("value", [value]), "size": len(value)}
    return attempt(dag, "a", channel, memo=result["memo"] | {"ending": ending}), channel


@pytest.mark.parametrize(
    ("module", "kind"),
    [
        ("contrib.operators.kubernetes_pod_operator", KubernetesPodOperator),
        ("providers.cncf.kubernetes.operators.kubernetes_pod", KubernetesPodOperator),
        ("providers.cncf.kubernetes.operators.pod", KubernetesPodOperator),
        ("providers.cncf.kubernetes.secret", Secret),
        ("kubernetes.secret", Secret),
        ("operators.docker_operator", DockerOperator),
        ("providers.docker.operators.docker", DockerOperator),
    ],
)
def test_airflows_paths_need_no_provider(module, kind):
    install()
    assert getattr(import_module(f"airflow.{module}"), kind.__name__) is kind


def test_the_rest_of_a_provider_still_names_its_package():
    install()
    with pytest.raises(ImportError, match="Install apache-airflow-providers-cncf-kubernetes "):
        import_module("airflow.providers.cncf.kubernetes.operators.job")


def test_a_providers_subclass_is_refused_since_it_means_another_cluster():
    elsewhere = type("EksPodOperator", (KubernetesPodOperator,), {"__module__": "airflow.providers.amazon.eks"})
    with pytest.raises(Unsupported, match="EksPodOperator is not supported"):
        elsewhere(task_id="a")


def test_client_objects_dicts_and_templates_make_one_pod(monkeypatch):
    monkeypatch.setenv("AIRFLOW_VAR_DB_PASSWORD", "correct-horse")
    base = k8s.V1Container(name="base", image="old", working_dir="/app")
    with DAG("d") as dag:
        KubernetesPodOperator(
            task_id="a",
            image="tool:{{ ds_nodash }}",
            arguments=["--day", "{{ ds }}", 5],
            env_vars=[k8s.V1EnvVar(name="PASS", value="{{ var.value.db_password }}")],
            secrets=[Secret("env", "key", "vault", "k")],
            container_resources=k8s.V1ResourceRequirements(limits={"nvidia.com/gpu": "1"}),
            volumes=[{"name": "v", "empty_dir": {}}],
            volume_mounts=[k8s.V1VolumeMount(name="v", mount_path="/{{ ds }}")],
            tolerations=[k8s.V1Toleration(key="gpu", operator="Exists")],
            labels={"my_team": "data"},
            full_pod_spec=k8s.V1Pod(spec=k8s.V1PodSpec(containers=[base])),
            skip_on_exit_code=9,
        )
    result, order = launched(dag)
    assert order["pod"] == {
        "metadata": {"labels": {"my_team": "data"}},
        "spec": {
            "containers": [
                {
                    "name": "task",
                    "image": "tool:20260102",
                    "workingDir": "/app",
                    "args": ["--day", "2026-01-02", "5"],
                    "env": [
                        {"name": "PASS", "valueFrom": OWN},
                        {"name": "KEY", "valueFrom": {"secretKeyRef": {"name": "vault", "key": "k"}}},
                    ],
                    "resources": {"limits": {"nvidia.com/gpu": "1"}},
                    "volumeMounts": [{"name": "v", "mountPath": "/2026-01-02"}],
                }
            ],
            "volumes": [{"name": "v", "emptyDir": {}}],
            "tolerations": [{"key": "gpu", "operator": "Exists"}],
        },
    }
    assert "correct-horse" in order["hidden"] and "correct-horse" not in json.dumps(result)
    assert (result["launch"]["skip_on"], result["launch"]["then"]) == ([9], [])


def test_client_objects_take_what_the_clients_of_airflows_day_took(write):
    path = write("""
        from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
        from airflow.sdk import DAG, task
        from kubernetes.client import models as k8s

        class Showing(KubernetesPodOperator):
            def execute(self, context):
                return self.build_pod()["spec"]

        with DAG("d"):
            size = k8s.V1ResourceRequirements(limits={"nvidia.com/gpu": 1})
            size.requests = {"cpu": 0.5}
            Showing(
                task_id="a",
                env_vars=[k8s.V1EnvVar("ROWS", task(task_id="rows")(lambda: 3)())],
                image_pull_secrets=[k8s.V1LocalObjectReference("pull")],
                container_resources=size,
                do_xcom_push=True,
            )
    """)
    resources = {"limits": {"nvidia.com/gpu": "1"}, "requests": {"cpu": "0.5"}}
    container = {"name": "task", "env": [{"name": "ROWS", "value": "3"}], "resources": resources}
    expected = {"containers": [container], "imagePullSecrets": [{"name": "pull"}]}
    assert Report(kubedag("run", path, "--json")).value("a") == expected


def test_the_file_becomes_the_value_and_must_hold_json():
    with DAG("d") as dag:
        KubernetesPodOperator(task_id="a", image="i", do_xcom_push=True)
    result, _ = launched(dag)
    assert (result["launch"]["value"], result["launch"]["then"]) == ("file", ["success"])
    assert after(dag, result, value=b'{"rows": 3}\n')[1].pushed == {"return_value": {"rows": 3}}
    assert after(dag, result)[0]["outcome"] == "success"
    assert "does not hold JSON" in after(dag, result, value=b"{")[0]["error"]


def test_a_subclass_goes_on_after_its_container_without_launching_it_again():
    class Careful(KubernetesPodOperator):
        def execute(self, context):
            try:
                return super().execute(context) + 1
            except AirflowException as error:
                return f"caught {error}"

    with DAG("d") as dag:
        Careful(task_id="a", image="i", do_xcom_push=True)
    result, _ = launched(dag)
    assert "failed" in result["launch"]["then"]
    assert after(dag, result, value=b"1")[1].pushed == {"return_value": 2}
    assert after(dag, result, "failed")[1].pushed == {"return_value": "caught exit code 3"}


def test_a_subclass_that_only_prepares_does_so_once():
    calls = []

    class Preparing(KubernetesPodOperator):
        def execute(self, context):
            calls.append(self.arguments.append(context["ds"]))
            return super().execute(context)

    with DAG("d") as dag:
        Preparing(task_id="a", image="i", do_xcom_push=True)
    result, order = launched(dag)
    assert order["pod"]["spec"]["containers"][0]["args"] == ["2026-01-02"]
    assert (after(dag, result, value=b"1")[1].pushed, len(calls)) == ({"return_value": 1}, 1)


def test_a_decorated_function_runs_with_nothing_but_python():
    with DAG("d") as dag:

        @task.kubernetes(image="python")
        def a(day, times):
            print(day * times)

        a("{{ ds }};", times=2)
    result, order = launched(dag)
    (container,) = order["pod"]["spec"]["containers"]
    env = os.environ | {each["name"]: each["value"] for each in container["env"]}
    done = subprocess.run([sys.executable, "-I", "-S", *container["command"][1:]], env=env, capture_output=True)
    assert (done.stdout, result["launch"]["then"]) == (b"2026-01-02;2026-01-02;\n", [])


def test_only_pendulums_values_change_on_their_way_to_a_python_without_it():
    moment = pendulum.datetime(2026, 1, 2, 3, tz="Europe/Paris")
    plain = datetime(2026, 1, 2, 3, tzinfo=timezone(timedelta(hours=1)))
    given = [moment, plain.replace(tzinfo=moment.tz), moment.date(), moment.time(), moment.add(days=1) - moment]
    expected = [plain, plain, plain.date(), plain.time(), timedelta(days=1)]
    assert repr(portable({"a": given}, has_pendulum=False)) == repr({"a": expected})
    assert repr(portable(given, has_pendulum=True)) == repr(given)
    others = [pd.NaT, pd.Timestamp(1), plain.replace(tzinfo=ZoneInfo("Europe/Paris"))]
    assert repr(portable(others, has_pendulum=False)) == repr(others)


def test_dicts_may_spell_every_field_of_a_pod_as_the_client_does():
    names = ["V1PodSpec"]
    for name in names:
        model = getattr(k8s, name)
        assert list(plain(dict.fromkeys(model.attribute_map, 1))) == list(model.attribute_map.values())
        names += set(re.findall(r"\w*V1\w+", str(model.openapi_types))).difference(names)


def test_one_name_is_not_taken_for_a_list_of_letters():
    with pytest.raises(TypeError, match="configmaps must be a list, not str"):
        KubernetesPodOperator(task_id="a", image="i", configmaps="settings").build_pod()


def test_an_env_file_may_have_comments():
    text = "# all\nA=1 # one\nexport B='x # y'  # two\nC=a#b\nD=\"it's\"\nE=\nF='a' b"
    (container,) = DockerOperator(task_id="a", image="i", env_file=text, mount_tmp_dir=False).build_pod()["spec"][
        "containers"
    ]
    assert [each["value"] for each in container["env"]] == ["1", "x # y", "a#b", "it's", "", "'a' b"]


def test_docker_arguments_in_a_pods_terms():
    with DAG("d") as dag:
        DockerOperator(
            task_id="a",
            image="i",
            command="sh -c 'echo $$ {{ ds }}'",
            private_environment={"KEY": "pa$$word"},
            mem_limit="512m",
            user="1000:50",
            mount_tmp_dir=False,
            auto_remove="success",
        )
    result, order = launched(dag)
    assert order["pod"]["spec"]["containers"] == [
        {
            "name": "task",
            "image": "i",
            "args": ["sh", "-c", "echo $$$$ 2026-01-02"],
            "env": [{"name": "KEY", "valueFrom": OWN}],
            "resources": {"limits": {"memory": "512Mi"}},
            "securityContext": {"runAsUser": 1000, "runAsGroup": 50},
        }
    ]
    assert "pa$$word" in order["hidden"] and order["secret"] == {"KUBEDAG_SECRET_0": "pa$$word"}
    assert after(dag, result, value=b"last line")[1].pushed == {"return_value": "last line"}
    with pytest.raises(Unsupported, match="mounts is not supported"):
        DockerOperator(task_id="b", image="i", mounts=["/data"])


@pytest.fixture
def password(monkeypatch):
    text = "canary $$ $(USER) it's é)$"
    monkeypatch.setenv("AIRFLOW_CONN_DB", json.dumps({"conn_type": "postgres", "password": text}))
    with forgetting():
        yield text


def as_started(order, container):
    """The words and variables that the kubelet would give it."""
    env = {}

    def expand(text):
        return re.sub(r"\$\$|\$\(([^)]*)\)", lambda at: env.get(at[1], at[0]) if at[1] else "$", text)

    for each in container["env"]:
        source = each.get("valueFrom")
        env[each["name"]] = order["secret"][source["secretKeyRef"]["key"]] if source else expand(each["value"])
    return [expand(word) for word in (*container.get("command", ()), *container.get("args", ()))], env


def test_a_secret_reaches_each_kind_of_container_whole_and_stands_in_no_spec(password):
    template = "{{ conn.db.password }}"
    early = {"name": "early", "image": "i", "args": [Connection.get("db").password]}
    with DAG("d") as dag:
        KubernetesPodOperator(
            task_id="pod",
            image="i",
            arguments=[f"x=$(login {template}); echo $$", f"$(USER):{template}", "$(URL)"],
            env_vars={"USER": "ada", "URL": f"$(USER):{template}@db"},
            init_containers=[early],
            pod={"podTemplate": {"spec": {"containers": [early | {"name": "beside"}]}}},
        )
        DockerOperator(task_id="docker", image="i", command=f"login $(USER) {{{{ {template[3:-3]} | quote }}}}")

        @task.kubernetes(image="python")
        def function(text):
            print(text)

        function(template)
        KubernetesPodOperator(task_id="label", image="i", annotations={"login": template})
    orders = {name: launched(dag, name)[1] for name in ("pod", "docker", "function")}
    spec = {"tasks": [{"id": "a", "container": {"image": "i", "args": ["$(A)"]}, "args": {"A": f"${template}"}}]}
    orders["yaml"] = launched(lambda: build_dag("d", spec))[1]
    assert "canary" not in json.dumps([(each["pod"], each["options"]) for each in orders.values()])
    assert all(password in each["hidden"] for each in orders.values())
    started = {name: as_started(each, each["pod"]["spec"]["containers"][0]) for name, each in orders.items()}
    assert started["docker"][0] == ["login", "$(USER)", password]
    assert started["yaml"][0] == [f"${password}"]
    assert started["pod"][0] == [f"x=$(login {password}); echo $", f"ada:{password}", f"ada:{password}@db"]
    order = orders["pod"]
    for other in (*order["pod"]["spec"]["initContainers"], *order["options"]["podTemplate"]["spec"]["containers"]):
        assert as_started(order, other)[0] == [password]
    words, env = started["function"]
    assert orders["function"]["pod"]["spec"]["containers"][0]["env"][0]["valueFrom"] == OWN
    done = subprocess.run([sys.executable, "-X", "utf8", *words[1:]], env=env, capture_output=True)
    assert done.stdout.decode() == f"{password}\n"
    assert "Pod.metadata.annotations.login would show a secret" in attempt(dag, "label", Recorder())["error"]


def test_a_yaml_container_gets_its_args_as_variables():
    container = {"image": "i:{{ ds }}", "args": ["$(ITEM)"], "xcom": True}
    spec = {"tasks": [{"id": "a", "container": container, "args": {"COST": "$5"}, "expand": {"ITEM": [[1, 2]]}}]}
    result, order = launched(lambda: build_dag("d", spec), index=[0])
    env = [{"name": "COST", "value": "$$5"}, {"name": "ITEM", "value": "[1, 2]"}]
    assert order["pod"]["spec"]["containers"] == [
        {"name": "task", "image": "i:2026-01-02", "args": ["$(ITEM)"], "env": env}
    ]
    assert result["launch"]["value"] == "file"


def test_executor_config_shapes_the_runner_and_pod_the_container():
    base = k8s.V1Container(name="base", image="team", resources=k8s.V1ResourceRequirements(limits={"memory": "1Gi"}))
    spec = k8s.V1PodSpec(containers=[base, k8s.V1Container(name="proxy", image="p")], node_selector={"a_b": "c"})
    gpu = {"resources": {"limits": {"nvidia.com/gpu": 1}}}
    with DAG("d", default_args={"executor_config": {"pod_override": k8s.V1Pod(spec=spec)}}) as dag:
        KubernetesPodOperator(task_id="a", image="i", namespace="other", pod=gpu)
        EmptyOperator(task_id="b")
    compiled = compile_dag(dag)
    template = {"containers": [{"name": "task"}, {"name": "proxy", "image": "p"}], "nodeSelector": {"a_b": "c"}}
    options = {"image": "team", "resources": {"limits": {"memory": "1Gi"}}, "podTemplate": {"spec": template}}
    assert compiled.spec["tasks"][0] == {"id": "a", **options}
    assert "defaults" not in compiled.spec
    assert launched(dag)[1]["options"] == gpu
    assert compiled.warnings == ["namespace='other' is ignored: a Pod always runs in its DAG's namespace (task a)"]


def test_an_executor_config_that_cannot_be_honoured_is_an_error():
    with DAG("d") as dag:
        EmptyOperator(task_id="a", executor_config={"gcp_service_account_key": "k"})
    with pytest.raises(Unsupported, match=r"Task 'a' .* 'gcp_service_account_key'"):
        compile_dag(dag)
