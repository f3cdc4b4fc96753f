"""The part of a DAG's spec that says when it runs."""

from pydantic import Field

from kubedag_controller.resources.base import Duration, Json, Model, Moment


class Scheduling(Model):
    schedule: str | None = Field(
        None,
        description="A cron expression or several with ; between them, a preset such as @daily, a period such as 30m "
        "or 1mo, @once or @continuous. Without one, a DAGRun or assets run it.",
    )
    dates: list[Moment] = Field([], description="Instead of a schedule: the very times at which to run.")
    restrict_to_dates: bool = Field(False, description="A manual run's data interval is at the latest of dates.")
    timezone: str = Field("UTC", description="The schedule's time zone, such as Europe/Paris or +05:30. Default: UTC.")
    data_intervals: bool = Field(
        False, description="Each run is about the period that has just ended, and is dated by its start."
    )
    data_window: str | None = Field(
        None, description="Each run is about this much time before its tick, such as 7d, and is dated by its start."
    )
    first_run_within: Duration | None = Field(
        None,
        description="Without a startDate, a new DAG runs the tick before it if that is at most this old. "
        "Default: a tenth of the time between ticks, and at least 5m.",
    )
    start_date: Moment | None = Field(None, description="The schedule starts here.")
    end_date: Moment | None = Field(None, description="No scheduled run has a later logical date.")
    catchup: bool = Field(False, description="Run every tick that was missed, not only the latest.")
    resume_after: Moment | None = Field(
        None, description="The logical date of the last run that another scheduler made. Ticks go on from there."
    )
    assets: Json = Field(
        None, description="Run when these have been updated: a name, {all: [...]} or {any: [...]}, at any depth."
    )
    asset_names: dict[str, str] = Field({}, description="The URI of each asset that also goes by a name.")
    max_active_runs: int = Field(16, ge=1, description="The most runs at once. Others wait their turn. Default: 16.")
    paused: bool | None = Field(
        None, description="true stops the schedule and false resumes it. If it is left out, the DAG stays as it was."
    )
    start_paused: bool = Field(False, description="Be paused when first applied.")
