"""What follows from a run's dates and its DAG's: the data interval, tasks that are left out, and when it is late."""

from datetime import datetime
from typing import TYPE_CHECKING, Any, Final

from kubedag_controller.engine.lateness import Alarm
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.runs.summary import duration, timestamp
from kubedag_controller.schedule import Tick, in_zone, timetable_of

if TYPE_CHECKING:
    from kubedag_controller.runs.run import Header

_NO_BOUNDS: Final = {"start_date": None, "end_date": None, "resume_after": None, "catchup": False}


def header_dates(spec: DagSpec, request: RunSpec, created: datetime) -> dict[str, Any]:
    date = request.logical_date or created
    dates: dict[str, Any] = {"created": created.isoformat(), "logical_date": date.isoformat()}
    interval = (given.start, given.end) if (given := request.data_interval) else None
    if timetable := timetable_of(spec):
        start, end = interval = interval or timetable.interval_for(date)
        dates["ticks"] = [each and each.isoformat() for each in timetable.around(date)]
        unbounded = timetable_of(spec.model_copy(update=_NO_BOUNDS)) if dates["ticks"][1] else None
        if unbounded and (tick := unbounded.next(Tick(end, start, end), end)):
            dates["next_due"] = tick.due.isoformat()
    if interval:
        dates["interval"] = [each.isoformat() for each in interval]
    return dates


def left_out(spec: DagSpec, header: "Header") -> set[str]:
    date = datetime.fromisoformat(header.logical_date)
    early = {task.id for task in spec.tasks if task.start_date and date < in_zone(task.start_date, spec)}
    late = {task.id for task in spec.tasks if task.end_date and date > in_zone(task.end_date, spec)}
    return set() if header.run_type == "backfill" else early | late


def alarms(spec: DagSpec, header: "Header") -> list[Alarm]:
    due = _seconds(header.interval[1] if header.run_type == "scheduled" and header.interval else header.created)
    found = [
        Alarm(due + task.sla, "sla", task.id, f"{task.id} has missed its SLA of {duration(task.sla)}")
        for task in spec.tasks
        if task.sla is not None
    ]
    for position, deadline in enumerate(spec.deadlines):
        start = _seconds(header.created if deadline.since == "created" else header.logical_date)
        at = (in_zone(deadline.at, spec).timestamp() if deadline.at else start) + deadline.after
        found.append(Alarm(at, "deadline", str(position), f"the run has missed its deadline of {timestamp(at)}"))
    return found


def _seconds(date: str) -> float:
    return datetime.fromisoformat(date).timestamp()
