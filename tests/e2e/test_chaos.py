"""Mixed runs under seeded kills of the controller, task Pods, the API server and the store.

`make chaos` sets CHAOS_RUNS, and gets a release of its own with the bundled store. Without that, this is the short
version: one run of each shape and one round of kills, on the shared release. A seed fixes the runs, the order of the
kills and how much work precedes each, but not the cluster's timing.
"""

import contextlib
import json
import os
import random
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from kubedag.xcom import decode
from tests.chaos import verdict
from tests.chaos.kills import TASK_PODS, Kills
from tests.e2e import dags
from tests.e2e.kubectl import ROOT, CommandFailed, eventually
from tests.e2e.release import Release
from tests.support import kubedag

IS_FULL = "CHAOS_RUNS" in os.environ
RUNS = int(os.environ.get("CHAOS_RUNS", len(verdict.SHAPES)))
SEED = int(os.environ.get("CHAOS_SEED", 1))

ROUND = ("controller", "pods", "pods", "apiserver", "store")
RUNS_PER_ROUND = 12
INSTANCES_AHEAD = 40
POOL_SLOTS = 2
# After repeated kills of the API server, Kubernetes itself can stand still for two minutes before it watches again.
STALL_SECONDS = 240
PROGRAM = ["python", "-c", (ROOT / "tests/chaos/ledger.py").read_text()]


@pytest.fixture
def target(request, images):
    if not IS_FULL:
        yield request.getfixturevalue("release")
        return
    release = Release("kubedag-chaos", images)
    release.reset()
    release.install({"store": {"bucket": f"kubedag-{uuid.uuid4().hex[:8]}"}})
    yield release
    release.helm("uninstall", release.name)
    # Far quicker than deleting its thousands of Events one by one.
    release.system("delete", "namespace", release.dags.namespace)


@pytest.fixture
def ledger_address(target):
    name = "ledger"
    target.system("delete", "pod", name, "--ignore-not-found", "--now")
    target.system.start_pod(name, target.runner_image, *PROGRAM, "serve")
    yield target.system.wait(f"pod/{name}", "Ready")["status"]["podIP"]
    target.system("delete", "pod", name, "--now", "--wait=false")


def deploy(kubectl, ledger_address):
    container = {"name": "task", "command": [*PROGRAM, "witness"], "env": [{"name": "LEDGER", "value": ledger_address}]}
    manifests = list(yaml.safe_load_all(kubedag("compile", ROOT / "tests/chaos/workload.py").stdout))
    for manifest in manifests:
        manifest["spec"]["defaults"]["podTemplate"] = {"spec": {"containers": [container]}}
    kubectl.apply({"apiVersion": "v1", "kind": "List", "items": manifests})
    dags.set_pool(kubectl, "chaos", POOL_SLOTS)


