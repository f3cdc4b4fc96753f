"""What `deploy` works out before it reaches a cluster."""

import subprocess

import pytest

from kubedag_cli.source import files, kube_yaml
from kubedag_cli.source.dag_file import DagFile
from kubedag_cli.source.project import default_project
from kubedag_cli.source.yaml_files import read_yaml
from tests.support import kubedag

POOL = "{apiVersion: kubedag.io/v1alpha1, kind: Pool, metadata: {name: db}, spec: {slots: 2}}"
ACTION = "{apiVersion: kubedag.io/v1alpha1, kind: DAGAction, metadata: {generateName: a-}, spec: {cancel: {run: a}}}"
DAG = "{apiVersion: kubedag.io/v1alpha1, kind: DAG, metadata: {name: d}, spec: {tasks: [{id: a, empty: true}]}}"


def dags_folder(top, remote):
    (top / "dags").mkdir(parents=True)
    subprocess.run(["git", "init", "--quiet", top], check=True)
    if remote:
        subprocess.run(["git", "-C", top, "remote", "add", "origin", remote], check=True)
    return top / "dags"


@pytest.mark.parametrize(
    "remote",
    [
        "git@git.example:team/shop.git",
        "https://ci:secret@git.example/team/shop",
        "ssh://git@Git.example:2222/team/shop.git/",
    ],
)
def test_every_clone_is_the_same_project(tmp_path, remote):
    assert default_project(dags_folder(tmp_path, remote)) == "git.example/team/shop/dags"


@pytest.mark.parametrize("remotes", [("git@git.example:a", "git@git.example:b"), (None, None), ("../up", "../up")])
def test_two_folders_called_dags_are_two_projects(tmp_path, remotes):
    one, other = (dags_folder(tmp_path / str(number), remote) for number, remote in enumerate(remotes))
    assert default_project(one) != default_project(other)


def test_pools_are_read_and_compiled_once_and_actions_are_left_out(write, tmp_path):
    assert files.read(write("\n---\n".join([POOL, DAG, ACTION]), "a.yaml")).pools == {"db": 2}
    write(POOL, "b.yaml")
    assert kubedag("check", tmp_path).stdout == f"{tmp_path}/a.yaml: ok (d, pool db)\n{tmp_path}/b.yaml: ok (pool db)\n"
    compiled = kube_yaml.load(kubedag("compile", tmp_path).stdout.encode())
    assert compiled == kube_yaml.load(f"{POOL}\n---\n{DAG}".encode())
    write(POOL.replace("2", "3"), "b.yaml")
    assert "would both be named 'db'" in kubedag("compile", tmp_path).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (POOL.replace("2", "-1"), "Pool 'db': spec.slots"),
        (POOL.replace("db", "my_db"), "metadata.name may hold only"),
        (POOL.replace("db", "no"), "read as false, not as text"),
        (f"{POOL}\n---\n{POOL}", "two Pools of this name"),
        (ACTION.replace("cancel", "cancle"), "did you mean 'cancel'?"),
    ],
)
def test_check_finds_the_problems_of_pools_and_actions(write, text, message):
    done = kubedag("check", write(text, "a.yaml"))
    assert done.returncode == 1
    assert message in done.stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DAG.replace("name: d", "name: " + "d" * 251), "shorten it to 250 characters or set spec.dagId"),
        (DAG.replace("name: d", "name: " + "d" * 251).replace("{tasks", "{dagId: d, tasks"), None),
        (DAG.replace("empty: true", 'bash: "ls\\necho ${#a}"'), "in its bash, 'echo ${#a}' is not a valid Jinja"),
        (DAG.replace("empty: true", "container: {image: i, args: ['{{ .Id }}']}"), "in its container, '{{ .Id }}'"),
        (DAG.replace("empty: true", "bash: x, args: {A: ['{{ ds']}"), "in its args, '{{ ds'"),
        (DAG.replace("empty: true", "bash: '{% raw %}${#a}{% endraw %}', args: {A: {literal: '{{'}}"), None),
        (DAG.replace("empty: true", "operator: 'a:B', args: {pattern: '{{'}"), None),
    ],
    ids=range(7),
)
def test_a_yaml_dag_whose_tasks_could_not_start_is_refused(write, text, message):
    read_yaml(file := DagFile(write(text, "a.yaml")))
    assert [message in problem.message for problem in file.problems] == ([True] if message else [])
