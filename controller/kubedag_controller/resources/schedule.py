"""The part of a DAG's spec that says when it runs."""

from pydantic import Field

from kubedag_controller.resources.base import Json, Model, Moment


class Scheduling(Model):
    schedule: str | None = Field(
        None,
        description="A cron expression, a preset such as @daily, a period such as 30m, @once or @continuous. "
        "Without one, a DAGRun or assets run it.",
    )
    timezone: str = Field("UTC", description="The schedule's time zone, such as Europe/Paris. Default: UTC.")
    data_intervals: bool = Field(
        False, description="Each run is about the period that has just ended, and is dated by its start."
    )
    start_date: Moment | None = Field(None, description="No run has an earlier logical date.")
    end_date: Moment | None = Field(None, description="No scheduled run has a later logical date.")
    catchup: bool = Field(False, description="Run every tick that was missed, not only the latest.")
    resume_after: Moment | None = Field(
        None, description="The logical date of the last run that another scheduler made. Ticks go on from there."
    )
    assets: Json = Field(
        None, description="Run when these have been updated: a name, {all: [...]} or {any: [...]}, at any depth."
    )
    max_active_runs: int = Field(16, ge=1, description="The most runs at once. Others wait their turn. Default: 16.")
    paused: bool | None = Field(
        None, description="true stops the schedule and false resumes it. If it is left out, the DAG stays as it was."
    )
    start_paused: bool = Field(False, description="Be paused when first applied.")
