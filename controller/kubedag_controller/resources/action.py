"""The DAGAction resource: one change to a run, a backfill, an asset's update or a restore. Each is applied once."""

import json
from datetime import date, datetime, time
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from kubedag.wire import MAX_EVENT_EXTRA
from kubedag_controller.resources.base import JsonObject, Model, Moment, Name
from kubedag_controller.resources.dag import MAX_ASSET, Id
from kubedag_controller.resources.dagrun import Conf
from kubedag_controller.resources.status import Condition

Position = Annotated[int, Field(ge=0)]

MAX_BACKFILL_RUNS = 10_000
MAX_LISTED_DATES = 1000


class Cancel(Model):
    run: Name = Field(description="The DAGRun.")


class Retry(Model):
    run: Name = Field(description="The DAGRun.")
    latest: bool = Field(False, description="Go on with the DAG as it is now. The run must have ended.")


class Clear(Retry):
    task: Id | None = Field(None, description="A task or a group. Default: the whole run.")
    index: list[Position] = Field([], max_length=64, description="Which instance of a mapped task. Default: all.")


class Mark(Model):
    run: Name = Field(description="The DAGRun.")
    task: Id = Field(description="A task or a group.")
    index: list[Position] = Field([], max_length=64, description="Which instance of a mapped task. Default: all.")
    state: Literal["success", "failed"] = Field(description="The state to give it.")


class Backfill(Model):
    dag: Name = Field(description="The DAG. It needs a schedule.")
    first: Moment = Field(alias="from", description="The earliest logical date.")
    last: Moment = Field(alias="to", description="The latest logical date. A day without a time is all of it.")
    max_active_runs: int = Field(4, ge=1, description="The most of its runs at once. Default: 4.")
    rerun: Literal["none", "failed", "all"] = Field(
        "none", description="Which dates that already have a run to run again. Default: none."
    )
    conf: Conf = Field({}, description="Values for the DAG's params.")
    dry_run: bool = Field(False, description="Only list the dates, in the status.")

    @field_validator("last", mode="before")
    @classmethod
    def _to_end_of_day(cls, value: object) -> object:
        try:
            return datetime.combine(date.fromisoformat(str(value)), time.max)
        except ValueError:
            return value


class Emit(Model):
    asset: str = Field(min_length=1, max_length=MAX_ASSET, description="The asset's URI or name.")
    extra: JsonObject = Field({}, description="What the runs that it starts may want to know.")

    @field_validator("extra")
    @classmethod
    def _fits(cls, extra: dict[str, object]) -> dict[str, object]:
        if len(json.dumps(extra)) > MAX_EVENT_EXTRA:
            raise ValueError(f"is larger than {MAX_EVENT_EXTRA // 1024} KiB: pass the location of the data instead")
        return extra


class Restore(Model):
    pass


class ActionSpec(Model):
    cancel: Cancel | None = Field(None, description="Stop a run. Its teardowns still run, until a second cancel.")
    retry: Retry | None = Field(None, description="Run again what failed or was stopped, and what follows it.")
    clear: Clear | None = Field(None, description="Run a task or an instance again, and what follows it.")
    mark: Mark | None = Field(None, description="Give a task or an instance a state without running it.")
    backfill: Backfill | None = Field(None, description="Run a DAG for each of its ticks in a range of dates.")
    emit: Emit | None = Field(None, description="Say that an asset has been updated.")
    restore: Restore | None = Field(None, description="Bring back the runs of a lost cluster from the bucket: `{}`.")

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise ValueError(f"needs exactly one of {', '.join(type(self).model_fields)}")
        return self


class ActionStatus(Model):
    phase: Literal["Running", "Succeeded", "Failed"] = Field(description="Where the action stands.")
    action: str | None = Field(None, description="Its kind and what it is about.")
    message: str | None = Field(None, description="What it did, or why it could not.")
    dates: list[str] = Field([], description="For a dry run: the first 1,000 logical dates that would be run.")
    ended_at: str | None = Field(None, description="When it ended.", json_schema_extra={"format": "date-time"})
    conditions: list[Condition] = Field([], description="Complete or Failed: the action has ended, as for a Job.")
