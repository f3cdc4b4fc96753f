"""Loads a project's files in the tasks' image, as the one task of a private run. That takes no right to make Pods."""

import asyncio
import json
import os
from pathlib import Path
from typing import Any, Final

from kubedag.compiler.sources import Needs, written_needs
from kubedag.xcom import decode
from kubedag_cli.cluster import trial
from kubedag_cli.errors import Trouble
from kubedag_cli.runs.report import task_reports
from kubedag_cli.source import shipping
from kubedag_cli.source.dag_file import FoundDag
from kubedag_cli.source.in_image import request_for
from kubedag_cli.source.layouts import Project
from kubedag_cli.source.options import Depth, Source
from kubedag_cli.source.parsed import Job, Parsed
from kubedag_cli.source.python_files import found_dag
from kubedag_cli.source.time_limit import TIMEOUT
from kubedag_cli.target import Target
from kubedag_cli.terminal import note
from kubedag_controller.resources.dagrun import RunSpec

_NAME: Final = "kubedag-parse"
_DRIVER: Final = f"""
from kubedag import DAG, task
from kubedag_cli.source.in_image import parse

with DAG("{_NAME}"):
    task(parse)(__file__)
"""


def parse_in_image(
    jobs: list[Job], projects: list[Project], depth: Depth, source: Source, in_image: dict[Project, Path]
) -> list[Parsed]:
    """`in_image` has the projects' roots if the image holds them. Otherwise their files are sent."""
    assert source.parse_on is not None
    files = set() if in_image else _files(jobs, projects)
    here = Path(os.path.commonpath([*(job.layout.root for job in jobs), *(file.parent for file in files)]))
    there = Path(os.path.commonpath(in_image.values())) if in_image else None
    sources = {"parse.py": _DRIVER, "request.json": request_for(jobs, depth, here, there)}
    code: dict[str, Any] = {"file": "parse.py", "sources": sources}
    bundle = None
    if files:
        names = shipping.names_of(files, here)
        code["bundle"], bundle = shipping.bundle_of(tuple((f"project/{name}", file) for name, file in names.items()))
    spec = {"tasks": [{"id": "parse"}], "code": code, "defaults": {"image": source.image} if source.image else {}}
    dag = found_dag(_NAME, spec, code)
    dag.bundle = bundle
    note(f"Loading {len(jobs)} file{'s' * (len(jobs) > 1)} in {source.image or 'the default image'}")
    results: list[Parsed] = json.loads(asyncio.run(_outcome(dag, source.parse_on)))
    return results


def _files(jobs: list[Job], projects: list[Project]) -> set[Path]:
    """Generously, since only loading will tell what each needs."""
    needs = {project: Needs(open_ended=True) for project in projects}
    for job, project in zip(jobs, projects, strict=True):
        needs[project].likely |= {job.file, *written_needs(job.file, job.layout).likely}
    return {file for project, each in needs.items() for file in shipping.select(project, each, ()).files}


async def _outcome(dag: FoundDag, target: Target) -> str:
    env = {TIMEOUT: os.environ[TIMEOUT]} if TIMEOUT in os.environ else {}
    async with trial.running(dag, RunSpec(dag=_NAME), env, reuse_pods=False, target=target) as run:
        said = ""
        async for status in run.statuses():
            if status.message and status.message != said and status.phase not in ("Succeeded", "Failed"):
                note(said := status.message)
        if status.phase != "Succeeded":
            raise Trouble(
                f"the files could not be loaded in the image: {status.message}. See kubedag logs {run.name} parse"
            )
        (report,) = await task_reports(run.reader(), decode)
        await run.delete()
        return str(report["xcom"]["return_value"])
