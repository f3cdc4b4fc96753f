"""Rewrites airflow_ticks.json. Run it with the Python of an Airflow installation.

Each case is the arguments of a DAG, and the time at which a scheduler first sees it.
"""

import json
import os
from datetime import datetime, timedelta
from pathlib import Path
from unittest import mock

import airflow
import pendulum
from airflow import sdk
from airflow.serialization.encoders import coerce_to_core_timetable
from airflow.timetables import base, events, interval, trigger
from dateutil.relativedelta import relativedelta

RUNS = 5
NOW = "2026-03-10T10:20:00Z"
JANUARY = "start_date=pendulum.datetime(2026, 1, 31, 6)"


def zoned(cron, zone, day):
    return [
        (f"{name}={cron!r}, start_date=pendulum.parse({day!r}, tz={zone!r}), catchup=True", "2027-01-01T00:00:00Z")
        for name in ("schedule", "schedule_interval")
    ]


CRONS = [
    *("@hourly", "@daily", "@weekly", "@monthly", "@quarterly", "@yearly", "0 9 * * MON-FRI", "0 0 L * *"),
    *("0 6 ? * TUE#2", "0 0 * * L5", "*/20 * * * * 30", "0 0 13 * 5", "0 0 */10 * 1", "0 22-2 * jan,dec *"),
    *("0 0 29 2 *", "0 0 * * 7", "0 0 15W * *"),
]
CASES = [
    *((f"schedule={cron!r}", NOW) for cron in CRONS),
    *(
        (f"{name}={schedule}{rest}", NOW)
        for name in ("schedule", "schedule_interval")
        for schedule in ("'0 4 * * *'", "timedelta(hours=7)", "relativedelta(months=1)", "'@once'")
        for rest in (
            f", {JANUARY}",
            f", {JANUARY}, catchup=True",
            f", {JANUARY}, catchup=True, end_date=datetime(2026, 2, 2, 4)",
            f", {JANUARY}, end_date=datetime(2026, 2, 2, 4)",
            ", start_date=datetime(2026, 6, 1, 5)",
        )
    ),
    ("schedule_interval='0 4 * * *'", NOW),
    ("schedule_interval=timedelta(days=1)", NOW),
    ("schedule=timedelta(minutes=90)", NOW),
    ("schedule='0 10 * * *'", NOW),
    *zoned("30 2 * * *", "Europe/Paris", "2026-03-27"),
    *zoned("30 2 * * *", "Europe/Paris", "2026-10-23"),
    *zoned("30 * * * *", "Europe/Paris", "2026-03-29"),
    *zoned("30 * * * *", "Europe/Paris", "2026-10-25"),
    # Not from midnight: Airflow loses a tick that is both the start date and the last before a skipped one.
    *zoned("0 */2 * * *", "America/New_York", "2026-03-07T22:00"),
    *zoned("30 1 * * *", "America/New_York", "2026-10-30"),
    *zoned("@daily", "America/Santiago", "2026-09-04"),
    *zoned("15 2 * * *", "Australia/Lord_Howe", "2026-10-02"),
    *zoned("45 1 * * *", "Australia/Lord_Howe", "2026-04-03"),
    ("schedule='@daily', start_date=datetime.fromisoformat('2026-01-01T00:00-03:30'), catchup=True", NOW),
    ("schedule=timedelta(days=1), start_date=pendulum.datetime(2026, 3, 27, tz='Europe/Paris'), catchup=True", NOW),
    *(
        (f"schedule={timetable}{rest}", NOW)
        for timetable in (
            "CronTriggerTimetable('0 1 * * 3', timezone='Asia/Tokyo', interval=timedelta(days=2))",
            "CronTriggerTimetable('0 0 1 * *', timezone='UTC', interval=relativedelta(months=1))",
            "CronTriggerTimetable('0 1 * * *', timezone='UTC', run_immediately=True)",
            "CronTriggerTimetable('0 10 * * *', timezone='UTC', run_immediately=timedelta(minutes=10))",
            "MultipleCronTriggerTimetable('10 1 * * *', '0 10 * * *', '10 1 * * 3', timezone='UTC')",
            "CronDataIntervalTimetable('0 0 * * 1-5', 'America/Chicago')",
            "DeltaTriggerTimetable(timedelta(days=2), interval=timedelta(hours=3))",
            "DeltaDataIntervalTimetable(timedelta(minutes=45))",
            "EventsTimetable([pendulum.datetime(2026, month, 5) for month in (9, 1, 2, 4)], restrict_to_events=True)",
        )
        for rest in ("", f", {JANUARY}, catchup=True")
    ),
]


def record(arguments, seen):
    # Airflow 3 has no schedule_interval, and gives Airflow 2's data intervals by these settings.
    for kind in ("CRON", "DELTA"):
        os.environ[f"AIRFLOW__SCHEDULER__CREATE_{kind}_DATA_INTERVALS"] = str("schedule_interval" in arguments)
    names = {name: getattr(sdk, name) for name in sdk.__all__ if name.endswith("Timetable") or name == "DAG"}
    names |= {"datetime": datetime, "timedelta": timedelta, "relativedelta": relativedelta, "pendulum": pendulum}
    names["EventsTimetable"] = events.EventsTimetable  # The scheduler cannot read the SDK's own back.
    dag = eval(f"DAG('d', {arguments.replace('schedule_interval', 'schedule')})", names)
    timetable = coerce_to_core_timetable(dag.timetable)
    limits = base.TimeRestriction(dag.start_date, dag.end_date, dag.catchup)
    now, last, ticks = pendulum.parse(seen), None, []
    with (
        mock.patch.object(trigger, "utcnow", lambda: now),
        mock.patch.object(trigger.time, "time", lambda: now.timestamp()),
        mock.patch.object(interval, "utcnow", lambda: now),
        mock.patch.object(events.timezone, "utcnow", lambda: now),
    ):
        while len(ticks) < RUNS:
            if not (info := timetable.next_dagrun_info(last_automated_data_interval=last, restriction=limits)):
                break
            now, last = max(now, info.run_after), info.data_interval
            ticks.append(text(info.run_after, *last))
    manual = timetable.infer_manual_data_interval(run_after=pendulum.parse(seen))
    return {"dag": arguments, "seen": seen, "ticks": ticks, "manual": text(*manual)}


def text(*moments):
    return " ".join(f"{pendulum.instance(each).in_timezone('UTC'):%Y-%m-%dT%H:%M:%S}" for each in moments)


if __name__ == "__main__":
    rows = ",\n".join(json.dumps(record(*case)) for case in CASES)
    target = Path(__file__).with_name("airflow_ticks.json")
    target.write_text(f'{{"airflow": "{airflow.__version__}", "cases": [\n{rows}\n]}}\n')
