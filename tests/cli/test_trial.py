"""What `run --cluster` asks of Kubernetes, and in which order. The cluster tests show what comes of it."""

import pytest

from kubedag_cli.cluster import trial
from kubedag_cli.errors import BadInput
from kubedag_cli.source.python_files import found_dag
from kubedag_cli.target import Target
from kubedag_cli.verbs.lists import list_runs
from kubedag_controller.cluster.api import Kube
from kubedag_controller.resources.dagrun import RunSpec

ENV = {"DB_PASSWORD": "hunter2-hunter2", "REGION": "west"}


class Recorder:
    namespace = "team"

    def __init__(self):
        self.asked, self.made, self.dates = [], {}, []

    async def call(self, method, url, body=None, **_):
        self.asked.append(f"{method} {url.partition('/team/')[2]}")
        if method == "POST":
            own = {"name": "d-1", "namespace": "team", "uid": body["kind"], "creationTimestamp": "2026-01-02T00:00:00Z"}
            self.made[body["kind"]] = body | {"metadata": own | body["metadata"]}
        return body and self.made[body["kind"]]

    fetch = call

    async def patch(self, url, steps):
        await self.call("PATCH", url)

    async def find(self, url):
        return self.made["DAGRun" if "/dagruns/" in url else "DAGAction"]

    async def items(self, url):
        run = self.made["DAGRun"]
        return [run | {"spec": {"dag": "d", "logicalDate": date}} for date in self.dates]

    async def watch(self, url, name):
        yield {"type": "ADDED", "object": self.made["DAGAction"] | {"status": {"phase": "Succeeded"}}}

    async def close(self):
        pass


@pytest.fixture
async def kube(monkeypatch):
    """After a first run."""
    kube = Recorder()

    async def connect(*_):
        return kube

    monkeypatch.setattr(Kube, "from_kubeconfig", connect)
    async with trial.running(dag(), RunSpec(dag="d"), ENV, reuse_pods=True, target=Target()):
        pass
    return kube


def dag():
    return found_dag("d", {"tasks": [{"id": "a"}]}, {"file": "d.py", "folder": "/"})


async def test_a_trial_has_a_paused_copy_without_its_secrets_and_a_retry_makes_that_anew(kube):
    secret = f"secrets/{kube.made['Secret']['metadata']['name']}"
    creation = ["POST dags", "POST secrets", "POST dagruns", "PATCH dags/d-1", f"PATCH {secret}"]
    assert kube.asked == [*creation, "DELETE dags/d-1"]

    def retrying():
        return trial.retrying(dag(), "d-1", ENV, reuse_pods=True, target=Target())

    with pytest.raises(BadInput, match="has not ended"):
        async with retrying():
            pass
    kube.made["DAGRun"]["status"], kube.asked = {"phase": "Failed"}, []
    async with retrying():
        assert kube.asked == ["DELETE dags/d-1", "POST dags", "POST secrets", "POST dagactions"]
    copy = kube.made["DAG"]
    assert copy["metadata"]["ownerReferences"][0]["uid"] == "DAGRun"
    assert copy["spec"]["paused"] and copy["spec"]["defaults"]["reusePods"]
    assert "west" in str(copy) and "hunter2" not in str(copy)
    assert kube.made["DAGAction"]["spec"] == {"retry": {"run": "d-1", "latest": True}}


async def test_runs_are_listed_whatever_dates_kubernetes_has_taken(kube, capsys):
    kube.dates = ["0000-01-01T00:00:00Z", "2026-01-02t00:00:00z", "0001-01-01T00:00:00+05:00"]
    await list_runs(Target(), None, limit=None, local=False, everywhere=False, as_json=False)
    _, newest, *others = capsys.readouterr().out.splitlines()
    assert "2026-01-02T00:00:00Z" in newest and len(others) == 2
