"""A namespace's board, from a controller's DAGs and catalog."""

import json
from types import SimpleNamespace

import pytest

from kubedag_controller.board.calls import answer
from kubedag_controller.catalog.catalog import Catalog
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.dags import Deployed
from kubedag_controller.cluster.shelf import ClusterShelf
from kubedag_controller.store.tables import Tables

FAILURE = {"task": "a", "index": [2], "message": "ValueError: no"}


class Namespace:
    def __init__(self):
        self.deployed, self.catalog = {}, Catalog(Tables(), None, "ours")

    def deploy(self, name, *tasks, namespace="ours", metadata=(), **spec):
        tasks = [{"empty": True, **task} for task in tasks or [{"id": "a"}]]
        metadata = {"name": name, "uid": name, "generation": 1, **dict(metadata)}
        self.deployed[namespace, name] = Deployed.read({"metadata": metadata, "spec": {"tasks": tasks, **spec}}, None)
        assert not self.deployed[namespace, name].problem

    def run(self, dag, state, outcome=None, **more):
        number = len(self.catalog.history.runs)
        record = {"name": (name := f"{dag}-{number}"), "run_id": name, "dag": dag, "state": state, "created": number}
        record |= {"logical_date": "2026-01-01T00:00:00+00:00"} | ({} if state == "running" else {"ended": number})
        self.catalog.history.put(name, record | more, outcome)
        return name

    async def ask(self, call, **query):
        shelf = ClusterShelf(self, SimpleNamespace(open={"ours": self.catalog}), "ours")
        text = json.dumps(await answer(shelf, call, query))
        assert len(text) < 1_000_000
        return json.loads(text)


@pytest.fixture
def ours():
    return Namespace()


async def test_the_list_shows_what_is_kept_in_this_namespace(ours):
    ours.deploy("etl", tags=["sales"])
    ours.deploy("mended")
    ours.deploy("secret", namespace="theirs", tags=["theirs"])
    ours.deploy("draft-x1", metadata={"generateName": "draft-", "labels": {labels.DAG: "draft"}}, dagId="draft")
    failed, running = ours.run("etl", "failed", failure=FAILURE), ours.run("etl", "running")
    ours.run("etl", "success", gone=True)
    ours.run("mended", "failed")
    trial = ours.run("draft-x1", "success", trial_of="draft")
    ours.run("mended-x2", "success", trial_of="mended")

    listed = await ours.ask("dags")
    assert (listed["counts"], listed["tags"]) == ({"all": 3, "failed": 1, "running": 1, "paused": 0}, ["sales"])
    draft, etl, mended = listed["dags"]
    assert (draft["name"], draft["deployed"], draft["runs"][0]["name"]) == ("draft", False, trial)
    assert [run["name"] for run in etl["runs"]] == [running, failed]
    assert (etl["failed"]["failure"], mended["failed"]) == (FAILURE, None)
    for query in ({"show": "failed"}, {"tag": "sales"}, {"search": "SAL et"}):
        assert (await ours.ask("dags", **query))["dags"] == [etl]
    assert await ours.ask("dag", dag="secret") is None


async def test_the_grid_has_every_task_of_every_version(ours):
    chain = [{"id": f"t{n}", "group": "inner", "after": [f"t{n + 1}"] * (n < 249)} for n in range(250)]
    ours.deploy("wide", *chain, groups=[{"id": "inner", "group": "outer"}, {"id": "outer"}])
    ours.run("wide", "success", {"dropped": ["success"]})
    ours.run("wide", "failed", {task["id"]: ["success"] for task in chain} | {"t0": ["failed", "success"]})

    async def rows(**query):
        return [tuple(row.values()) for row in (await ours.ask("grid", dag="wide", **query))["rows"]]

    assert [row[:2] for row in (await rows())[:3]] == [("outer", 0), ("inner", 1), ("t249", 2)]
    assert (await rows(offset="200"))[-2:] == [
        ("t0", 2, "task", [["failed", "success"], None]),
        ("dropped", 0, "removed", [None, ["success"]]),
    ]
    assert [row[0] for row in await rows(closed='["inner"]')] == ["outer", "inner", "dropped"]
    assert [row[0] for row in await rows(failed="true", closed='["inner"]')] == ["t0"]
    assert await rows(search="drop", older="1") == [("dropped", 0, "removed", [["success"]])]


async def test_an_asset_is_one_under_all_of_its_names(ours):
    ours.deploy("load", {"id": "a", "outlets": ["s3://lake/orders/"]}, assetNames={"orders": "s3://lake/orders"})
    ours.deploy("report", assets={"any": ["orders", "other"]})
    source = {"dag_id": "load", "run_id": (run := ours.run("load", "success")), "task": "a", "index": []}
    ours.catalog.assets.add({"asset": "s3://lake/orders", "at": 1, "source": source})
    ours.catalog.assets.add({"asset": "s3://lake/orders", "at": 2, "extra": {"rows": 3}})

    assert [asset["uri"] for asset in (await ours.ask("assets"))["assets"]] == ["other", "s3://lake/orders"]
    assert await ours.ask("asset", uri="s3://lake/orders") == {
        "uri": "s3://lake/orders",
        "names": ["orders"],
        "producers": {"shown": [{"dag": "load", "id": "load", "task": "a"}], "total": 1},
        "consumers": {"shown": [{"dag": "report", "id": "report"}], "total": 1},
        "events": [
            {"at": 2, "extra": '{"rows": 3}', "source": None},
            {"at": 1, "extra": "", "source": {"id": "load", "task": "a", "index": [], "run": run}},
        ],
    }
