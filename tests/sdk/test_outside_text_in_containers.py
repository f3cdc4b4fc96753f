"""Text from whoever starts a run stays text on its way into a container."""

import json

import pytest
from kubernetes.client import models as k8s

from kubedag import DAG
from kubedag.containers import DockerOperator, KubernetesPodOperator
from kubedag.definitions.params import DagParam
from kubedag.yaml_dag import build_dag
from tests.sdk.support import Recorder, attempt
from tests.sdk.test_outside_text import REFUSED

X = "{{ params.x }}"


def container(dag, x, **assigned):
    channel = Recorder()
    result = attempt(dag, "t", channel, conf={"x": x}, **assigned)
    if result["outcome"] == "aborted" and result["error"].startswith("UnsafeText"):
        return REFUSED
    assert result["outcome"] == "waiting", result.get("traceback")
    found = json.loads(channel.objects[result["launch"]["object"]])["pod"]["spec"]["containers"][0]
    return [*found.get("command", ()), *found.get("args", ()), *(each["value"] for each in found.get("env", ()))]


@pytest.mark.parametrize(
    ("arguments", "x", "expected"),
    [
        ({"cmds": ["tool"], "arguments": [X]}, "a; 'b'", ["tool", "a; 'b'"]),
        ({"cmds": ["sh", "-c"], "arguments": [f'echo "{X}"']}, "a; b", ["sh", "-c", 'echo "a; b"']),
        ({"cmds": ["sh", "-c", 'echo "$1"', "-", X]}, "`a`", ["sh", "-c", 'echo "$1"', "-", "`a`"]),
        ({"cmds": ["sh", "-c", "echo {{ params.x | quote }}"]}, "$(A)", ["sh", "-c", "echo '$$(A)'"]),
        ({"arguments": [f"$(A) {X}", f"${X}"]}, "$(B)", ["$(A) $$(B)", "$$$$(B)"]),
        ({"env_vars": [k8s.V1EnvVar(name="A", value=X)]}, "$(PASSWORD)", ["$$(PASSWORD)"]),
        ({"cmds": ["/bin/bash", "-cx"], "arguments": [f"echo {X}"]}, "a; b", REFUSED),
        ({"arguments": ["-c", f"echo {X}"]}, "a; b", REFUSED),
        ({"cmds": ["sh", "-c", "echo $(A)"], "env_vars": {"A": X}}, "a; b", REFUSED),
        ({"cmds": ["sh", "-c", f'echo "$$(echo {X})"']}, "a; b", REFUSED),
        ({"pod_template_dict": {"spec": {"containers": [{"command": ["sh", "-c", X]}]}}}, "a; b", REFUSED),
        ({"cmds": f"['sh', '-c', 'echo {X}']"}, "a; b", REFUSED),
        ({"cmds": f"['tool', '{X}']"}, "a; b", ["tool", "a; b"]),
        ({"cmds": f"['tool', '{X}']"}, "a', 'b", REFUSED),
        ({"node_selector": f"{{'zone': '{X}'}}"}, "a', 'gpu': 'yes", REFUSED),
        ({"cmds": "['sh', '-c']", "arguments": [X]}, ["`a`"], REFUSED),
        ({"env_vars": X}, {"A": "b"}, ["b"]),
        ({"env_vars": X}, {"LD_PRELOAD": "b"}, REFUSED),
    ],
)
def test_pods(arguments, x, expected):
    is_native = any(isinstance(value, str) for value in arguments.values())
    with DAG("d", render_template_as_native_obj=is_native) as dag:
        KubernetesPodOperator(task_id="t", image="i", **arguments)
    assert container(dag, x) == expected


@pytest.mark.parametrize(
    ("arguments", "x", "expected"),
    [
        ({"command": f"tool '{X}'"}, "a; $b", ["tool", "a; $$b"]),
        ({"command": "tool {{ params.x | quote }}"}, "it's", ["tool", "it's"]),
        ({"command": f"tool {X}"}, "a --b", REFUSED),
        ({"command": f"tool '{X}'"}, "'", REFUSED),
        ({"command": f"bash -c 'echo {X}'"}, "a;b", REFUSED),
        ({"entrypoint": "sh -c", "command": [f"echo {X}"]}, "a;b", REFUSED),
        ({"environment": {"PATH": X}}, "PATH", ["PATH"]),
        ({"env_file": f"A={X}"}, "a\nB=b", REFUSED),
        ({"env_file": f"A={X}"}, "a #b", REFUSED),
        ({"env_file": f"A='{X}' # note"}, "a #b", ["a #b"]),
    ],
)
def test_docker(arguments, x, expected):
    with DAG("d") as dag:
        DockerOperator(task_id="t", image="i", mount_tmp_dir=False, **arguments)
    assert container(dag, x) == expected


def test_yaml_containers():
    def task(script):
        given = {"image": "i", "command": ["sh", "-c", script]}
        return build_dag("d", {"tasks": [{"id": "t", "container": given, "args": {"A": {"fromParam": "x"}}}]})

    assert container(task('echo "$A"'), "$(a)") == ["sh", "-c", 'echo "$A"', "$$(a)"]
    assert [container(task(script), "$(a)") for script in (f"echo {X}", "echo $(A)")] == [REFUSED, REFUSED]
    sets = {"id": "t", "container": {"image": "i"}, "expandKwargs": {"fromParam": "x"}}
    given = [{"A": "a"}, {"BASH_ENV": "$(a)"}]
    assert [container(build_dag("d", {"tasks": [sets]}), given, index=[at]) for at in range(2)] == [["a"], REFUSED]


def test_a_run_chooses_no_setting_that_the_author_did_not_offer():
    with DAG("d") as dag:
        sets = DagParam(dag, "x", [{"arguments": ["a"]}])
        KubernetesPodOperator.partial(task_id="t", image="i").expand_kwargs(sets)
    given = [{"arguments": ["b"]}, {"service_account_name": "admin"}]
    assert [container(dag, given, index=[at]) for at in range(2)] == [["b"], REFUSED]
