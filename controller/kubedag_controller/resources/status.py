"""What the controller writes on resources. It is a summary of bounded size; the journal is the truth."""

from typing import Literal

from pydantic import Field

from kubedag_controller.resources.base import Model


class Condition(Model):
    type: str = Field(description="What is stated.")
    status: Literal["True", "False"] = Field(description="Whether it holds.")
    reason: str = Field(description="Why, as one fixed word for programs.")
    message: str = Field("", description="Why, for people.")
    last_transition_time: str = Field(
        description="When status last changed.", json_schema_extra={"format": "date-time"}
    )
    observed_generation: int | None = Field(None, description="The generation of the resource that this is about.")


class DagStatus(Model):
    conditions: list[Condition] = Field(
        [], description="Ready: the DAG is valid and can run. Scheduled: its schedule is being followed."
    )
    tasks: int | None = Field(None, description="How many tasks it has.")
    schedule: str | None = Field(None, description="What starts its runs, in a few words.")
    paused: bool = Field(False, description="Whether its schedule is stopped.")
    next_run: str | None = Field(None, description="When the next tick is due.")
    last_run: str | None = Field(None, description="The DAGRun that ended last.")
    last_result: Literal["Succeeded", "Failed"] | None = Field(None, description="How that one ended.")


class TaskCounts(Model):
    id: str = Field(description="The task.")
    states: dict[str, int] = Field(description="How many of its instances are in each state.")


class Failure(Model):
    task: str = Field(description="The task.")
    index: list[int] = Field([], description="Which instance: one entry per enclosing expansion.")
    message: str = Field(description="The error's first line.")


class RunStatus(Model):
    phase: Literal["Pending", "Running", "Succeeded", "Failed"] = Field(description="Where the run stands.")
    message: str | None = Field(None, description="Why it failed, or what it waits for.")
    progress: str | None = Field(None, description="Finished instances out of those known so far.")
    started_at: str | None = Field(None, description="When it began.", json_schema_extra={"format": "date-time"})
    ended_at: str | None = Field(None, description="When it ended.", json_schema_extra={"format": "date-time"})
    duration: str | None = Field(None, description="How long it took.")
    tasks: list[TaskCounts] = Field([], description="Up to 100 tasks; failed and active ones are kept first.")
    failures: list[Failure] = Field([], description="The first 10 instances that failed.")
    late: list[str] = Field([], description="The first 10 deadlines and SLAs that it missed.")
    logical_date: str | None = Field(None, description="The date that it is about.")
    conditions: list[Condition] = Field(
        [], description="Accepted: the DAG and params are valid. Complete or Failed: the run has ended, as for a Job."
    )

    @property
    def ended(self) -> bool:
        return self.phase in ("Succeeded", "Failed")
