"""Two replicas that serve TLS: one leads at a time, and a new installation takes over from the bucket alone."""

import json
import ssl
from collections import Counter
from contextlib import contextmanager
from datetime import datetime
from http.client import HTTPSConnection
from urllib.parse import urlsplit
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

import pytest

from tests.e2e import dags
from tests.e2e.dags import HELD, ended, let_go, python, start
from tests.e2e.kubectl import eventually
from tests.e2e.kubectl import run as run_command
from tests.e2e.release import Release
from tests.e2e.tunnel import tunnel
from tests.support import samples

SINK = """
from http.server import BaseHTTPRequestHandler, HTTPServer

class Sink(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        print(body.decode(), flush=True)
        self.send_response_only(200 if self.headers["Authorization"] == "Bearer key" else 401)
        self.end_headers()

HTTPServer(("", 5000), Sink).serve_forever()
"""


@pytest.fixture(scope="module")
def authority(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    name = f"{release.name}-pair"
    subject = ["-subj", "/CN=kubedag", "-addext", f"subjectAltName=DNS:{name}.{name}.svc,IP:127.0.0.1"]
    files = ["-keyout", folder / "tls.key", "-out", folder / "tls.crt"]
    run_command("openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", *subject, *files)
    (folder / "ca.crt").write_bytes((folder / "tls.crt").read_bytes())
    return folder / "ca.crt"


@pytest.fixture(scope="module")
def values(release, authority):
    store = {"endpoint": release.config["store"]["endpoint"], "prefix": dags.unique("pair")}
    return {
        "crds": {"install": False},
        "controller": {"replicas": 2, "tlsSecretName": "tls", "logFormat": "json"},
        "metrics": {"tokenSecretName": "monitoring"},
        "lineage": {"url": "http://sink:5000", "apiKey": {"secretName": "monitoring"}},
        "seaweedfs": {"enabled": False},
        "store": store | {"credentials": {"secretName": "s3"}},
    }


@pytest.fixture(scope="module")
def pair(release, images, authority, values):
    pair = Release(f"{release.name}-pair", images)
    pair.reset()
    pair.system("delete", "secrets", "tls", "s3", "monitoring", "--ignore-not-found")
    pair.system("delete", "pod/sink", "service/sink", "--ignore-not-found", "--now")
    pair.system.start_pod("sink", release.runner_image, "python", "-c", SINK)
    pair.system("label", "pod/sink", "app=sink")
    pair.system("expose", "pod/sink", "--port=5000")
    pair.system("create", "secret", "generic", "monitoring", "--from-literal=token=names", "--from-literal=apiKey=key")
    pair.system("create", "secret", "generic", "tls", f"--from-file={authority.parent}")
    keys = zip(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), release.store_keys(), strict=True)
    pair.system("create", "secret", "generic", "s3", *(f"--from-literal={name}={key}" for name, key in keys))
    pair.install(values)
    yield pair
    pair.helm("uninstall", pair.name)


def lease(pair):
    return pair.system.get(f"lease/{pair.name}")["spec"]


