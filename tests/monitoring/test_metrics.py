"""What is counted and when, who sees names, and that the alerts and the docs speak of metrics that exist."""

import asyncio
import json
import re
import subprocess
import sys

import aiohttp
import yaml
from aiohttp import web
from prometheus_client.parser import text_string_to_metric_families

from kubedag_controller.background import Background
from kubedag_controller.cluster.config import MetricsConfig
from kubedag_controller.cluster.metrics import Metrics
from kubedag_controller.engine.facts import Ended, Started, to_record
from kubedag_controller.runs.herald import Herald
from kubedag_controller.runs.live import LiveRun
from kubedag_controller.runs.run import Run
from kubedag_controller.server.app import serving
from kubedag_controller.store.folder import FolderStore
from kubedag_controller.store.journal import Journal
from tests.controller.simulation import new_run, through_json
from tests.support import ROOT, samples

ALERTS = (ROOT / "helm/kubedag/files/alerts.yaml").read_text()
DOCS = (ROOT / "docs/monitoring.md").read_text()


class Gate:
    """A term that lets the journal write only while it is open."""

    epoch = 1

    def __init__(self):
        self.open = asyncio.Event()

    async def confirm(self):
        await self.open.wait()


async def scrape(metrics, with_names=True):
    return samples((await metrics.page(with_names=with_names)).decode())


async def test_only_what_is_durable_counts_and_a_new_leader_counts_none_of_it_again(tmp_path):
    earlier = new_run({"id": "a"}, {"id": "b", "after": ["a"]}, {"id": "c"})
    facts = [Started(1, "a", (), 0, "pod"), Ended(2, 1, {"outcome": "success"}), Started(3, "c", (), 0, "pod")]
    run = Run.replay(through_json(earlier.snapshot()), through_json([to_record(fact) for fact in facts]))
    metrics, background, gate = Metrics(MetricsConfig(), max_pods=1), Background(), Gate()
    journal = Journal(FolderStore(tmp_path), "j/", term=gate, background=background, snapshot=run.snapshot, existing=[])
    live = LiveRun(run, journal)
    metrics.survey = lambda survey: survey.add_run(live)
    herald = Herald(background, lambda *_: 1 / 0, metrics.tallies.hear)
    herald.follow(live)
    live.apply(Started(9, "b", (), 0, "pod", 4))
    live.apply(Ended(10, 2, {"outcome": "aborted"}))

    before = await scrape(metrics, with_names=False)
    assert before["instances running"] == 1 and herald.longest_wait > 0
    assert before["attempts_total failed"] == before["start_latency_seconds_count"] == 0

    live.over.set()
    live.on_news()
    gate.open.set()
    await background.drain()
    after = await scrape(metrics)
    assert {name: n for name, n in after.items() if n and name.startswith(("attempts_total", "runs_total"))} == {
        "attempts_total dag ns failed": 1,
        "attempts_total dag ns stopped": 1,
        "runs_total dag ns cancelled": 1,
    }
    assert [after[f"{name}_seconds_sum"] for name in ("queue_wait", "pod_start", "start_latency")] == [2, 5, 7]
    assert herald.longest_wait == 0


async def test_series_are_capped_and_go_with_their_dags_while_totals_stay():
    metrics = Metrics(MetricsConfig(maxDags=2), max_pods=1)

    async def rejected():
        found = (await scrape(metrics)).items()
        return {" ".join(name.split()[1:3]): n for name, n in found if name.endswith(" rejected")}

    for name in ("a", "b", "c", "d", "_trial"):
        metrics.tallies.never_began("ns", name, cancelled=False)
    assert await rejected() == {"a ns": 1, "b ns": 1, "_other ns": 2, "_trial ns": 1}
    metrics.tallies.follow({("ns", "b"), ("ns", "d")}, set())
    assert await rejected() == {"b ns": 1, "d ns": 0, "_other ns": 2, "_trial ns": 1}
    metrics.tallies.follow(set(), set())
    assert await rejected() == {}
    assert (await scrape(metrics, with_names=False))["runs_total rejected"] == 5
    metrics.tallies.follow({(f"ns{n}", "dag") for n in range(1000)}, set())
    assert len(await rejected()) == 2 + 200 + 1


