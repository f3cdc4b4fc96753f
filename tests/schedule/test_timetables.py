"""Ticks under an injected clock: clock changes, outages, edits, and taking over from another scheduler."""

import random
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from zoneinfo import ZoneInfo

import pytest

from kubedag_controller.resources.problems import Invalid
from kubedag_controller.resources.schedule import Scheduling
from kubedag_controller.schedule import asset_names, assets_ready, check, describe, in_zone, timetable_of

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
CHANGES = [
    ("Europe/Paris", "2026-03-29"),
    ("Europe/Paris", "2026-10-25"),
    ("America/New_York", "2026-03-08"),
    ("America/New_York", "2026-11-01"),
    ("America/Santiago", "2026-04-05"),
    ("America/Santiago", "2026-09-06"),
    ("Australia/Lord_Howe", "2026-04-05"),
    ("Australia/Lord_Howe", "2026-10-04"),
    ("Antarctica/Troll", "2026-03-29"),
    ("Antarctica/Troll", "2026-10-25"),
]


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def spec(schedule=None, **fields):
    return Scheduling.model_validate({"schedule": schedule, **fields})


def table(schedule=None, **fields):
    return timetable_of(spec(schedule, **fields))


def follow(timetable, now, until, last=None, late=timedelta(seconds=0.3)):
    """The ticks that a scheduler runs if it is up from `now`, and always wakes a little late."""
    ticks = []
    while (tick := timetable.next(last, now)) and tick.due <= until:
        if tick.due > now:
            now = tick.due + late
        else:
            ticks.append(last := tick)
    return ticks


@pytest.mark.parametrize(("zone", "day"), CHANGES)
def test_a_fixed_time_fires_once_a_day_across_a_clock_change(zone, day):
    for hour in (23, 0, 1, 2, 3):
        for minute in (0, 15, 30, 45):
            first = datetime.fromisoformat(day) - 2 * DAY
            timetable = table(f"{minute} {hour} * * *", timezone=zone, startDate=first, catchup=True)
            end = (first + 4 * DAY).replace(tzinfo=ZoneInfo(zone)) - MINUTE
            walls = [tick.due.astimezone(ZoneInfo(zone)) for tick in follow(timetable, at(day) - 4 * DAY, end)]
            assert len(walls) == 4
            for number, wall in enumerate(walls):
                named = (first + number * DAY).replace(hour=hour, minute=minute)
                shown = named.replace(tzinfo=wall.tzinfo).astimezone(UTC).astimezone(wall.tzinfo)
                exists = shown.replace(tzinfo=None) == named
                assert timedelta() <= wall.replace(tzinfo=None) - named <= (timedelta() if exists else 2 * HOUR)


@pytest.mark.parametrize(("zone", "day"), CHANGES)
def test_a_schedule_for_every_hour_keeps_its_pace(zone, day):
    ticks = follow(table("*/30 * * * *", timezone=zone), at(day) - DAY, at(day) + DAY)
    assert {after.due - before.due for before, after in pairwise(ticks)} == {30 * MINUTE}


@pytest.mark.parametrize(("zone", "day"), CHANGES)
@pytest.mark.parametrize("cron", ["15,30 0-3 * * *", "0 * * * *", "20 */2 * * *", "30 2 * * *; 0 3 * * *"])
def test_ticks_are_the_same_from_wherever_they_are_looked_for(zone, day, cron):
    timetable = table(cron, timezone=zone, dataIntervals=True, startDate="2020-01-01")
    ticks = list(timetable.between(at(day) - 3 * DAY, at(day) + 2 * DAY))
    assert all(before.start < before.end == after.start for before, after in pairwise(ticks))
    chance = random.Random(f"{zone}{day}{cron}")
    for _ in range(25):
        now = at(day) + chance.randrange(-48, 40) * 15 * MINUTE + chance.choice([0, 0, -1e-6, 0.5]) * MINUTE / 60
        assert timetable.next(None, now) == [tick for tick in ticks if tick.due <= now][-1]
        assert next(timetable.upcoming(now)) == next(tick for tick in ticks if tick.due > now)


