"""Two replicas that serve TLS: one leads at a time, and a new installation takes over from the bucket alone."""

import json
import ssl
from collections import Counter
from datetime import datetime
from http.client import HTTPSConnection
from urllib.parse import urlsplit

import pytest

from tests.e2e import dags
from tests.e2e.dags import HELD, ended, let_go, python, start
from tests.e2e.kubectl import eventually
from tests.e2e.kubectl import run as run_command
from tests.e2e.release import Release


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
        "controller": {"replicas": 2, "tlsSecretName": "tls"},
        "seaweedfs": {"enabled": False},
        "store": store | {"credentials": {"secretName": "s3"}},
    }


@pytest.fixture(scope="module")
def pair(release, images, authority, values):
    pair = Release(f"{release.name}-pair", images)
    pair.reset()
    pair.system("delete", "secrets", "tls", "s3", "--ignore-not-found")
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


def test_a_frozen_leader_is_replaced_and_does_no_harm_when_it_comes_back(cluster, pair):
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
    assert json.loads(output(pair, "xcom", run, "first", "--json")) == first


def test_after_losing_the_cluster_a_restore_brings_back_runs_and_repeats_no_tick(pair, values):
    kubectl = pair.dags
    kubectl("delete", "dagruns", "--all")
    big = python("big", "def big():\n    print('made', 'x' * 9000)\n    return 'y' * 9000")
    days = {"schedule": "@daily", "startDate": "2026-01-01", "catchup": True}
    daily = dags.deploy(kubectl, big, endDate="2026-01-02", **days)
    halfway = start(kubectl, big, python("held", HELD, after=["big"]), conf={"who": "me"})
    deleted = start(kubectl, dags.empty("a"))
    ended(kubectl, deleted)
    kubectl("delete", "dagrun", deleted)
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