def output(pair, *arguments):
    done = pair.kubedag(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


@contextmanager
def scraping(pair, authority, pod):
    """Gives a function that gets the Pod's metrics, with the token or without."""

    def scrape(*, names=True):
        request = Request(
            f"https://{urlsplit(url).netloc}/metrics", headers={"Authorization": "Bearer names"} if names else {}
        )
        with opener.open(request) as reply:
            return samples(reply.read().decode())

    opener = build_opener(ProxyHandler({}), HTTPSHandler(context=ssl.create_default_context(cafile=authority)))
    with tunnel(pair.system, f"pod/{pod}", 8080) as url:
        yield scrape


def test_a_run_shows_in_metrics_logs_and_lineage_until_its_dag_is_deleted(pair, authority):
    kubectl, namespace = pair.dags, pair.dags.namespace
    kubectl.apply(dags.API | {"kind": "Pool", "metadata": {"name": "one"}, "spec": {"slots": 1}})
    held = python("held", HELD, pool="one", priority=9, inlets=["s3://lake/in"], outlets=["s3://lake/out"])
    size = {"name": "size", "default": 1, "schema": {"type": "integer"}}
    run = start(kubectl, held, python("bad", "def bad(): 1 / 0", pool="one"), params=[size])
    kubectl.wait(f"dag/{run}", "Ready")
    kubectl.apply(dags.run_resource(f"{run}-refused", run, conf={"size": "large"}))
    pod = dags.pod_that_logged(kubectl, run, "holding")
    leader, dag = lease(pair)["holderIdentity"], f"{run} {namespace}"
    [standby] = {each["metadata"]["name"] for each in pair.controllers()} - {leader}

    def shows(expected):
        eventually(lambda: expected.items() <= scrape().items())

    with scraping(pair, authority, standby) as scrape:
        shows({"leader": 0, "start_latency_seconds_count": 0})
    with scraping(pair, authority, leader) as scrape:
        shows({"leader": 1, f"instances {dag} queued": 1, f"pods {dag} busy": 1, f"pool_used_slots {namespace} one": 1})
        let_go(kubectl, pod)
        shows({f"{name} {dag} failed": 1 for name in ("attempts_total", "runs_total")} | {f"failing_dags {dag}": 1})
        shows({f"runs_total {dag} rejected": 1, "lineage_events_total sent": 6, "pod_start_seconds_count": 2})
        totals = scrape(names=False)
        assert totals["runs_total failed"] == 1 and not any(run in name or namespace in name for name in totals)
        kubectl("delete", f"dag/{run}", "pool/one")
        eventually(lambda: not any(namespace in name for name in scrape()))

    lines = [json.loads(line) for line in pair.system("logs", leader).splitlines()]
    [failure] = [line for line in lines if line.get("task") == "bad"]
    assert (failure["namespace"], failure["dag"], failure["run"]) == (namespace, run, run)
    assert "ZeroDivisionError" in failure["message"]

    def events():
        found = [json.loads(line) for line in pair.system("logs", "sink").splitlines()]
        return len(found) >= 6 and {(each["job"]["name"], each["eventType"]): each for each in found}

    told = eventually(events)
    ends = {(run, "FAIL"), (f"{run}.held", "COMPLETE"), (f"{run}.bad", "FAIL")}
    assert told.keys() == ends | {(job, "START") for job, _ in ends}
    complete = told[f"{run}.held", "COMPLETE"]
    assert [each["name"] for each in (*complete["inputs"], *complete["outputs"])] == ["in", "out"]
    assert complete["job"]["namespace"] == namespace


def test_either_replica_answers_and_only_over_tls(pair, authority):
    run = start(pair.dags, python("a", "def a(): print('hello')"))
    assert ended(pair.dags, run)["phase"] == "Succeeded"
    uid = pair.dags.get(f"dagrun/{run}")["metadata"]["uid"]
    token = pair.dags("create", "token", "kubedag-reader", "--audience=kubedag.io/user").strip()
    replicas = pair.controllers()
    assert len(replicas) == 2
    for pod in replicas:
        with pair.system.forward(f"pod/{pod['metadata']['name']}", 8080) as url:
            connection = HTTPSConnection(urlsplit(url).netloc, context=ssl.create_default_context(cafile=authority))
            for given, status, words in ((token, 200, b"hello"), ("", 401, b"a token is needed")):
                path = f"/api/v1/namespaces/{pair.dags.namespace}/runs/{uid}/log?task=a"
                connection.request("GET", path, headers={"X-Kubedag-Token": given})
                reply = connection.getresponse()
                assert (reply.status, words in reply.read()) == (status, True)
            connection.close()


def test_a_frozen_leader_is_replaced_and_does_no_harm_when_it_comes_back(cluster, pair, authority):
    kubectl = pair.dags
    tasks = python("first", HELD), python("second", HELD, after=["first"])
    with dags.recording_pods(kubectl) as seen:
        run = start(kubectl, *tasks)
        first = dags.pod_that_logged(kubectl, run, "holding")
        old = lease(pair)["holderIdentity"]
        container = dags.container_of(pair.system.get(f"pod/{old}"))
        run_command(cluster, "freeze", container)
        try:
            last_renewal = datetime.fromisoformat(lease(pair)["renewTime"])
            # The old leader now has this result in its socket, to acknowledge as soon as it can.
            let_go(kubectl, first)
            taken = eventually(lambda: (now := lease(pair))["holderIdentity"] != old and now)
            second = dags.pod_that_logged(kubectl, run, "holding", other_than=first)
        finally:
            run_command(cluster, "thaw", container)
        eventually(lambda: pair.system.get(f"pod/{old}")["status"]["containerStatuses"][0]["restartCount"])
        let_go(kubectl, second)
        assert ended(kubectl, run)["phase"] == "Succeeded"
    assert (datetime.fromisoformat(taken["acquireTime"]) - last_renewal).total_seconds() < 20
    assert lease(pair)["holderIdentity"] == taken["holderIdentity"]
    assert list(seen) == [first, second]
    with scraping(pair, authority, taken["holderIdentity"]) as scrape:
        # It saw both attempts end, and only replayed the start of the first.
        counted = eventually(lambda: (now := scrape(names=False))["runs_total succeeded"] and now)
    assert (counted["attempts_total success"], counted["start_latency_seconds_count"]) == (2, 1)
    assert json.loads(output(pair, "xcom", run, "first", "--json")) == first


def test_after_losing_the_cluster_a_restore_brings_back_runs_and_repeats_no_tick(pair, values):
    kubectl = pair.dags
    # The controller hears of these deletions before the runs that follow, whose ends then make them durable.
    ended(kubectl, start(kubectl, dags.empty("a")))
    kubectl("delete", "dagruns", "--all")
    big = python("big", "def big():\n    print('made', 'x' * 9000)\n    return 'y' * 9000")
    days = {"schedule": "@daily", "startDate": "2026-01-01", "catchup": True}
    daily = dags.deploy(kubectl, big, endDate="2026-01-02", **days)
    halfway = start(kubectl, big, python("held", HELD, after=["big"]), conf={"who": "me"})
    before = dags.pod_that_logged(kubectl, halfway, "holding")
    ticks = [f"{daily}-2026010{day}-000000" for day in (1, 2, 3)]
    for tick in ticks[:2]:
        kubectl.wait(f"dagrun/{tick}", "Complete")

    pair.reset()
    pair.install(values)
    with dags.recording_pods(kubectl) as seen:
        kubectl.apply(dags.dag_resource(daily, big, endDate="2026-01-03", **days))
        kubectl.wait(f"dagrun/{ticks[2]}", "Complete")
        assert output(pair, "restore") == "3 runs are restored\n"
        kubectl.apply(dags.run_resource(halfway, halfway, conf={"who": "me"}))
        let_go(kubectl, dags.pod_that_logged(kubectl, halfway, "holding", other_than=before))
        for run in (*ticks, halfway):
            kubectl.wait(f"dagrun/{run}", "Complete")
    labels = [pod["metadata"]["labels"] for pod in seen.values()]
    ran = Counter((each["kubedag.io/run"], each["kubedag.io/task"]) for each in labels)
    assert ran == {(ticks[2], "big"): 1, (halfway, "held"): 1}
    assert {run["metadata"]["name"] for run in kubectl.list("dagruns")} == {*ticks, halfway}
    assert json.loads(output(pair, "xcom", ticks[0], "big", "--json")) == "y" * 9000
    assert "made " + "x" * 9000 in output(pair, "logs", halfway, "big")
    assert output(pair, "restore") == "0 runs are restored\n"

    copy = dags.run_resource("impostor", halfway)
    copy["metadata"]["annotations"] = {"kubedag.io/restores": kubectl.get(f"dagrun/{halfway}")["metadata"]["uid"]}
    assert "names no lost run" in ended(kubectl, dags.create(kubectl, copy))["message"]
