"""From a DAG's arguments through the compiler to its ticks, beside those that record_airflow.py got from Airflow."""

import json
from datetime import datetime, timedelta
from pathlib import Path

import pendulum
import pytest
from dateutil.relativedelta import relativedelta

from kubedag import DAG
from kubedag.compiler import compile_dag
from kubedag.definitions import timetables
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.schedule import timetable_of

CASES = json.loads(Path(__file__).with_name("airflow_ticks.json").read_text())["cases"]
NAMES = {"DAG": DAG, "datetime": datetime, "timedelta": timedelta, "relativedelta": relativedelta, "pendulum": pendulum}


def text(*moments):
    return " ".join(f"{each:%Y-%m-%dT%H:%M:%S}" for each in moments)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["dag"])
def test_ticks_and_manual_intervals(case):
    dag = eval(f"DAG('d', {case['dag']})", vars(timetables) | NAMES)
    timetable = timetable_of(DagSpec.model_validate(compile_dag(dag).spec))
    now = datetime.fromisoformat(case["seen"])
    assert text(*timetable.interval_for(now)) == case["manual"]
    last, ticks = None, []
    while len(ticks) < 5 and (tick := timetable.next(last, now)):
        if tick.due > now:
            now = tick.due + timedelta(seconds=2)
        else:
            last = tick
            ticks.append(text(tick.due, tick.start, tick.end))
    assert ticks == case["ticks"]
