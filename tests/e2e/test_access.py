"""Who may ask the controller what."""

import json
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.e2e import dags
from tests.e2e.dags import ended, python, start
from tests.e2e.tunnel import tunnel


def answer(url, headers, body=None):
    data = None if body is None else json.dumps(body).encode()
    try:
        with build_opener(ProxyHandler({})).open(Request(url, data, headers)) as reply:
            return reply.status
    except HTTPError as error:
        return error.code


@pytest.fixture
def controller(release):
    with tunnel(release.system, f"service/{release.name}", 8080) as url:
        yield url


def token(kubectl, account, audience):
    return kubectl("create", "token", account, *([f"--audience={audience}"] if audience else [])).strip()


def test_only_a_namespaces_reader_reads_its_runs(release, kubectl, controller):
    run = start(kubectl, {"id": "a", "empty": True})
    uid = kubectl.wait(f"dagrun/{run}", "Complete")["metadata"]["uid"]

    def read(secret, namespace=kubectl.namespace):
        return answer(f"{controller}/api/v1/namespaces/{namespace}/runs/{uid}/instances", {"X-Kubedag-Token": secret})

    reader = token(kubectl, "kubedag-reader", "kubedag.io/user")
    assert read(reader) == 200
    assert read(reader, release.system.namespace) == 403
    assert read(token(kubectl, "default", "kubedag.io/user")) == 403
    assert read(token(kubectl, "kubedag-reader", None)) == 401
    assert (read(""), read("made-up")) == (401, 401)


def test_only_a_pod_of_a_run_gets_work(kubectl, controller):
    for secret in ("", "made-up", token(kubectl, "default", "kubedag.io/runner"), token(kubectl, "default", None)):
        assert answer(f"{controller}/runner/v1/exchange", {"Authorization": f"Bearer {secret}"}, {}) == 401


def test_a_task_can_write_only_its_own_attempt_and_holds_no_bucket_keys(release, kubectl):
    source = f"""
        import json, os, urllib.error, urllib.request
        def probe():
            headers = {{"Authorization": "Bearer " + open("/var/run/kubedag/token").read()}}
            def sign(method, name):
                body = json.dumps({{"method": method, "object": name, "md5": "0" * 32}}).encode()
                url = "http://{release.name}.{release.name}.svc:8080/runner/v1/sign"
                try:
                    return urllib.request.urlopen(urllib.request.Request(url, body, headers)).status
                except urllib.error.HTTPError as error:
                    return error.code
            return {{
                "own": sign("PUT", "attempts/1-probe/xcom/x." + "0" * 32),
                "another attempt": sign("PUT", "attempts/2-probe/xcom/x." + "0" * 32),
                "journal": sign("GET", "journal/0000000001-0000000000.snapshot.json.gz"),
                "another run": sign("GET", "attempts/1-probe/xcom/../../../../other/attempts/1-a/xcom/x"),
                "keys": [name for name in os.environ if "AWS" in name],
            }}
    """
    run = start(kubectl, python("probe", source))
    ended(kubectl, run)
    expected = {"own": 200, "another attempt": 403, "journal": 403, "another run": 403, "keys": []}
    assert dags.values(release, run) == {"probe": [expected]}