async def test_only_the_token_shows_names(tmp_path):
    token = tmp_path / "token"
    metrics = Metrics(MetricsConfig(tokenFile=str(token)), max_pods=1)
    metrics.tallies.never_began("tenant", "takeover", cancelled=False)
    metrics.survey = lambda survey: survey.add_pool(("tenant", "takeover"), 4, 1, 0)

    async def get(shown=None):
        headers = {} if shown is None else {"Authorization": f"Bearer {shown}"}
        async with aiohttp.request("GET", f"http://127.0.0.1:{port}/", headers=headers) as reply:
            return await reply.text() if reply.ok else reply.status

    async with serving([web.get("/", metrics.handle)], host="127.0.0.1", port=0) as port:
        assert await get("secret") == 401
        token.write_text("")
        assert await get("") == 401
        token.write_text("secret\n")
        assert await get("secre") == await get("sécret") == 401
        assert samples(await get("secret"))["pool_slots tenant takeover"] == 4
        totals = await get()
    assert not re.search("tenant|takeover", totals)
    assert (samples(totals)["pool_slots"], samples(totals)["runs_total rejected"]) == (4, 1)


async def test_the_alerts_and_the_docs_name_what_exists_and_the_docs_name_all():
    page = (await Metrics(MetricsConfig(), max_pods=1).page(with_names=False)).decode()
    families = set(re.findall(r"^# TYPE (kubedag_\w+)", page, re.MULTILINE))
    served = [sample for family in text_string_to_metric_families(page) for sample in family.samples]
    existing = families | {sample.name for sample in served}
    documented = set(re.findall(r"\bkubedag_\w+", DOCS)) - {"kubedag_run", "kubedag_controller"}
    assert families <= documented <= existing
    selectors = re.findall(r"(kubedag_\w+)(?:\{(.*?)\})?", ALERTS)
    assert selectors and {name for name, _ in selectors} <= existing
    for name, matchers in selectors:
        for label, value in re.findall(r'(\w+)="(.*?)"', matchers.removeprefix('job="kubedag"')):
            assert any(sample.name == name and sample.labels.get(label) == value for sample in served)
    alerts = {rule["alert"] for group in yaml.safe_load(ALERTS)["groups"] for rule in group["rules"]}
    assert alerts == set(re.findall(r"`(Kubedag\w+)`", DOCS))


def test_every_line_of_a_json_log_is_json():
    program = """
import logging, warnings
from kubedag_controller.cluster import logs
from tests.controller.simulation import Simulation

logs.configure("info", as_json=True)
simulation = Simulation({"id": "fine"}, {"id": "load"})
simulation.play("fine")
simulation.play("load", "failed", error='no "way"\\nat all')
logs.log_attempts(simulation.run, simulation.engine.news)
about = {"settings": object(), "k8s_skip": False, "k8s_ref": {"name": "etl"}}
logging.getLogger("kopf.objects").error("two\\nlines", extra=about)
logging.getLogger("botocore").info("a signed URL")
warnings.warn("old")
raise KeyError("fatal")
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    attempt, of_kopf, warning, crash = map(json.loads, done.stderr.splitlines())
    fields = {"level": "INFO", "namespace": "ns", "dag": "dag", "run": "run", "task": "load", "try": 1}
    assert fields.items() <= attempt.items() and attempt["message"].endswith('failed: no "way"')
    assert of_kopf.keys() == {"time", "level", "logger", "message", "object"}
    assert "old" in warning["message"]
    assert crash["level"] == "CRITICAL" and crash["exception"].startswith("Traceback")
