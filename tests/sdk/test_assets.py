import pytest

from kubedag import DAG, Asset, AssetAlias, AssetAll, Dataset, Metadata, asset, task
from kubedag.yaml_dag import build_dag
from tests.sdk.support import Recorder, attempt

A, B, C = Asset("a"), Asset("b"), Asset("c")


@pytest.mark.parametrize(
    ("asset", "expected"),
    [
        (Asset("orders", "S3://Bucket/orders/"), "s3://Bucket/orders"),
        (Dataset("s3://bucket"), "s3://bucket/"),
        (Asset("s3://me:secret@b/k?z=1&a=2#part"), "s3://b/k?a=2&z=1"),
        (Asset("/data/a/"), "/data/a/"),
        (Asset("x-own://A/b/"), "x-own://A/b/"),
        (Asset.ref(uri="file:///data/a/"), "file:///data/a"),
        (Asset.ref(name="orders"), "orders"),
        (AssetAlias("daily"), "daily"),
        (A & B & C & A, {"all": ["a", "b", "c"]}),
        (A | (B & C) | B, {"any": ["a", {"all": ["b", "c"]}, "b"]}),
        (AssetAll(A), "a"),
    ],
)
def test_expression(asset, expected):
    assert asset.expression() == expected


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Asset(" "), "not blank"),
        (lambda: Asset("airflow://x"), "reserved"),
        (lambda: Asset.ref(name="a", uri="b"), "either name or uri"),
        (lambda: A & "b", "'b' is none"),
    ],
)
def test_bad_assets_are_refused(build, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build()


ORDERS = Asset("orders", "s3://shop/orders")
DAY = "2026-01-01T00:00:00+00:00"
SOURCE = {"dag_id": "up", "run_id": "u1", "logical_date": DAY, "interval": [DAY, DAY], "task": "write", "index": [2]}
EVENT = {"asset": ORDERS.uri, "also": ["orders", "daily"], "extra": {"rows": 3}, "at": 1e9, "source": SOURCE}


def dag_of(function, schedule=None, **options):
    with DAG("d", schedule=schedule) as dag:
        task(function, task_id="t", **options)()
    return dag


def test_a_task_describes_its_updates(capsys):
    def write(outlet_events):
        outlet_events["orders"].extra = {"rows": 3}
        yield Metadata(ORDERS, {"bytes": 9})
        yield Metadata(A, {"n": 1}, alias=AssetAlias("daily"))
        outlet_events[AssetAlias("daily")].add(ORDERS, {"rows": 3, "bytes": 9})
        outlet_events[C].extra["lost"] = True

    assert attempt(dag_of(write, outlets=[ORDERS, AssetAlias("daily")]), "t")["updates"] == [
        {"asset": "s3://shop/orders", "also": ["orders", "daily"], "extra": {"rows": 3, "bytes": 9}},
        {"asset": "a", "also": ["daily"], "extra": {"n": 1}},
    ]
    assert "'c' is not among the task's outlets" in capsys.readouterr().err


def test_a_password_in_a_uri_is_in_no_event():
    result = attempt(dag_of(lambda: None, outlets=[Asset("ftp://me:secret@host/a")]), "t")
    assert result["updates"] == [{"asset": "ftp://host/a", "also": [], "extra": {}}]


@pytest.mark.parametrize(
    ("extra", "message"), [({"x": {1}}, "is not JSON"), ({"x": "y" * 5000}, "the most is 4096"), ([1], "be a dict")]
)
def test_a_bad_extra_fails_the_task(extra, message):
    def write(outlet_events):
        outlet_events[A].extra = extra

    result = attempt(dag_of(write, outlets=[A]), "t")
    assert result["outcome"] == "failed"
    assert message in result["error"]


def test_a_yaml_task_has_outlets():
    source = "def f(outlet_events):\n    outlet_events['s3://shop'].extra = {'n': 1}"
    dag = build_dag("d", {"tasks": [{"id": "t", "python": source, "outlets": ["s3://shop"]}]})
    assert attempt(dag, "t")["updates"] == [{"asset": "s3://shop", "also": [], "extra": {"n": 1}}]


def test_inlet_events_are_fetched_once_and_only_when_read():
    def read(inlet_events):
        return [inlet_events[ORDERS][-1].extra, inlet_events[0][0].asset.name, len(inlet_events[0].after(DAY))]

    channel = Recorder()
    channel.asset_events[ORDERS.uri] = [EVENT]
    attempt(dag_of(read, inlets=[ORDERS, A]), "t", channel)
    assert channel.pushed["return_value"] == [{"rows": 3}, "orders", 0]
    assert channel.asked == [("events", ORDERS.uri)]


def test_the_events_that_started_the_run():
    def read(triggering_asset_events, triggering_dataset_events, dag_run):
        assert list(triggering_asset_events) == [ORDERS, A]
        assert list(triggering_dataset_events) == [ORDERS.uri, "a"]
        assert B not in triggering_asset_events
        (event,) = triggering_asset_events[AssetAlias("daily")]
        outside = dag_run.consumed_asset_events[1]
        return [event.source_dag_run.data_interval_end.isoformat(), event.source_map_index, outside.source_dag_run]

    channel = Recorder()
    attempt(dag_of(read, ORDERS | A), "t", channel, run={"events": [EVENT, {"asset": "a", "at": 2e9}]})
    assert channel.pushed["return_value"] == [DAY, 2, None]


def test_the_asset_decorator_makes_an_asset_and_its_dag():
    @asset(schedule=ORDERS, uri="s3://shop/totals")
    def totals(self, orders, stock, context):
        return [self.uri, orders.uri, stock.uri, context["run_id"]]

    channel = Recorder()
    channel.asset_events["stock"] = [{**EVENT, "asset": "s3://shop/stock"}]
    result = attempt(totals.dag, "totals", channel)
    assert totals.dag.dag_id == "totals"
    assert channel.pushed["return_value"] == ["s3://shop/totals", ORDERS.uri, "s3://shop/stock", "r"]
    assert result["updates"] == [{"asset": "s3://shop/totals", "also": ["totals"], "extra": {}}]
