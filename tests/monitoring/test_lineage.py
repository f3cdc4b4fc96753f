"""OpenLineage events: what they say, and that no endpoint can hold a run back."""

import asyncio
import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
import uuid
from collections import defaultdict

import pytest
from aiohttp import web

from kubedag_controller.engine.instance import State
from kubedag_controller.lineage.datasets import of_uri
from kubedag_controller.lineage.endpoint import Endpoint
from kubedag_controller.lineage.events import Events, event_type
from kubedag_controller.lineage.sender import Sender
from kubedag_controller.resources.action import Cancel, Retry
from kubedag_controller.resources.problems import Invalid
from kubedag_controller.runs import changes
from kubedag_controller.runs.run import Run
from kubedag_controller.server.app import serving
from tests.controller.simulation import Simulation, through_json
from tests.support import Report

# The command, waiting for its last events however busy the machine is.
PATIENT = """
from kubedag_cli.main import main
from kubedag_controller.lineage import emitter
emitter.PATIENCE = 60
main()
"""
PIPELINE = """
    from airflow.lineage.entities import File, Table
    from airflow.operators.empty import EmptyOperator
    from airflow.sdk import Asset, AssetAlias, dag, task

    daily = AssetAlias("daily")

    @dag(tags=["sales"], description="Sums orders")
    def shop():
        @task(
            inlets=[Asset("postgres://me:hunter2@db/shop/public/orders"), File("/data/rates.csv")],
            outlets=[Asset(name="totals", uri="s3://lake/totals"), daily, Table(cluster="dw", database="a", name="b")],
        )
        def load(outlet_events):
            outlet_events[daily].add(Asset("gs://lake/2026/01"))

        @task(retries=1, retry_delay=0)
        def flaky(n, ti):
            if ti.try_number == 1:
                raise ValueError("not yet")

        load() >> flaky.expand(n=[1]) >> EmptyOperator(task_id="done", outlets=[Asset("report")])

    shop()
"""


@contextlib.asynccontextmanager
async def endpoint(answer):
    """Gives the URL of a server that passes each request's body and headers to `answer`, for a status."""

    async def handle(request):
        return web.Response(status=await answer(await request.read(), request.headers))

    async with serving([web.post("/base/api/v1/lineage", handle)], host="127.0.0.1", port=0) as port:
        yield f"http://127.0.0.1:{port}/base/"


def sender_to(url, **limits):
    return Sender(Endpoint.read({"OPENLINEAGE_URL": url}), **limits)


def stories(events):
    """The types of each OpenLineage run's events, as (job, types), in the order that they began."""
    by_id = defaultdict(list)
    for event in sorted(events, key=lambda event: event["eventTime"]):
        by_id[event["job"]["name"], event["run"]["runId"]].append(event["eventType"])
    return [(job, " ".join(types)) for (job, _), types in by_id.items()]


def datasets(event, side):
    return {f"{each['namespace']} {each['name']}" for each in event[side]}


async def test_a_local_run_reports_each_try_with_its_datasets(write):
    events = []

    async def keep(body, headers):
        assert headers["Authorization"] == "Bearer key" and b"hunter2" not in body
        events.append(json.loads(body))
        return 201

    async with endpoint(keep) as url:
        env = os.environ | {"OPENLINEAGE_URL": url, "OPENLINEAGE_API_KEY": "key\n"}
        command = [sys.executable, "-c", PATIENT, "run", write(PIPELINE), "--json", "--logical-date=2026-01-02"]
        done = await asyncio.to_thread(subprocess.run, command, env=env, capture_output=True, text=True)
    assert Report(done).whole["state"] == "success"
    assert stories(events) == [
        ("shop", "START COMPLETE"),
        ("shop.load", "START COMPLETE"),
        ("shop.flaky", "START FAIL"),
        ("shop.flaky", "START COMPLETE"),
        ("shop.done", "START COMPLETE"),
    ]
    last = {(event["job"]["name"], event["eventType"]): event for event in events}
    load = last["shop.load", "COMPLETE"]
    assert datasets(load, "inputs") == {"postgres://db:5432 shop.public.orders", "file /data/rates.csv"}
    assert datasets(load, "outputs") == {"s3://lake totals", "gs://lake 2026/01", "dw a.b"}
    assert datasets(last["shop.done", "COMPLETE"], "outputs") == {"local report"}
    facets = last["shop.flaky", "FAIL"]["run"]["facets"]
    assert facets["errorMessage"]["message"] == "ValueError: not yet"
    assert "in flaky" in facets["errorMessage"]["stackTrace"]
    assert facets["parent"]["run"]["runId"] == last["shop", "START"]["run"]["runId"]
    assert facets["parent"]["job"] == {"namespace": "local", "name": "shop"}
    assert facets["nominalTime"]["nominalStartTime"] == "2026-01-02T00:00:00+00:00"
    assert {uuid.UUID(event["run"]["runId"]).version for event in events} == {7}