@pytest.mark.parametrize("schedule", ["* * * * *", "1m"])
@pytest.mark.parametrize("intervals", [False, True])
@pytest.mark.timeout(10)
def test_after_a_long_outage_only_the_latest_tick_runs(schedule, intervals):
    timetable = table(schedule, dataIntervals=intervals)
    last = timetable.next(None, at("2026-01-01"))
    ticks = follow(timetable, at("2126-01-01T00:00:30"), at("2126-01-01T00:01"), last)
    assert [tick.due for tick in ticks] == [at("2126-01-01"), at("2126-01-01T00:01")]


@pytest.mark.parametrize("schedule", ["0 */5 * * *", "7h", "1mo"])
@pytest.mark.parametrize("intervals", [False, True])
def test_with_catchup_outages_change_nothing(schedule, intervals):
    timetable = table(schedule, dataIntervals=intervals, timezone="Europe/Paris", startDate="2026-01-31", catchup=True)
    chance, now, ticks = random.Random(1), at("2026-01-01"), []
    while now < at("2026-05-01"):
        now += chance.randrange(500) * HOUR
        ticks += follow(timetable, now, now, ticks[-1] if ticks else None)
    assert len(ticks) > 1
    assert ticks == follow(timetable, at("2026-01-01"), now) == list(timetable.between(ticks[0].start, ticks[-1].start))


def test_a_period_does_not_drift():
    ticks = follow(table("10m"), at("2026-01-01T00:03:07.5"), at("2026-01-02"), late=timedelta(seconds=41))
    assert [tick.due for tick in ticks] == [at("2026-01-01T00:03:07") + number * 10 * MINUTE for number in range(144)]


@pytest.mark.parametrize("seed", range(20))
def test_no_edit_repeats_a_logical_date_or_stalls_the_schedule(seed):
    chance, now, ticks = random.Random(seed), at("2026-03-20"), []
    for _ in range(12):
        timetable = table(
            chance.choice(["@daily", "30 2 * * *", "0 */6 * * *", "5h", "1d", "0 9 * * *; 0 17 * * *"]),
            timezone=chance.choice(["UTC", "Europe/Paris", "Australia/Lord_Howe", "-03:30"]),
            startDate="2026-03-15",
            catchup=chance.random() < 0.5,
            **chance.choice([{}, {"dataIntervals": True}, {"dataWindow": "30h"}]),
        )
        until = now + chance.randrange(80, 120) * HOUR
        new = follow(timetable, now, until, ticks[-1] if ticks else None)
        assert new
        ticks, now = ticks + new, until + chance.choice([0, 0, 50]) * HOUR
    assert all(before.start < after.start and before.due < after.due for before, after in pairwise(ticks))


@pytest.mark.parametrize("schedule", ["@daily", "1d"])
@pytest.mark.parametrize(("fields", "latest"), [({}, 6), ({"dataIntervals": True}, 5), ({"dataWindow": "2d"}, 4)])
def test_taking_over_repeats_none_and_misses_none(schedule, fields, latest):
    timetable, now = table(schedule, resumeAfter="2026-01-02", startDate="2025-01-01", **fields), at("2026-01-06T12:00")
    ticks = follow(timetable, now, now)
    assert [tick.start.day for tick in ticks] == list(range(3, latest + 1))
    # An outage in the middle loses none of those, and after them catchup is off as usual.
    later = follow(timetable, now + 10 * DAY, now + 10 * DAY, ticks[0])
    assert [tick.start.day for tick in later] == [*range(4, latest + 1), latest + 10]


def test_a_first_tick_survives_an_outage_if_it_is_known_since_when_it_was_awaited():
    timetable, now = table("@daily"), at("2026-01-03T12:00")
    assert timetable.next(None, now).due == at("2026-01-04")
    assert timetable.next(None, now, since=at("2026-01-01T12:00")).due == at("2026-01-03")


def test_once():
    now = at("2026-01-05")
    tick = table("@once").next(None, now)
    assert (tick.due, tick.start) == (now, now)
    assert table("@once").next(tick, now + DAY) is None
    assert table("@once", resumeAfter="2026-01-01").next(None, now) is None
    with pytest.raises(Invalid, match="@once has no dates"):
        table("@once").between(now, now)


