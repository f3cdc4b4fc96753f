"""`kubedag next`."""

import json

import pytest

from kubedag_cli.errors import BadInput
from kubedag_cli.verbs.next import preview

PYTHON = """
    import pendulum
    from airflow import DAG
    start = pendulum.datetime(2026, 1, 1, tz="Europe/Paris")
    nightly = DAG("nightly", schedule_interval="30 2 * * *", start_date=start)
    manual = DAG("manual")
    """
YAML = """
    apiVersion: kubedag.io/v1alpha1
    kind: DAG
    metadata: {name: short}
    spec:
      schedule: 12h
      startDate: 2026-05-01
      endDate: 2026-05-02T00:00:00Z
      tasks: [{id: a, empty: true}]
    """


def test_times_are_in_utc_and_after_the_one_given(write, capsys):
    preview(write(PYTHON), "nightly", "2026-03-28T01:30:00Z", 2, as_json=True)
    assert json.loads(capsys.readouterr().out) == ["2026-03-29T01:30:00+00:00", "2026-03-30T00:30:00+00:00"]


def test_the_table_has_local_times_and_intervals(write, capsys):
    preview(write(PYTHON), "nightly", "2026-03-29", 1, as_json=False)
    row = " ".join(capsys.readouterr().out.splitlines()[1].split())
    assert row == "Sun 2026-03-29 01:30:00 Sun 2026-03-29 03:30:00 +0200 2026-03-28 01:30:00 2026-03-29 01:30:00"


def test_yaml_in_a_folder_between_its_dates(write, capsys):
    write("import airflow\n1 / 0", "broken.py")
    preview(write(YAML, "dag.yaml").parent, "short", "2026-01-01", 9, as_json=True)
    times = [each[5:13] for each in json.loads(capsys.readouterr().out)]
    assert times == ["05-01T00", "05-01T12", "05-02T00"]


def test_no_schedule(write, capsys):
    for as_json in (True, False):
        preview(write(PYTHON), "manual", None, 3, as_json=as_json)
    assert capsys.readouterr().out == "[]\nmanual has no timed schedule: it runs when it is triggered\n"


@pytest.mark.parametrize(
    ("schedule", "start", "count", "cause"),
    [("12h", "soon", 1, "--from 'soon'"), ("12h", None, 0, "--count"), ("61 * * * *", None, 1, "valid minute")],
)
def test_bad_input(write, schedule, start, count, cause):
    with pytest.raises(BadInput, match=cause):
        preview(write(YAML.replace("12h", schedule), "dag.yaml"), None, start, count, as_json=True)