def test_tries_span_waits_and_leaders_and_a_retried_run_is_another():
    told = []

    def hand_over():
        """Tell the news, and go on as a new leader would."""
        run = simulation.run
        events = Events(run, "ns", lambda name: [{"asset": "s3://lake/latest"}] * (name == "alias"))
        told.extend(events.of(news, kind) for news in run.engine.news if (kind := event_type(news, run)))
        simulation.run = Run.replay(through_json(run.snapshot()), [])
        simulation.engine = simulation.run.engine
        simulation.now += 1

    simulation = Simulation({"id": "evicted", "inlets": ["alias"]}, {"id": "sensor"}, {"id": "slow"}, {"id": "idle"})
    simulation.play("evicted", "interrupted")
    simulation.play("sensor", "waiting", until=100)
    simulation.start(simulation.engine.find("slow", (), 0))
    hand_over()
    simulation.play("evicted")
    changes.apply(simulation.run, "1", Cancel(run="run"), simulation.now)
    hand_over()
    changes.apply(simulation.run, "2", Retry(run="run"), simulation.now)
    hand_over()
    for instance in simulation.instances(State.QUEUED):
        simulation.play(instance.title, "aborted" if instance.title == "slow" else "skipped", error="bad \0 \ud800")
    hand_over()
    assert sorted(stories(told)) == [
        ("dag", "START ABORT"),
        ("dag", "START FAIL"),
        ("dag.evicted", "START COMPLETE"),
        ("dag.idle", "START COMPLETE"),
        ("dag.sensor", "START ABORT"),
        ("dag.sensor", "START COMPLETE"),
        ("dag.slow", "START ABORT"),
        ("dag.slow", "START FAIL"),
    ]
    assert datasets(told[1], "inputs") == {"s3://lake latest"}
    errors = {event["run"]["facets"].get("errorMessage", {}).get("message") for event in told}
    assert errors == {None, "it was cancelled", "bad ? ?", "slow: bad ? ?"}


@pytest.mark.parametrize(
    ("uri", "expected"),
    [
        ("s3a://lake/a%20b/?token=secret", "s3://lake|a b"),
        ("s3://lake/", "s3://lake|/"),
        ("abfss://box@account.dfs.core.windows.net/a", "abfss://box@account.dfs.core.windows.net|a"),
        ("postgresql://me@db:6432/shop/public/orders", "postgres://db:6432|shop.public.orders"),
        ("mysql://[::1]/shop/orders", "mysql://[::1]:3306|shop.orders"),
        ("bigquery://project/sales/orders", "bigquery|project.sales.orders"),
        ("file:/data/a.csv", "file|/data/a.csv"),
        ("hdfs://node:8020/a", "hdfs://node:8020|/a"),
        ("jdbc:postgresql://me:secret@db/shop;password=secret", "postgres://db:5432|shop"),
        ("jdbc:oracle:thin:me/secret@db:1521/shop", "ns|oracle:thin:@db:1521/shop"),
        ("mssql://db/shop;Password=secret", "mssql://db:1433|shop"),
        ("postgres://me:s[e/cret@db/shop", "postgres://db:5432|shop"),
        ("https://host:8443/a@b", "https://host:8443|/a@b"),
        ("urn:orders?token=secret", "ns|urn:orders"),
        ("orders", "ns|orders"),
        ("http://[broken", "ns|http://[broken"),
    ],
)
def test_dataset_names(uri, expected):
    assert "|".join(of_uri(uri, "ns")) == expected


def test_bad_settings_are_named_and_not_repeated():
    for url, key in (("marquez:5000/hunter2", ""), ("http://me:hunter2@host", "key"), ("http://host", "hunter2\nb")):
        with pytest.raises(Invalid, match="OPENLINEAGE_") as caught:
            Endpoint.read({"OPENLINEAGE_URL": url, "OPENLINEAGE_API_KEY": key})
        assert "hunter2" not in str(caught.value)
    assert Endpoint.read({"OPENLINEAGE_URL": "http://host", "OPENLINEAGE_DISABLED": "True"}) is None


async def settled(sender):
    while sender.queued:
        await asyncio.sleep(0.01)
    await sender.close(0)
    return +sender.fates


async def test_an_outage_is_waited_out_in_order_and_a_bad_event_is_dropped():
    seen, statuses = [], {b"first": [503, 429, 200], b"bad": [400], b"poison": [500] * 3, b"last": [200]}

    async def answer(body, _):
        seen.append(body)
        return statuses[body].pop(0)

    async with endpoint(answer) as url:
        sender = sender_to(url)
        for body in statuses:
            sender.offer(lambda body=body: ("run", body))
        assert await settled(sender) == {"sent": 2, "refused": 2}
        stale = sender_to(url, keep=0)
        stale.offer(lambda: ("run", b"late"))
        assert await settled(stale) == {"expired": 1}
    assert seen == [b"first"] * 3 + [b"bad"] + [b"poison"] * 3 + [b"last"]


async def test_a_hanging_endpoint_takes_bounded_room_and_a_wide_map_only_half_of_it():
    made, reached = [], asyncio.Event()

    async def hang(*_):
        reached.set()
        await asyncio.Event().wait()

    def make():
        made.append(1)
        return str(len(made)), b"x" * 100

    async with endpoint(hang) as url:
        sender = sender_to(url, max_bytes=2000)
        for _ in range(100_000):
            sender.offer(make, is_bulk=True)
        assert len(made) == 10
        for _ in range(15):
            sender.offer(make)
        await reached.wait()
        await sender.close(0.01)
    assert len(made) == 20
    assert +sender.fates == {"overflowed": 99_995, "expired": 20}


def test_a_name_lookup_that_hangs_does_not_hold_back_the_exit(monkeypatch):
    asked, over = threading.Event(), threading.Event()

    def hang(*_, **__):
        asked.set()
        over.wait()
        raise socket.gaierror

    async def run():
        sender = sender_to("http://localhost")
        sender.offer(lambda: ("run", b"{}"))
        await asyncio.to_thread(asked.wait)
        await sender.close(0.01)
        return +sender.fates

    monkeypatch.setattr(socket, "getaddrinfo", hang)
    try:
        assert asyncio.run(run()) == {"expired": 1}
    finally:
        over.set()
