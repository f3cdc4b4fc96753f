"""Imports Python DAG files, each in its own process, and gives what was found as plain data."""

import contextlib
import importlib
import inspect
import os
import signal
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Final

from kubedag.airflow_compat import install
from kubedag.compiler.sources import written_needs
from kubedag_cli.errors import BadInput
from kubedag_cli.settings.asking import Gap
from kubedag_cli.source.isolation import Died, in_forks
from kubedag_cli.source.options import Depth
from kubedag_cli.source.parse_file import parse_file
from kubedag_cli.source.parsed import Job, Parsed
from kubedag_cli.source.problems import Problem
from kubedag_cli.source.time_limit import TIMEOUT, TOO_SLOW
from kubedag_cli.source.written_requirements import may_require

_SHARED_BY: Final = 2
"""A library is imported ahead once this many files have done so and come to no harm."""


def parse_all(jobs: Sequence[Job], depth: Depth, gaps: Sequence[Gap] = ()) -> list[Parsed]:
    try:
        seconds = float(os.environ.get(TIMEOUT, 30))
    except ValueError:
        raise BadInput(f"{TIMEOUT} must be a number of seconds") from None
    results: dict[Job, Parsed] = {}
    for home in dict.fromkeys(job.layout.home for job in jobs):
        # Those with requirements go first, before any library that they may replace is loaded.
        together = sorted((job for job in jobs if job.layout.home == home), key=lambda job: not may_require(job.file))
        if len(together) > _SHARED_BY:
            (found,) = in_forks([partial(_parse_many, together, depth, seconds, gaps)])
        else:
            found = in_forks(partial(parse_file, job, depth, seconds, gaps) for job in together)
        results.update(
            zip(together, map(_or_death, [found] * len(together) if isinstance(found, Died) else found), strict=True)
        )
    return [results[job] for job in jobs]


def _parse_many(jobs: list[Job], depth: Depth, seconds: float, gaps: Sequence[Gap]) -> list[Parsed]:
    """Does ahead of each fork what the files have in common: importing libraries, and reading their modules."""
    os.environ.update(jobs[0].layout.environment())
    install()
    if depth == "migration":
        importlib.import_module("kubedag_cli.source.obstacles")
    # The first function whose source is read would compile the tokenizer's large pattern, in every fork.
    inspect.getblock(["def f(): pass\n"])
    uses: Counter[str] = Counter()
    shared: list[str] = []

    def prepared(job: Job) -> Callable[[], Parsed]:
        while shared and not may_require(job.file):
            with contextlib.suppress(Exception):
                importlib.import_module(shared.pop(0))
        with contextlib.suppress(Exception):  # The fork meets the same error, and reports it.
            if depth != "graph":
                written_needs(job.file, job.layout)
        return partial(parse_file, job, depth, seconds, gaps)

    results = []
    for result in map(_or_death, in_forks(map(prepared, jobs))):
        uses.update(libraries := result.pop("libraries", []))
        shared += (name for name in libraries if uses[name] == _SHARED_BY)
        results.append(result)
    return results


def _or_death(result: Parsed | Died) -> Parsed:
    return _of_death(result) if isinstance(result, Died) else result


def _signal_name(number: int) -> str:
    """Most real-time signals have no name."""
    return next((each.name for each in signal.Signals if each == number), f"signal {number}")


def _of_death(death: Died) -> Parsed:
    how = f"was killed by {_signal_name(-death.code)}" if death.code < 0 else f"exited with code {death.code}"
    message = (
        f"Loading took too long. {TOO_SLOW}"
        if death.code == -signal.SIGALRM
        else f"The process that was loading the file {how}"
    )
    return {"dags": [], "problems": [vars(Problem(message))]}