class Trial:
    """Starts the runs as earlier ones get on, so that kills also meet their admission."""

    def __init__(self, release, runs):
        self.release = release
        self.runs = runs
        self.entries = []
        self._waiting = list(runs)
        self._started = 0
        self._began = time.monotonic()

    def say(self, words):
        print(f"{time.monotonic() - self._began:4.0f} s  {words}", flush=True)

    def reach(self, count):
        """Whether this many instances come to have begun."""
        done, deadline = -1, 0
        while True:
            self.read()
            if (now := len(verdict.executed(self.entries))) > done:
                done, deadline = now, time.monotonic() + STALL_SECONDS
            while self._waiting and self._started < done + INSTANCES_AHEAD:
                run = self._waiting.pop(0)
                self._started += len(run.instances)
                dags.create(self.release.dags, dags.run_resource(run.name, run.dag, conf={"n": run.n}))
            if done >= count:
                return True
            if time.monotonic() > deadline:
                self.describe()
                return False
            time.sleep(0.5)

    def describe(self):
        """Enough to tell a stall of kubedag from one of Kubernetes, since the release goes when the test ends."""
        unfinished = {name: status for name, status in self.statuses().items() if "endedAt" not in status}
        self.say(f"stalled, with these runs open: {unfinished}\n{self.release.describe()}")

    def read(self):
        def fetch():
            # The log comes through the kubelet, which may be restarting.
            with contextlib.suppress(CommandFailed):
                return [self.release.system("logs", "ledger")]

        self.entries = [json.loads(line) for line in eventually(fetch)[0].splitlines()]

    def statuses(self):
        found = {run["metadata"]["name"]: run.get("status", {}) for run in self.release.dags.list("dagruns")}
        return {run.name: found.get(run.name, {}) for run in self.runs}

    def leftovers(self):
        kubectl, names = self.release.dags, {run.dag for run in self.runs} | {"child"}
        pods = kubectl.list("pods", f"{TASK_PODS},kubedag.io/dag in ({','.join(names)})")
        return [*verdict.leftovers(pods, kubectl.get("pool/chaos"))]

    def authors(self, run):
        succeeded = json.loads(dags.ask(self.release, run, "instances", state="success"))
        return {(run, each["title"]): decode(each["xcom"]["attempt"], None) for each in succeeded}

    def complaints(self):
        try:
            eventually(lambda: all("endedAt" in status for status in self.statuses().values()), STALL_SECONDS)
            self.say("all runs have ended")
            eventually(lambda: not self.leftovers(), STALL_SECONDS)
            self.say("nothing is left over")
        except AssertionError:
            self.describe()
        statuses = self.statuses()
        ended = [name for name, status in statuses.items() if "endedAt" in status]
        with ThreadPoolExecutor(4) as threads:
            values = dict(threads.map(lambda name: (name, dags.values(self.release, name).get("result")), ended))
            authors = {key: attempt for found in threads.map(self.authors, ended) for key, attempt in found.items()}
        self.read()
        return [
            *verdict.wrong_authors(self.entries, authors),
            *verdict.wrong_values(self.runs, statuses, values),
            *verdict.wrong_instances(self.runs, self.entries),
            *verdict.repeats(self.entries),
            *verdict.crowding(self.entries, authors, POOL_SLOTS),
            *self.leftovers(),
        ]


@pytest.mark.disruptive
@pytest.mark.timeout(600 + 20 * RUNS)
def test_runs_end_rightly_whatever_is_killed(cluster, target, ledger_address):
    rng = random.Random(SEED)
    trial = Trial(target, verdict.plan(RUNS, rng))
    total = sum(len(run.instances) for run in trial.runs)
    victims = list(ROUND * max(1, RUNS // RUNS_PER_ROUND))
    rng.shuffle(victims)
    moments = sorted(rng.sample(range(1, total * 4 // 5), len(victims)))
    kills = Kills(cluster, target, "app.kubernetes.io/component=store" if IS_FULL else "app=minio", rng)
    deploy(target.dags, ledger_address)
    print(f"\nseed {SEED}")

    done = Counter()
    for victim, moment in zip(victims, moments, strict=True):
        if has_stalled := not trial.reach(moment):
            break
        how = None
        # By the time that a Pod could be killed, the last run may have ended.
        with contextlib.suppress(AssertionError) if victim == "pods" else contextlib.nullcontext():
            how = eventually(getattr(kills, victim), 15 if victim == "pods" else 60)
        done[victim] += bool(how)
        trial.say(f"{moment}/{total} begun: {victim} {how or 'spared'}")
    else:
        trial.reach(total)

    complaints = trial.complaints()
    events = Counter(entry.get("outcome", entry["event"]) for entry in trial.entries)
    print(*(f"{entry['what']}\n" for entry in trial.entries if entry["event"] == "slow"), sep="", end="")
    trial.say(f"{RUNS} runs of {total} instances; kills: {dict(done)}; ledger: {dict(events)}")
    assert not complaints, "\n".join(complaints)
    assert not has_stalled, "the runs stood still, so some kills were left out"
    assert all(done[victim] for victim in ROUND), "a kind of victim was never hit"
    assert events["success"] > total // 2, "the witness has missed the acknowledgements"

    # The ledger does notice a repeat.
    dags.act(target.dags, clear={"run": (run := trial.runs[-1].name), "task": "result"})
    assert eventually(lambda: trial.read() or [*verdict.repeats(trial.entries)])[0].startswith(f"result of {run} ran")
    dags.ended(target.dags, run)
