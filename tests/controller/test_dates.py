from datetime import UTC, datetime

import pytest

from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.resources.problems import parse
from kubedag_controller.runs.dates import header_dates
from tests.controller.simulation import Simulation, new_run


def day(number):
    return f"2026-01-{number:02}T00:00:00+00:00"


@pytest.mark.parametrize(
    ("schedule", "end", "due"),
    [
        ({"schedule": "0 0 * * 1-5", "dataIntervals": True}, 5, day(6)),
        ({"schedule": "0 0 * * 1-5", "endDate": "2026-01-02"}, 2, day(5)),
        ({"schedule": "3d", "dataIntervals": True, "resumeAfter": "2026-06-01"}, 5, day(8)),
        ({"schedule": "@once"}, 2, None),
    ],
)
def test_when_the_run_after_a_friday_is_due(schedule, end, due):
    request = parse(RunSpec, {"dag": "d", "logicalDate": day(2), "dataInterval": {"start": day(2), "end": day(end)}})
    assert header_dates(new_run({"id": "a"}, **schedule).spec, request, datetime.now(UTC)).get("next_due") == due


def test_a_task_is_left_out_of_runs_beyond_its_own_dates():
    tasks = {"id": "new", "startDate": "2026-01-03"}, {"id": "old", "endDate": "2026-01-01"}
    run = Simulation(*tasks, {"id": "now", "startDate": "2026-01-02", "endDate": "2026-01-02"})
    assert run.states() == {"new": "skipped", "old": "skipped", "now": "queued"}
