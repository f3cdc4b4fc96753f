"""Building DAG resources for tests, and looking at what becomes of their runs."""

import json
import subprocess
import textwrap
import uuid
from contextlib import contextmanager
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

from kubedag.xcom import decode
from tests.e2e.kubectl import eventually

API = {"apiVersion": "kubedag.io/v1alpha1"}


def python(name, source, **more):
    return {"id": name, "python": textwrap.dedent(source), **more}


def dag_resource(name, *tasks, **spec):
    return API | {"kind": "DAG", "metadata": {"name": name}, "spec": {"tasks": list(tasks), **spec}}


def run_resource(name, dag, **spec):
    return API | {"kind": "DAGRun", "metadata": {"name": name}, "spec": {"dag": dag, **spec}}


def unique(word):
    return f"{word}-{uuid.uuid4().hex[:6]}"


def start(kubectl, *tasks, conf=None, **spec):
    """Applies a new DAG and a run of it, and gives the name of both."""
    name = unique("test")
    kubectl.apply(dag_resource(name, *tasks, **spec))
    kubectl.apply(run_resource(name, name, conf=conf or {}))
    return name


def status(kubectl, run):
    return kubectl.get(f"dagrun/{run}").get("status", {})


def ended(kubectl, run, timeout=120):
    return eventually(lambda: (now := status(kubectl, run)).get("phase") in ("Succeeded", "Failed") and now, timeout)


def condition(resource, kind):
    return next((each for each in resource.get("status", {}).get("conditions", ()) if each["type"] == kind), None)


def pods(kubectl, run):
    return kubectl.list("pods", f"kubedag.io/run={run}")


def container_of(pod):
    return pod["status"]["containerStatuses"][0]["containerID"].removeprefix("containerd://")


def pod_that_logged(kubectl, run, words, *, other_than=None):
    """Waits until a Pod of the run has printed these words, and gives its name."""

    def find():
        running = [pod["metadata"]["name"] for pod in pods(kubectl, run) if pod["status"]["phase"] == "Running"]
        return next((name for name in running if name != other_than and words in log(name)), None)

    def log(name):
        command = ["kubectl", "-n", kubectl.namespace, "logs", name]
        return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False).stdout

    return eventually(find)


@contextmanager
def recording_pods(kubectl):
    """Gives a dict that, after the block, holds every Pod that existed during it, by name."""
    seen = {}
    version = json.loads(kubectl("get", "--raw", f"/api/v1/namespaces/{kubectl.namespace}/pods"))["metadata"]
    yield seen
    url = f"/api/v1/namespaces/{kubectl.namespace}/pods?watch=true&timeoutSeconds=1"
    # A busy API server may not replay everything within the second.
    while lines := kubectl("get", "--raw", f"{url}&resourceVersion={version['resourceVersion']}").splitlines():
        for event in map(json.loads, lines):
            version = event["object"]["metadata"]
            if event["type"] == "ADDED":
                seen[version["name"]] = event["object"]


def objects(s3, release, run):
    """The run's objects in the bucket, as sizes by key."""
    uid = release.dags.get(f"dagrun/{run}")["metadata"]["uid"]
    listing = s3.list_objects_v2(Bucket=release.bucket, Prefix=f"namespaces/{release.dags.namespace}/runs/{uid}/")
    return {item["Key"]: item["Size"] for item in listing.get("Contents", ())}


def ask(release, run, call, **query):
    """Calls the user API as the docs say, with a reader's token."""
    kubectl = release.dags
    token = kubectl("create", "token", "kubedag-reader", "--audience=kubedag.io/user").strip()
    uid = kubectl.get(f"dagrun/{run}")["metadata"]["uid"]
    with release.system.forward(f"service/{release.name}", 8080) as url:
        address = f"{url}/api/v1/namespaces/{kubectl.namespace}/runs/{uid}/{call}?{urlencode(query)}"
        with build_opener(ProxyHandler({})).open(Request(address, headers={"X-Kubedag-Token": token})) as reply:
            return reply.read()


def values(release, run):
    """The return values that are small enough to stand in the journal, by task, in index order."""
    found = {}
    for instance in json.loads(ask(release, run, "instances")):
        if "text" in (stored := instance["xcom"].get("return_value", {})):
            found.setdefault(instance["task"], []).append(decode(stored, None))
    return found


# It runs until the test lets it go, and returns which Pod it ran in.
HELD = """
    import os, socket, time
    def held(**_):
        print("holding")
        while not os.path.exists("/tmp/go"):
            time.sleep(0.1)
        return socket.gethostname()
"""


def let_go(kubectl, pod):
    kubectl("exec", pod, "--", "touch", "/tmp/go")


def empty(name, **more):
    return {"id": name, "empty": True, **more}


def deploy(kubectl, *tasks, **spec):
    """Applies a new DAG, and gives its name."""
    kubectl.apply(dag_resource(name := unique("test"), *tasks, **spec))
    return name


def create(kubectl, manifest):
    kubectl("create", "--filename", "-", stdin=json.dumps(manifest))
    return manifest["metadata"]["name"]


def trigger(kubectl, dag, **spec):
    return create(kubectl, run_resource(unique(dag), dag, **spec))


def act(kubectl, **spec):
    """Creates a DAGAction, and gives its final status."""
    name = create(kubectl, API | {"kind": "DAGAction", "metadata": {"name": unique("action")}, "spec": spec})
    return eventually(lambda: "endedAt" in (now := kubectl.get(f"dagaction/{name}").get("status", {})) and now)


def runs_of(kubectl, dag):
    """Those that kubedag created, by name."""
    return {run["metadata"]["name"]: run for run in kubectl.list("dagruns", f"kubedag.io/dag={dag}")}


def waits(kubectl, run, words):
    eventually(lambda: words in status(kubectl, run).get("message", ""))


def instances(release, run):
    """State and tries, by title."""
    return {each["title"]: (each["state"], each["tries"]) for each in json.loads(ask(release, run, "instances"))}


def events(kubectl, name, reason):
    selector = f"--field-selector=involvedObject.name={name},reason={reason}"
    return [each["message"] for each in json.loads(kubectl("get", "events", selector, "--output=json"))["items"]]


def set_pool(kubectl, name, slots):
    kubectl.apply(API | {"kind": "Pool", "metadata": {"name": name}, "spec": {"slots": slots}})
