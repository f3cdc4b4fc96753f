from datetime import UTC, datetime, timedelta

import pytest

from kubedag import DAG, DeadlineAlert, DeadlineReference, EmptyOperator, LatestOnlyOperator, SyncCallback, task
from kubedag.operators import latest_only
from tests.sdk.support import Recorder, attempt


def day(number):
    return f"2026-01-{number:02}T00:00:00+00:00"


# The 2nd is a Friday.
FRIDAY = {"run_type": "scheduled", "interval": [day(2), day(5)], "ticks": [day(1), day(5)]}


def rendered(template, run, channel=None):
    with DAG("d") as dag:
        task(lambda text: text, task_id="t")(template)
    channel = channel or Recorder()
    attempt(dag, "t", channel, run=run)
    return channel.pushed["return_value"]


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        (FRIDAY, "2026-01-05 2026-01-05 2026-01-01 20260105"),
        (FRIDAY | {"run_type": "manual"}, "2026-01-05 2026-01-02 2026-01-02 20260102"),
        ({"run_type": "asset_triggered"}, "2026-01-02 2026-01-02 None None"),
    ],
)
def test_dates(run, expected):
    template = "{{ data_interval_end | ds }} {{ dag_run.run_after | ds }} {{ prev_execution_date | ds }} "
    channel = Recorder()
    assert rendered(template + "{{ next_ds_nodash }}", run, channel) == expected
    assert channel.asked == []


def test_earlier_runs_are_asked_for_once():
    channel = Recorder()
    past = {"run_type": "scheduled", "logical_date": day(1), "interval": [day(1), day(2)], "started": 0}
    channel.earlier = {True: past | {"run_id": "good", "state": "success", "ended": 86400}}
    template = "{{ prev_data_interval_end_success | ds }} {{ prev_end_date_success | ds }} "
    template += "{{ ti.get_previous_dagrun('success').run_id }} {{ ti.get_previous_dagrun() }}"
    assert rendered(template, FRIDAY, channel) == "2026-01-02 1970-01-02 good None"
    assert channel.asked == [("previous", True), ("previous", False)]


@pytest.mark.parametrize(
    ("run", "now", "skip"),
    [
        (FRIDAY | {"next_due": day(6)}, 5, None),
        (FRIDAY | {"next_due": day(6)}, 6, ["after"]),
        (FRIDAY | {"next_due": day(6), "run_type": "manual"}, 20, None),
        (FRIDAY, 20, None),
    ],
)
def test_latest_only(run, now, skip, monkeypatch):
    monkeypatch.setattr(latest_only, "time", lambda: datetime(2026, 1, now, 12, tzinfo=UTC).timestamp())
    with DAG("d") as dag:
        LatestOnlyOperator(task_id="t") >> EmptyOperator(task_id="after")
    result = attempt(dag, "t", run=run)
    assert (result["outcome"], result.get("skip")) == ("success", skip)


STATES = [
    {"task": "a", "index": [], "state": "success", "tries": 1},
    {"task": "b", "index": [], "state": "running", "tries": 1},
]


def test_the_sla_callback_gets_airflows_five_arguments():
    calls = []
    with DAG("d", sla_miss_callback=lambda *args: calls.append(args)) as dag:
        EmptyOperator(task_id="a") >> EmptyOperator(task_id="b")
    assert attempt(dag, "", Recorder(STATES), callback="sla", subject="b")["outcome"] == "success"
    ((given, late, blocking, slas, instances),) = calls
    assert (given, late, blocking) == (dag, f"b on {day(2)}", f"b on {day(2)}")
    assert [each.task_id for each in slas + instances] == ["b", "b"]


@pytest.mark.parametrize("states", [STATES, []])
def test_a_deadline_calls_its_own_callback(states):
    def report(name, context):
        raise RuntimeError(f"{name}: {context['dag_run'].state}")

    alerts = [
        DeadlineAlert(DeadlineReference.DAGRUN_QUEUED_AT, timedelta(1), SyncCallback(report, {"name": name}))
        for name in ("first", "second")
    ]
    with DAG("d", deadline=alerts) as dag:
        EmptyOperator(task_id="a")
    assert "second: running" in attempt(dag, "", Recorder(states), callback="deadline", subject="1")["error"]
