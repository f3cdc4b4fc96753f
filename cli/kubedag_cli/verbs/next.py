"""`kubedag next`: when a DAG's runs will be due, from its file alone."""

import json
import sys
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from kubedag_cli.errors import BadInput
from kubedag_cli.source import files
from kubedag_cli.source.dag_file import choose_among
from kubedag_cli.terminal import note, print_table
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.schedule import Tick, describe, in_zone, timetable_of, zone_of


def preview(path: Path, dag_id: str | None, start: str | None, count: int, *, as_json: bool) -> None:
    if count < 1:
        raise BadInput(f"--count must be at least 1, not {count}")
    _, dag = choose_among(files.read_all(path), path, dag_id)
    for warning in dag.warnings:
        note(f"warning: {warning}")
    moment = datetime.now(UTC).replace(microsecond=0) if start is None else in_zone(_parsed(start), dag.spec)
    timetable = timetable_of(dag.spec)
    ticks = list(islice(timetable.upcoming(moment), min(count, sys.maxsize))) if timetable else []
    if as_json:
        print(json.dumps([tick.due.isoformat() for tick in ticks]))
    elif timetable and ticks:
        _print_table(dag.spec, ticks)
        if timetable.floats:
            print("Without catchup a period is counted from the DAG's first run, so its real times may be shifted.")
    elif timetable and timetable.one_at_a_time:
        print(f"{dag.dag_id} runs whenever its last run has ended")
    elif timetable and timetable.is_once:
        print(f"{dag.dag_id} runs once, as soon as it is applied")
    elif timetable:
        print(f"{dag.dag_id} has no run that is due after {moment.isoformat()}")
    else:
        print(f"{dag.dag_id} has no timed schedule: it runs {describe(dag.spec) or 'when it is triggered'}")


def _parsed(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise BadInput(f"--from {text!r} is not a date: write 2026-01-02 or 2026-01-02T06:00:00+01:00") from None


def _print_table(spec: DagSpec, ticks: list[Tick]) -> None:
    zone = zone_of(spec)
    columns = {"DUE (UTC)": [f"{tick.due:%a %Y-%m-%d %H:%M:%S}" for tick in ticks]}
    if zone is not UTC:
        columns[f"IN {spec.timezone}"] = [f"{tick.due.astimezone(zone):%a %Y-%m-%d %H:%M:%S %z}" for tick in ticks]
    columns["LOGICAL DATE (UTC)"] = [f"{tick.start:%Y-%m-%d %H:%M:%S}" for tick in ticks]
    if any(tick.start != tick.end for tick in ticks):
        columns["DATA UNTIL (UTC)"] = [f"{tick.end:%Y-%m-%d %H:%M:%S}" for tick in ticks]
    print_table([list(columns), *zip(*columns.values(), strict=True)])
