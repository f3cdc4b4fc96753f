"""A task that keeps catch-up and backfill runs out of what comes after it."""

from datetime import datetime, tzinfo
from time import time
from zoneinfo import ZoneInfo

from kubedag.definitions.context import Context
from kubedag.definitions.timetables import CronDataIntervalTimetable, DeltaDataIntervalTimetable
from kubedag.execution.dag_run import DagRun
from kubedag.operators.branch import BaseBranchOperator, Choice


class LatestOnlyOperator(BaseBranchOperator):
    """Skips its direct downstream tasks if the schedule's next run is already due. A manual run skips nothing."""

    def choose_branch(self, context: Context) -> Choice:
        run: DagRun = context["dag_run"]
        due = None if run.external_trigger else _next_due(run)
        if due is not None and due.timestamp() < time():
            self.log.info("This is not the latest run: the next was due at %s", due.isoformat())
            return []
        return sorted(self.downstream_task_ids)


def _next_due(run: DagRun) -> datetime | None:
    """The end of the next tick's data interval, which need not be as long as this one's."""
    if (tick := run.ticks[1]) is None:
        return None
    start = datetime.fromisoformat(tick)
    timetable = getattr(run.dag.timetable, "timetable", run.dag.timetable)
    if run.data_interval_end > run.logical_date and isinstance(timetable, CronDataIntervalTimetable):
        from croniter import croniter

        cron = {"@quarterly": "0 0 1 */3 *"}.get(timetable.cron, timetable.cron)
        return croniter(cron, start.astimezone(_zone(timetable.timezone))).get_next(datetime)
    if run.data_interval_end > run.logical_date and isinstance(timetable, DeltaDataIntervalTimetable):
        return start.astimezone(run.dag.timezone) + timetable.delta
    return start + (datetime.fromisoformat(run.data_interval_end.isoformat()) - run.moment)


def _zone(zone: str | tzinfo) -> tzinfo:
    return ZoneInfo(zone) if isinstance(zone, str) else zone
