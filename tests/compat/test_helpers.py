"""The helpers under `airflow.utils` behave as DAG files and providers expect."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from kubedag.airflow_compat import helpers, timezone

PARIS = ZoneInfo("Europe/Paris")


def test_dates():
    noon = timezone.datetime(2026, 7, 1, 12)
    assert noon == timezone.parse("2026-07-01 12:00") == timezone.convert_to_utc(datetime(2026, 7, 1, 12))
    assert timezone.make_naive(noon, PARIS) == datetime(2026, 7, 1, 14)
    assert timezone.make_aware(datetime(2026, 7, 1, 14), PARIS) == noon
    assert timezone.make_aware(datetime(2026, 10, 25, 2, 30), PARIS).utcoffset() == timedelta(hours=1)
    start = timezone.days_ago(2)
    assert (start.hour, (datetime.now(UTC) - start).days) == (0, 2)


def test_dicts():
    assert helpers.merge_dicts({"a": {"b": 1}, "c": 1}, {"a": {"d": 2}, "c": 2}) == {"a": {"b": 1, "d": 2}, "c": 2}
    value = {"a": None, "b": 0, "c": [None, 1], "d": {"e": None}}
    assert helpers.prune_dict(value) == {"b": 0, "c": [1], "d": {}}
    assert helpers.prune_dict(value, "truthy") == {"c": [1]}


def test_a_poke_only_sensor_refuses_to_reschedule():
    from kubedag import BaseSensorOperator

    @helpers.poke_mode_only
    class Counting(BaseSensorOperator):
        pass

    assert Counting(task_id="a").mode == "poke"
    with pytest.raises(ValueError, match="only with mode='poke'"):
        Counting(task_id="b", mode="reschedule")