def test_continuous_runs_cover_all_time_until_the_end():
    timetable, ticks = table("@continuous", startDate="2026-01-01", endDate="2026-01-04"), [None]
    for day in ("02", "02", "03", "05"):
        ticks.append(timetable.next(ticks[-1], at(f"2026-01-{day}")))
    assert [(tick.start.day, tick.due.day) for tick in ticks[1:4]] == [(1, 2), (2, 2), (2, 3)]
    assert ticks[1].start < ticks[2].start < ticks[3].start
    assert ticks[4] is None


def test_backfill_takes_a_closed_range_of_logical_dates():
    for fields in ({}, {"dataIntervals": True}, {"dataWindow": "3d"}):
        ticks = table("@daily", **fields).between(at("2026-01-02"), at("2026-01-04"))
        assert [tick.start.day for tick in ticks] == [2, 3, 4]


def test_neighbours():
    assert table("0 0 * * 1-5").around(at("2026-01-05")) == (at("2026-01-02"), at("2026-01-06"))
    assert table("6h", dataIntervals=True).around(at("2026-01-05T07")) == (at("2026-01-05T01"), at("2026-01-05T13"))
    assert table(dates=["2026-01-05"]).around(at("2026-01-05")) == (None, None)


def test_dates_that_mean_always():
    timetable = table("@yearly", timezone="Asia/Tokyo", startDate="0001-01-01", endDate="9999-12-31T23:59:59")
    assert [tick.due for tick in islice(timetable.upcoming(at("2026-06-01")), 1)] == [at("2026-12-31T15:00")]


def test_a_date_without_an_offset_is_in_the_zone():
    paris = spec(timezone="Europe/Paris")
    assert in_zone(datetime(2026, 7, 1), paris) == at("2026-06-30T22:00")
    assert in_zone(at("2026-07-01"), paris) == at("2026-07-01")


def test_assets():
    either = spec(assets={"any": [["a", "b"], {"all": ["c"]}]})
    assert asset_names(either) == {"a", "b", "c"}
    assert [assets_ready(either, set(names)) for names in ("", "a", "ab", "c")] == [False, False, True, True]
    assert not assets_ready(spec(), {"a"})


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (spec(), ""),
        (spec("30m", timezone="Europe/Paris"), "every 30m"),
        (spec("0 6 * * *", timezone="Europe/Paris"), "0 6 * * * (Europe/Paris)"),
        (spec("@daily", assets={"any": [["a", "b"], "c"]}), "@daily or on (a & b) | c"),
        (spec(dates=["2026-01-01", "2026-02-01"]), "2 dates"),
    ],
)
def test_descriptions(given, words):
    assert describe(given) == words


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (spec("0 25 * * *"), "'25' is not a valid hour"),
        (spec("*/0 * * * *"), "'*/0' is not a valid minute"),
        (spec("0 0 * *"), "five fields"),
        (spec(""), "five fields"),
        (spec("daily"), "did you mean '@daily'"),
        (spec("@dayly"), "did you mean '@daily'"),
        (spec("@daily; @once"), "cannot be combined"),
        (spec("0 0 30 2 *"), "never fires"),
        (spec("R 0 * * *"), "random"),
        (spec("0s"), "at least one second"),
        (spec("9" * 400 + "d"), "longer than 100 years"),
        (spec(timezone="Europe/Pariss"), "did you mean 'Europe/Paris'"),
        (spec(timezone="new york"), "did you mean 'America/New_York'"),
        (spec(timezone="Europe"), "no time zone 'Europe'"),
        (spec(timezone="../x"), "no time zone '../x'"),
        (spec("@daily", startDate="2026-02-01", endDate="2026-01-01"), "is before startDate"),
        (spec("@daily", catchup=True), "catchup needs a startDate"),
        (spec("@daily", dates=["2026-01-01"]), "not both"),
        (spec("@daily", dataWindow="a week"), "'a week' is not a period"),
        (spec(assets={"all": []}), "at least one name"),
        (spec(assets=["a", {"either": ["b"]}]), "'either'"),
    ],
)
def test_what_is_wrong_is_named(given, cause):
    with pytest.raises(Invalid) as caught:
        check(given)
    assert cause in str(caught.value)
