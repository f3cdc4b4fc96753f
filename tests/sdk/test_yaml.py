"""DAGs written by hand in YAML, run as a user would run them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from kubedag.execution import load_dag
from kubedag.yaml_dag import build_dag
from tests.sdk.support import attempt, run_info

MANIFEST = """
apiVersion: kubedag.io/v1alpha1
kind: DAG
metadata: {name: by-hand}
spec:
  params: [{name: sizes, default: [1, 2]}]
  groups:
  - {id: inner, group: region, expand: {k: {fromItem: shops}}}
  - {id: region, expand: {shops: [[1], [2, 3]]}}
  tasks:
  - id: report
    python: "def report(flat, deep, shops): return locals()"
    args:
      flat: {fromTask: repeat, flatten: true}
      deep: [{at: {fromTask: repeat, path: [1, 0]}}, {literal: "{{ ds }}"}, "{{ 1 + 1 }}"]
      shops: {fromTask: shop}
  - {id: repeat, python: "def f(k): return [k] * k", expand: {k: {fromParam: sizes}}}
  - {id: shop, group: inner, bash: 'echo "$N of $ALL"', args: {"N": {fromItem: k}, ALL: {fromItem: shops}}}
  - {id: cross, python: "def f(b, a): return f'{a}{b}'", expand: {b: [x, z], a: [1, 2]}}
  - {id: zipped, python: "def f(p): return p", expand: {p: {zip: [{fromParam: sizes}, [a]], fill: none}}}
  - {id: mean, callable: "statistics:mean", expandKwargs: [{data: {fromParam: sizes}}]}
  - {id: choose, bash: echo left, branch: true}
  - {id: left, bash: echo run.sh, after: [choose]}
  - {id: right, empty: true, after: [choose]}
  - {id: gate, bash: echo false, shortCircuit: true}
  - {id: gated, empty: true, after: [gate]}
  - {id: never, bash: exit 1, sensor: {interval: 10ms, timeout: 50ms, softFail: true}}
  - {id: ready, python: "def f(): return True", sensor: {}}
  - {id: keys, bash: "echo '{\\"k\\": 5}'", multipleOutputs: true}
  - {id: shell, operator: "kubedag:BashOperator", args: {bash_command: echo $K, env: {K: {fromTask: keys, path: [k]}}}}
"""


def test_every_kind_of_task_and_reference(tmp_path):
    (tmp_path / "dag.yaml").write_text(MANIFEST)
    command = [Path(sys.executable).with_name("kubedag"), "run", tmp_path / "dag.yaml", "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = {}
    for row in json.loads(done.stdout)["tasks"]:
        found.setdefault(row["task"], []).append(row["xcom"].get("return_value", row["state"]))
    shops = ["1 of [1]", "2 of [2, 3]", "3 of [2, 3]"]
    assert found == {
        "report": [{"flat": [1, 2, 2], "deep": [{"at": 2}, "{{ ds }}", "2"], "shops": shops}],
        "repeat": [[1], [2, 2]],
        "shop": shops,
        "cross": ["1x", "1z", "2x", "2z"],
        "zipped": [[1, "a"], [2, "none"]],
        "mean": [1.5],
        "choose": ["left"],
        "left": ["run.sh"],
        "right": ["skipped"],
        "gate": ["false"],
        "gated": ["skipped"],
        "never": ["skipped"],
        "ready": ["success"],
        "keys": [{"k": 5}],
        "shell": ["5"],
    }


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"python": "def f():\n    return 1 / 0"}, '"<task t>", line 2, in f\n    return 1 / 0'),
        ({"python": "def f(size): pass", "args": {"sise": 1}}, "unexpected keyword argument 'sise'"),
        ({"operator": "json:dumps"}, "json:dumps is not an operator class"),
        ({"operator": "kubedag:EmptyOperator", "args": {"odd": 1}}, "takes no argument 'odd'"),
    ],
)
def test_a_tasks_code_matters_only_to_that_task(task, message):
    dag = load_dag(run_info(spec={"tasks": [{"id": "t", **task}, {"id": "other", "python": "import absent"}]}))
    assert message in attempt(dag, "t")["traceback"]


def test_operator_args_that_would_come_too_late_are_refused():
    late = {"id": "t", "operator": "kubedag:BashOperator", "args": {"bash_command": "true", "retries": 2}}
    assert "'retries' in args" in attempt(build_dag("d", {"tasks": [late]}), "t")["error"]
