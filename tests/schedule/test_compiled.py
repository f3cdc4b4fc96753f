"""The scheduling fields that the compiler writes, beyond those that the comparison with Airflow covers."""

from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pendulum
import pytest
from dateutil import tz
from dateutil.relativedelta import relativedelta

from kubedag import DAG, Asset, EmptyOperator
from kubedag.compiler import compile_dag
from kubedag.definitions.timetables import AssetOrTimeSchedule, CronTriggerTimetable
from kubedag.loading import load_file


def fields(**arguments):
    spec = compile_dag(DAG("d", **arguments)).spec
    del spec["tasks"]
    return spec


@pytest.mark.parametrize(
    ("zone", "name"),
    [
        (ZoneInfo("Europe/Paris"), "Europe/Paris"),
        (tz.gettz("Europe/Paris"), "Europe/Paris"),
        (pendulum.FixedTimezone(19800), "+05:30"),
        (timezone(timedelta(hours=-3, minutes=-30)), "-03:30"),
        (tz.UTC, None),
        (None, None),
    ],
)
def test_the_zone_is_that_of_the_start_date(zone, name):
    assert fields(schedule="@daily", start_date=datetime(2026, 1, 1, tzinfo=zone)).get("timezone") == name


def test_assets():
    a, b, c = map(Asset, "abc")
    assert fields(schedule=[a, b], start_date=datetime(2026, 1, 1), catchup=True) == {"assets": {"all": ["a", "b"]}}
    assert fields(schedule=a & b | c) == {"assets": {"any": [{"all": ["a", "b"]}, "c"]}}
    both = AssetOrTimeSchedule(timetable=CronTriggerTimetable("@daily", timezone="UTC"), assets=[a])
    assert fields(schedule=both) == {"schedule": "@daily", "assets": "a"}
    assert fields(schedule=[]) == {}


def test_resume_after():
    assert fields(schedule="@daily", resume_after="2026-01-02")["resumeAfter"] == "2026-01-02T00:00:00+00:00"


def test_the_dates_of_tasks_stand_in_for_the_dags():
    with DAG("d", schedule="@daily") as dag:
        EmptyOperator(task_id="a", start_date=datetime(2026, 1, 1))
        EmptyOperator(task_id="b", start_date=datetime(2026, 2, 1))
    spec = compile_dag(dag).spec
    assert [each.get("startDate", "")[:7] for each in (spec, *spec["tasks"])] == ["2026-01", "", "2026-02"]


class Workdays(CronTriggerTimetable):
    def next_dagrun_info(self, **_):
        return None


@pytest.mark.parametrize(
    ("schedule", "advice"),
    [(Workdays("@daily", timezone="UTC"), "EventsTimetable"), (relativedelta(months=1, day=31), "cron expression")],
)
def test_what_the_spec_cannot_say_is_refused(schedule, advice):
    spec, warnings, (refusal,) = compile_dag(DAG("d", schedule=schedule))
    assert "schedule" not in spec
    assert advice in refusal
    assert advice in warnings[0]


@pytest.mark.parametrize(
    ("arguments", "kept", "reach"),
    [
        ("start_date=datetime.now()", False, None),
        ("default_args={'start_date': YESTERDAY}", False, "1d"),
        ("start_date=days_ago(2)", False, "3d"),
        ("start_date=days_ago(2), catchup=True", True, None),
        ("start_date=datetime.now() + timedelta(1)", True, None),
    ],
)
def test_a_start_date_from_the_clock(write, arguments, kept, reach):
    path = write(f"""
        from datetime import UTC, datetime, timedelta
        from airflow.sdk import DAG
        from airflow.operators.empty import EmptyOperator
        from airflow.utils.dates import days_ago
        YESTERDAY = datetime.now(UTC) - timedelta(1)
        with DAG("d", schedule="@daily", {arguments.replace("now()", "now(UTC)")}):
            EmptyOperator(task_id="t")
        """)
    spec, (warning,), _ = compile_dag(load_file(path)[0])
    assert ("startDate" in spec, spec.get("firstRunWithin")) == (kept, reach)
    assert spec["tasks"] == [{"id": "t", "empty": True}]
    assert "start_date is read from the clock" in warning
