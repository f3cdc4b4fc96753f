"""Each verb against a cluster, and `run --cluster` on the examples and a spread of the conformance cases."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.e2e.dags import API, dag_resource, ended, pods, python, run_resource, unique
from tests.e2e.kubectl import eventually
from tests.support import EXAMPLES, KUBEDAG, ROOT, Report, check_case, check_example

SPREAD = [
    "ext_nested_mapping",
    "ext_tuple_unpacking",
    "flow_params_conf",
    "flow_pass_dataclass",
    "flow_xcom_survives_failure",
    "map_group_failure_inside",
    "map_over_dict",
    "ops_bash_env",
    "ops_connections_legacy",
    "ops_sql_select",
    "rule_branch_join",
    "rule_teardown_after_failure",
    "rule_timeout_retries",
    "tmpl_dates",
]


def test_the_examples(kubedag):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: check_example(kubedag, name, "--cluster"), EXAMPLES))


@pytest.mark.parametrize("flags", [[], ["--reuse-pods"]], ids=["a pod each", "reused pods"])
def test_a_spread_of_the_conformance_cases(kubedag, flags):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: check_case(kubedag, name, "--cluster", *flags), SPREAD))


def test_trying_a_file_leaves_the_deployed_dag_of_that_name_alone(kubedag, kubectl):
    kubectl.apply(dag_resource("etl", {"id": "deployed", "empty": True}))
    assert Report(kubedag("run", ROOT / "examples/etl.py", "--cluster", "--json")).whole["state"] == "success"
    assert [task["id"] for task in kubectl.get("dag/etl")["spec"]["tasks"]] == ["deployed"]
    assert kubectl.list("dags", "kubedag.io/dag=etl") == []


def test_a_failure_shows_its_traceback_and_large_values_come_whole(kubedag, write):
    path = write("""
        from kubedag import DAG, task

        with DAG("mixed", on_failure_callback=lambda context: {}["no channel"]):
            task(task_id="large")(lambda params: [params["number"], "x" * 9_000_000])()

            @task
            def broken():
                raise ValueError("no luck")

            broken()
    """)
    report = Report(kubedag("run", path, "--cluster", "--json", '--conf={"number": 1.0}'))
    assert repr(report.value("large")) == repr([1.0, "x" * 9_000_000])
    assert 'pipeline.py", line 8, in broken\n    raise ValueError("no luck")' in report.stderr
    assert "the failure callback of the DAG failed: KeyError: 'no channel'" in report.stderr


def output(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def data(done):
    return json.loads(output(done))


def states(kubedag, run):
    tasks = data(kubedag("status", run, "--json"))["tasks"]
    return {(task["task"], task["map_index"]): (task["state"], task["tries"]) for task in tasks}


def test_verbs_deploy_and_prune_only_their_own(kubedag, kubectl, write, tmp_path):
    kept, gone, foreign, pool = map(unique, ("kept", "gone", "foreign", "pool"))
    task, folder = {"id": "a", "empty": True}, tmp_path / "ours/dags"
    # A task that only kubectl's earlier version has must not linger.
    kubectl.apply(dag_resource(kept, task, {"id": "old", "empty": True}))
    write(json.dumps(dag_resource(kept, task, description="\U0001f680"), ensure_ascii=False), "ours/dags/kept.yaml")
    write(json.dumps(API | {"kind": "Pool", "metadata": {"name": pool}, "spec": {"slots": 3}}), "ours/dags/pool.yaml")
    leaving = write(f"from kubedag import *\nwith DAG('{gone}'): EmptyOperator(task_id='a')", "ours/dags/gone.py")
    output(kubedag("deploy", write(json.dumps(dag_resource(foreign, task)), "theirs/dags/a.yaml").parent))

    assert output(kubedag("deploy", folder)) == f"pool/{pool} created\ndag/{gone} created\ndag/{kept} configured\n"
    spec = kubectl.get(f"dag/{kept}")["spec"]
    assert (spec["tasks"], spec["description"]) == ([task], "\U0001f680")
    assert re.search(rf"{pool} +3 +0 +0", output(kubedag("pools")))
    assert output(kubedag("deploy", leaving)) == f"dag/{gone} unchanged\n"

    leaving.write_text("from kubedag import nothing")
    broken = kubedag("deploy", folder, "--prune")
    assert (broken.returncode, "nothing is pruned" in broken.stderr) == (1, True)
    leaving.write_text("try:\n    from kubedag import DAG, nothing\nexcept ImportError:\n    pass")
    assert f"dag/{gone} kept: {leaving} loads but defines no DAG" in output(kubedag("deploy", folder, "--prune"))
    leaving.unlink()
    assert f"dag/{gone} pruned (dry run)" in output(kubedag("deploy", folder, "--prune", "--dry-run"))
    results = {
        each["name"]: each["result"] for each in data(kubedag("deploy", folder, "--prune", "--json"))["resources"]
    }
    assert results == {pool: "unchanged", kept: "unchanged", gone: "pruned"}
    assert {dag["name"] for dag in data(kubedag("dags", "-A", "--json"))} & {kept, gone, foreign} == {kept, foreign}


def test_verbs_follow_a_run_and_read_it_once_its_pods_are_gone(kubedag, kubectl, write):
    name = unique("read")
    dag_id, source = (
        f"Id_of_{name}",
        """
        import time
        def talk(item, ti):
            print(f"begins {item}.{ti.try_number}", flush=True)
            time.sleep(3 if (item, ti.try_number) == ("b", 1) else 0)
            print(f"ends {item}.{ti.try_number}")
            assert (item, ti.try_number) != ("b", 1)
            return item * 5000
    """,
    )
    talk = python("talk", source, expand={"item": {"fromParam": "items"}}, retries=1, retryDelay=0)
    kubectl.apply(dag_resource(name, talk, dagId=dag_id, params=[{"name": "items", "required": True}]))
    assert "'items' needs a value" in kubedag("trigger", dag_id).stderr
    assert f"did you mean '{name}'" in kubedag("trigger", f"x{name}").stderr
    trigger = ("trigger", dag_id, '--conf={"items": ["a", "b"]}', "--run-id=first", "--logical-date=2026-01-02")
    run = output(kubedag(*trigger)).strip()

    def said(*arguments):
        return re.findall("^(?:begins|ends) .*", output(kubedag("logs", *arguments)), re.MULTILINE)

    assert said(run, "talk", "--index=1", "--try=1", "-f") == ["begins b.1", "ends b.1"]
    assert said(run, "talk", "--index=1", "--try=2", "-f") == ["begins b.2", "ends b.2"]
    assert "already has a run with the id 'first'" in kubedag(*trigger).stderr
    ended(kubectl, run)
    eventually(lambda: not pods(kubectl, run))
    assert said(dag_id, "talk", "--index=1", "--try=1") == ["begins b.1", "ends b.1"]
    assert states(kubedag, name) == {("talk", 0): ("success", 1), ("talk", 1): ("success", 2)}
    assert data(kubedag("xcom", run, "talk")) == ["a" * 5000, "b" * 5000]
    assert output(kubedag("graph", dag_id)) == f"{dag_id}\n●  talk[]\n"
    assert output(kubedag("graph", run)) == f"{run}\n●  talk[]  ✓ 2 success\n"

    kubectl.apply(run_resource(by_hand := unique("by-hand"), name, conf={"items": []}))
    listed = [(each["run"], each["created_by"]) for each in data(kubedag("runs", dag_id, "--json"))]
    assert listed == [(by_hand, None), (run, "cli")]

    # Someone who may see resources, and nothing else.
    kubectl("create", "serviceaccount", name)
    kubectl("create", "rolebinding", name, "--clusterrole=view", f"--serviceaccount={kubectl.namespace}:{name}")
    config = json.loads(kubectl("config", "view", "--minify", "--flatten", "--output=json"))
    config["users"][0]["user"] = {"token": kubectl("create", "token", name).strip()}
    onlooker = f"--kubeconfig={write(json.dumps(config), 'config')}"
    assert "✓ 2 success" in output(kubedag("status", run, onlooker))
    assert "as in the chart's viewer ClusterRole" in kubedag("xcom", run, "talk", onlooker).stderr
    assert 'cannot create resource "dagactions"' in kubedag("cancel", run, onlooker).stderr


def test_verbs_repair_a_run(kubedag, kubectl):
    name, shaky = unique("repair"), "def shaky(ti):\n    assert ti.try_number > 1\n    return ti.try_number"
    kubectl.apply(dag_resource(name, python("shaky", shaky), {"id": "last", "empty": True, "after": ["shaky"]}))
    first = Report(kubedag("trigger", name, "--wait", "--json"))
    assert first.states == {"shaky": "failed", "last": "upstream_failed"}
    assert "AssertionError" in output(kubedag("status", name))

    assert Report(kubedag("retry", name, "--wait", "--json")).value("shaky") == 2
    kubectl.apply(dag_resource(name, python("shaky", "def new():\n    return 'new'")))
    assert Report(kubedag("clear", name, "shaky", "--latest", "--wait", "--json")).value("shaky") == "new"
    assert "AssertionError" in output(kubedag("logs", name, "shaky", "--try=1"))

    output(kubedag("mark", name, "shaky", "failed"))
    assert re.search("shaky +✗ failed.*marked by hand", output(kubedag("status", name)))
    refused = kubedag("clear", name, "shakey")
    assert (refused.returncode, "shakey" in refused.stderr) == (1, True)


def test_a_tried_file_goes_on_once_it_is_mended(kubedag, kubectl, write):
    name = unique("mended")
    source = f"""
        import os
        from kubernetes.client import models
        from kubedag import DAG, task

        with DAG("{name}"):
            first = task(task_id="first")(lambda ti: models.V1EnvVar(name=f"try {{ti.try_number}}").name)()
            task(task_id="second")(lambda text: text + os.environ["MISSPELT"])(first)
    """
    failed = Report(kubedag("run", write(source), "--cluster", "--json"))
    assert failed.states == {"first": "success", "second": "failed"}
    assert f"--cluster --retry {failed.whole['run']}" in kubedag("retry", name, "--latest").stderr

    path = write(source.replace("MISSPELT", "API_TOKEN"))
    report = Report(kubedag("run", path, "--cluster", "--json", f"--retry={name}", "--env=API_TOKEN=, and hidden"))
    assert (report.whole["run"], report.value("second")) == (failed.whole["run"], "try 1, and hidden")
    assert "maxActiveRuns" not in report.stderr
    assert kubectl.list("dags", f"kubedag.io/dag={name}") == []


def test_verbs_say_why_nothing_ran(release, kubedag, kubectl, write):
    name = unique("unrun")
    path = write(json.dumps(dag_resource(name, {"id": "a", "bash": "true", "serviceAccountName": "nobody"})), "d.yaml")
    astray = [KUBEDAG, "deploy", path, "--dry-run", "-n", release.system.namespace]
    stray = subprocess.run(astray, capture_output=True, text=True, check=True)
    assert "among the chart's `namespaces`" in stray.stderr
    assert kubedag("deploy", path).stderr == ""
    assert kubedag("trigger", name, "--wait").returncode == 1
    assert "has no log: its state is failed (its Pod was refused" in kubedag("logs", name, "a").stderr
    assert "If you have changed that since, use --latest" in kubedag("retry", name, "--wait").stderr


def test_verbs_say_what_a_run_waits_for_and_cancel_it(kubedag, kubectl):
    name = unique("held")
    kubectl.apply(API | {"kind": "Pool", "metadata": {"name": name}, "spec": {"slots": 0}})
    kubectl.apply(dag_resource(name, {"id": "held", "bash": "true", "pool": name}))
    run = output(kubedag("trigger", name)).strip()
    command = [KUBEDAG, "-n", kubectl.namespace, "logs", run, "held", "-f"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as follower:
        try:
            assert name in next(line for line in follower.stderr if "waiting for held" in line)
            assert name in data(kubedag("status", run, "--json"))["tasks"][0]["why"]
            output(kubedag("cancel", run))
            assert follower.wait(30) == 0
        finally:
            follower.terminate()
    assert ended(kubectl, run)["phase"] == "Failed"


def test_verbs_pause_backfill_and_resume(kubedag, kubectl, write):
    name = unique("yearly")
    # Its ticks are all in the future until they are asked for.
    yearly = {"schedule": "@yearly", "startDate": "2020-01-01", "resumeAfter": "2200-01-01", "paused": False}
    path = write(json.dumps(dag_resource(name, {"id": "a", "empty": True}, **yearly)), "yearly.yaml")
    output(kubedag("deploy", path))
    assert output(kubedag("pause", name)) == f"{name} is paused\n"
    assert output(kubedag("deploy", path)) == f"dag/{name} unchanged: it stays paused\n"
    assert re.search(f"{name} +@yearly +yes", output(kubedag("dags")))
    output(kubedag("resume", name))
    assert not kubectl.get(f"dag/{name}")["status"].get("paused")

    backfill = ("backfill", name, "--from=2021-01-01", "--to=2022-06-01")
    assert [date[:10] for date in output(kubedag(*backfill, "--dry-run")).split()] == ["2021-01-01", "2022-01-01"]
    assert data(kubedag(*backfill, "--max-active-runs=1", "--wait", "--json"))["phase"] == "Succeeded"
    runs = [(run["logical_date"][:10], run["state"]) for run in data(kubedag("runs", name, "--json"))]
    assert runs == [("2022-01-01", "success"), ("2021-01-01", "success")]


def test_verbs_emit_an_asset(kubedag, kubectl, write):
    name = unique("on-asset")
    source = f"""
        from airflow.sdk import DAG, Asset
        from airflow.providers.standard.operators.empty import EmptyOperator

        with DAG("{name}", schedule=Asset("{name}", "s3://{name}/a/") & Asset("s3://{name}/b/")):
            EmptyOperator(task_id="a")
    """
    output(kubedag("deploy", write(source)))
    assert "no DAG runs on it" in output(kubedag("emit", "unheard-of"))
    assert f"concerns {name}" in output(kubedag("emit", name))
    output(kubedag("emit", f"s3://{name}/b/", '--extra={"rows": 3}'))
    assert [run["created_by"] for run in eventually(lambda: data(kubedag("runs", name, "--json")))] == ["asset"]


def test_verbs_try_a_scheduled_file_with_its_interval_and_without_its_ticks(kubedag, kubectl, write):
    name = unique("daily")
    task = python(
        "span",
        "def span(data_interval_start, data_interval_end):\n    return (data_interval_end - data_interval_start).days",
    )
    daily = {"schedule": "@daily", "dataIntervals": True, "catchup": True, "startDate": "2026-01-01"}
    path = write(json.dumps(dag_resource(name, task, **daily)), "daily.yaml")
    report = Report(kubedag("run", path, "--cluster", "--json"))
    assert report.value("span") == 1
    runs = [run["metadata"]["name"] for run in kubectl.list("dagruns") if run["spec"]["dag"].startswith(name)]
    assert runs == [report.whole["run"]]
