"""Connections and Variables on their way from a namespace's Secrets to its Pods, followed by a canary."""

import gzip
import json
from urllib.parse import quote

import pytest

from tests.e2e.dags import ended, objects, recording_pods, trigger, unique
from tests.support import Report

CANARY = "canary-7f3a/9c"

PIPELINE = """
    import os, subprocess
    from airflow.sdk import DAG, Connection, Variable, task

    PASSWORD = Connection.get("warehouse").password
    MARK = int(Variable.get("mark"))

    with DAG("settings", max_active_tasks=1):
        @task(task_id=f"advance_{Variable.get('region')}", reuse_pods=True)
        def advance(step):
            Variable.set("mark", MARK + step)
            return [len(PASSWORD), Connection.get("by_hand").host]

        @task(map_index_template="{{ conn.warehouse.password }}")
        def leak(number):
            subprocess.run("echo $AIRFLOW_CONN_WAREHOUSE $AIRFLOW_VAR_API_TOKEN", shell=True)
            for letter in f"<{PASSWORD}>":
                os.write(1, letter.encode())
            raise ValueError(f"{PASSWORD} at {MARK}")

        advance.expand(step=[1, 10]) >> leak.expand(number=[1])
"""


@pytest.fixture
def ok(release, kubedag, kubectl, write):
    """Runs the command as someone who holds only the chart's editor role."""
    kubectl("create", "serviceaccount", name := unique("editor"))
    account = f"--serviceaccount={kubectl.namespace}:{name}"
    kubectl("create", "rolebinding", name, f"--clusterrole={release.name}-editor", account)
    config = json.loads(kubectl("config", "view", "--minify", "--flatten", "--output=json"))
    config["users"][0]["user"] = {"token": kubectl("create", "token", name).strip()}
    editor = f"--kubeconfig={write(json.dumps(config), 'config')}"

    def ok(*arguments):
        done = kubedag(*arguments, editor)
        assert done.returncode == 0, done.stderr
        return done.stdout

    yield ok
    kubectl("delete", "secret,configmap", "kubedag-connections", "kubedag-variables", "--ignore-not-found")


def test_settings_reach_pods_and_their_secrets_nothing_else(release, kubectl, kubedag, ok, s3, write):
    kubectl("create", "configmap", "kubedag-variables", "--from-literal=AIRFLOW_VAR_REGION=west")
    kubectl("create", "secret", "generic", "kubedag-connections", "--from-literal=AIRFLOW_CONN_BY_HAND=http://example")
    ok("connections", "set", "warehouse", json.dumps({"conn_type": "postgres", "host": "db", "password": CANARY}))
    ok("variables", "import", write(json.dumps({"mark": 100, "api_token": f"{CANARY}-token"}), "variables.json"))
    path = write(PIPELINE)

    with recording_pods(kubectl) as pods:
        ok("deploy", path)
        run = trigger(kubectl, "settings")
        assert ended(kubectl, run)["phase"] == "Failed"
    log = kubedag("logs", run, "leak", "--index=0").stdout
    for shown in ('"password": "***"} ***', "<***>", "ValueError: *** at 111"):
        assert shown in log
    assert json.loads(ok("xcom", run, "advance_west", "--index=1")) == [len(CANARY), "example"]
    stored = {key: s3.get_object(Bucket=release.bucket, Key=key)["Body"].read() for key in objects(s3, release, run)}
    visible = [
        *(str(gzip.decompress(data) if key.endswith(".gz") else data) for key, data in stored.items()),
        kubectl("get", "dags,dagruns,events", "--output=json"),
        json.dumps(pods),
        release.controller_log(),
        ok("connections", "list") + ok("variables", "list"),
    ]
    assert not [text for text in visible if "canary-7f3a" in text]
    assert not kubectl.can(f"system:serviceaccount:{release.name}:{release.name}", "get", "secrets")

    release.system("rollout", "restart", f"deployment/{release.name}")
    release.system("rollout", "status", f"deployment/{release.name}")
    assert ok("variables", "get", "mark") == "111\n"
    ok("variables", "set", "mark", "0")
    with recording_pods(kubectl) as pods:
        flag = f"--env=AIRFLOW_CONN_BY_HAND=http://ada:{quote(CANARY, safe='')}@other"
        report = Report(kubedag("run", path, "--cluster", "--json", flag))
    assert "canary-7f3a" not in json.dumps(pods) + report.stderr
    assert report.value("advance_west[1]") == [len(CANARY), "other"]
    assert "ValueError: *** at 11\n" in report.stderr
    ok("variables", "delete", "mark")
    listed = {row["key"]: row["source"] for row in json.loads(ok("variables", "list", "--json"))}
    assert listed == {"api_token": "secret/kubedag-variables", "region": "configmap/kubedag-variables"}
