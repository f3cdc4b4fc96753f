"""Finding the cluster as kubectl does, and saying what is wrong with it. The server here only refuses or lists."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support import kubedag


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.paths.append(self.path.partition("?")[0])
            status, body = server.replies.pop(0) if server.replies else (200, '{"items": [], "metadata": {}}')
            self.send_response(status)
            self.send_header("Retry-After", "1")
            self.end_headers()
            self.wfile.write(body.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.replies = [], []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def configs(server, write, monkeypatch, tmp_path):
    def config(name):
        cluster = {"name": name, "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}
        context = {"name": name, "context": {"cluster": name, "namespace": f"of-{name}"}}
        return write(json.dumps({"current-context": name, "clusters": [cluster], "contexts": [context]}), name)

    paths = [tmp_path / "missing", write("", "empty"), config("first"), config("second")]
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(map(str, paths)))


@pytest.mark.parametrize(
    ("arguments", "place"),
    [
        ("dags", "namespaces/of-first/"),
        ("dags --context second", "namespaces/of-second/"),
        ("dags --kubeconfig second", "namespaces/of-second/"),
        ("dags -n mine", "namespaces/mine/"),
        ("-n mine dags", "namespaces/mine/"),
        ("dags -A", ""),
    ],
)
def test_the_namespace_is_the_one_that_kubectl_would_use(server, tmp_path, arguments, place):
    assert kubedag(*arguments.split(), "--json", cwd=tmp_path).stdout == "[]\n"
    assert server.paths == [f"/apis/kubedag.io/v1alpha1/{place}dags"]


@pytest.mark.parametrize(
    ("reply", "code", "message"),
    [
        ((404, "404 page not found"), 2, "kubedag is not installed"),
        ((403, '{"reason": "Forbidden", "message": "ada cannot list dags"}'), 1, "ada cannot list dags. The chart's"),
        ((400, json.dumps({"reason": "BadRequest", "message": 'unknown field "spec.new"'})), 2, "field 'new'"),
        ((500, json.dumps({"message": '.spec.tasks[id="a"].new: field not declared in schema'})), 2, "field 'new'"),
        ((401, "Unauthorized"), 1, "log in again"),
    ],
)
def test_a_refusal_says_what_to_do(server, reply, code, message):
    server.replies += [reply, reply]
    done = kubedag("dags")
    assert (done.returncode, message in done.stderr) == (code, True)


def test_an_expired_login_is_renewed(server):
    server.replies.append((401, "Unauthorized"))
    assert kubedag("dags", "--json").stdout == "[]\n"


def test_a_cluster_that_does_not_answer(server):
    server.RequestHandlerClass = lambda *_: None
    done = kubedag("runs")
    assert (done.returncode, done.stderr.partition(" reached")[0]) == (1, "error: the Kubernetes API cannot be")


def test_a_bad_context_or_kubeconfig_is_bad_input(write):
    for flag, message in (
        ("--context=secnd", "no context 'secnd' (did you mean 'second'?)"),
        (f"--kubeconfig={write('- just a list', 'bad')}", "the kubeconfig cannot be read"),
    ):
        done = kubedag("dags", flag)
        assert (done.returncode, message in done.stderr) == (2, True)


def test_the_shell_is_offered_names(server):
    listing = {"items": [{"metadata": {"name": name}} for name in ("etl", "other")], "metadata": {}}
    server.replies.append((200, json.dumps(listing)))
    asking = {"_KUBEDAG_COMPLETE": "complete_bash", "COMP_WORDS": "kubedag trigger -n mine e", "COMP_CWORD": "4"}
    done = kubedag(env=os.environ | asking)
    assert (done.stdout.split(), server.paths) == (["etl"], ["/apis/kubedag.io/v1alpha1/namespaces/mine/dags"])


def test_help_imports_nothing_heavy():
    probe = "import sys, kubedag_cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True).stdout.split()
    assert {"aiohttp", "asyncio", "kubernetes", "pydantic", "yaml"}.isdisjoint(loaded)


def test_a_busy_cluster_is_asked_again(server):
    server.replies.append((429, "Too many requests"))
    assert kubedag("dags", "--json").stdout == "[]\n"


def test_without_a_cluster_settings_point_to_the_local_ones(monkeypatch, tmp_path):
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "missing"))
    done = kubedag("connections", "set", "shop", "postgres://db")
    assert (done.returncode, "add --local" in done.stderr) == (2, True)
