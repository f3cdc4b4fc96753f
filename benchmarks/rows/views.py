"""Each view of the UI: of a very wide run, a large graph and a long log."""

import asyncio
import json
import subprocess
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import NamedTuple

from benchmarks import browser, table
from benchmarks.cluster import NAMESPACE, RUNS, compiled
from benchmarks.commands import DAGS, KUBEDAG, Failed
from benchmarks.release import Component, fresh_controller
from benchmarks.sitting import Sitting
from benchmarks.table import Lines
from benchmarks.widening import last_snapshot, widened
from kubedag_controller.cluster.dagrun import has_ended
from kubedag_controller.local import session
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.resources.resolve import resolve
from kubedag_controller.runs.run import Run, journal_folder
from kubedag_controller.runs.summary import summarize

_SIGHTS = DAGS / "sights.py"
# It runs in the controller's Pod, which can reach the bucket.
_REPLACE_SNAPSHOT = """
import asyncio, os, sys, yaml
from kubedag_controller.cluster.config import Config
from kubedag_controller.store.s3 import S3Store

async def main():
    config = Config.model_validate(yaml.safe_load(open(os.environ["KUBEDAG_CONFIG"]))).store
    store = S3Store(bucket=config.bucket, prefix=config.prefix, endpoint=config.endpoint, region=config.region)
    await store.put((await store.keys(sys.argv[1]))[-1], sys.stdin.buffer.read())

asyncio.run(main())
"""


class _Subject(NamedTuple):
    title: str
    dag: str
    run: str


def _views(wide: _Subject, mesh: _Subject, log: _Subject, width: int) -> list[tuple[str, str, str, str]]:
    """Each has a name, what it shows, its route, and an element that exists once its content does."""
    views = [("DAG list", "All three", "", "[aria-label=DAGs] [data-row]")]
    for title, dag, run in (wide, mesh):
        views += [
            ("Grid", title, f"dags/{dag}", "table.grid td a"),
            ("Run", title, f"runs/{run}", "[aria-label=Tasks] [data-row]"),
            ("Graph", title, f"runs/{run}/graph", ".graph .box"),
            ("Timeline", title, f"runs/{run}/timeline", ".timeline .bar"),
            ("Source", title, f"runs/{run}/source", ".listing code"),
        ]
    task = f"runs/{wide.run}/tasks/increment"
    return [
        *views,
        ("Graph of the DAG", mesh.title, f"dags/{mesh.dag}/graph", ".graph .box"),
        ("Timeline of the map", wide.title, f"runs/{wide.run}/timeline?task=increment", ".timeline .bar"),
        ("Failed instances", wide.title, f"{task}?state=failed", "[aria-label=Instances] [data-row]"),
        ("Instance and its log", wide.title, f"{task}?index={width // 2}", ".log .line"),
        ("XCom", wide.title, f"{task}?index={width // 2}&tab=xcom", ".value pre"),
        ("Instance and its log", log.title, f"runs/{log.run}/tasks/talk", ".log .line"),
    ]


def _sizes(sitting: Sitting) -> tuple[int, int, list[str]]:
    width, megabytes = max(200, sitting.scaled(100_000)), sitting.scaled(100)
    return width, megabytes, [f"{width:,} instances", "500 tasks", f"{megabytes} MB of log"]


async def _measure(
    sitting: Sitting, namespace: str, subjects: list[_Subject], cool: Callable[[], Awaitable[None]] | None
) -> Lines:
    flags, place = (["--namespace", namespace], "Cluster") if cool else (["--local"], "`--local`")
    for name, title, route, selector in _views(subjects[0], subjects[1], subjects[2], _sizes(sitting)[0]):
        if cool:
            await cool()
        timing = await asyncio.to_thread(browser.timed, flags, f"#/{namespace}/{route}", selector, sitting.rounds)
        yield table.view((name, title, place), *timing)


async def locally(sitting: Sitting) -> Lines:
    (width, megabytes, titles), store = _sizes(sitting), session.local_store()
    narrow = await _run_here("wide")
    wide = widened(narrow, narrow.header, narrow.spec, width)
    await store.put(narrow.journal_keys[-1], await last_snapshot(wide, sitting.folder))
    headers = [
        narrow.header,
        (await _run_here("mesh")).header,
        (await _run_here("talkative", megabytes=megabytes)).header,
    ]
    subjects = [_Subject(title, each.dag, each.name) for title, each in zip(titles, headers, strict=True)]
    del wide
    async for line in _measure(sitting, session.NAMESPACE, subjects, None):
        yield line


async def on_cluster(sitting: Sitting) -> Lines:
    (width, megabytes, titles), cluster = _sizes(sitting), sitting.cluster
    specs = [compiled(_SIGHTS, name, reuse=True) for name in ("wide", "mesh", "talkative")]
    dags = [await cluster.install(spec) for spec in specs]
    runs = [
        await cluster.start(dags[0]),
        await cluster.start(dags[1]),
        await cluster.start(dags[2], megabytes=megabytes),
    ]
    # A run that no view shows. Reading it proves that a new controller answers.
    probe = await cluster.start(dags[2])
    for run in (*runs[1:], probe):
        await cluster.finish(run)
    async with asyncio.timeout(180):
        while not has_ended((await cluster.current(runs[0])).body):
            await asyncio.sleep(0.5)
    await _widen_on_cluster(
        sitting, runs[0].body["metadata"], dags[0], resolve(DagSpec.model_validate(specs[0])), width
    )
    await cluster.settle()

    async def cool() -> None:
        fresh_controller()
        await cluster.log(probe, "talk")

    names = [run.body["metadata"]["name"] for run in runs]
    async for line in _measure(sitting, NAMESPACE, list(map(_Subject, titles, dags, names)), cool):
        yield line


async def _widen_on_cluster(sitting: Sitting, metadata: dict[str, str], dag: str, spec: DagSpec, width: int) -> None:
    narrow, name, uid = await _run_here("wide"), metadata["name"], metadata["uid"]
    wide = widened(
        narrow, replace(narrow.header, namespace=NAMESPACE, name=name, uid=uid, dag=dag, run_id=name), spec, width
    )
    script = ["python", "-c", _REPLACE_SNAPSHOT, journal_folder(NAMESPACE, uid)]
    command = ["kubectl", "-n", "kubedag", "exec", "-i", Component("controller").pod["metadata"]["name"], "--", *script]
    subprocess.run(command, input=await last_snapshot(wide, sitting.folder), check=True)
    patch = [
        {"op": "add", "path": f"/status/{key}", "value": value} for key, value in summarize(wide.engine).dump().items()
    ]
    await sitting.cluster.kube.patch(f"{RUNS}/{name}/status", patch)


async def _run_here(dag: str, **conf: int) -> Run:
    """One instance in a hundred of `wide` fails, and so does its run."""
    command = [str(KUBEDAG), "run", str(_SIGHTS), "--dag", dag, "--reuse-pods", "--json", "--conf", json.dumps(conf)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != (dag == "wide"):
        raise Failed(f"{dag} exited {done.returncode}\n{done.stderr[-2000:]}")
    run = await Run.load(session.local_store(), session.NAMESPACE, json.loads(done.stdout)["run"])
    assert run
    return run
