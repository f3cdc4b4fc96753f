"""The DAG resource. One schema serves DAGs written by hand and those compiled from Python."""

from typing import Annotated, Literal

from pydantic import Field

from kubedag_controller.resources.base import Duration, Json, JsonObject, Model, Moment, Size
from kubedag_controller.resources.code import Code, Packaging
from kubedag_controller.resources.pod import PodOptions
from kubedag_controller.resources.schedule import Scheduling

MAX_TASKS = 10_000
MAX_ASSET = 1500
MAX_ID = 250

Id = Annotated[str, Field(min_length=1, max_length=MAX_ID)]
TriggerRule = Literal[
    "all_success",
    "all_failed",
    "all_done",
    "all_done_min_one_success",
    "all_done_setup_success",
    "all_skipped",
    "one_success",
    "one_failed",
    "one_done",
    "none_failed",
    "none_failed_min_one_success",
    "none_skipped",
    "always",
]


class Param(Model):
    name: Id = Field(description="The key under which a run's conf sets it and tasks read it.")
    default: Json = Field(None, description="Its value unless a run's conf gives another.")
    required: bool = Field(False, description="There is no default: every run must give a value.")
    description: str | None = Field(None, description="What it means, for people.")
    json_schema: JsonObject = Field(
        {}, alias="schema", description="A JSON Schema that the value must fit, such as {type: integer, minimum: 1}."
    )


class Sql(Model):
    connection: str = Field(description="The id of the connection, as in AIRFLOW_CONN_<ID>.")
    query: str = Field(description="The statement, as a Jinja template. The task's args are its bound parameters.")


class Container(Model):
    image: str = Field(min_length=1, description="Any image. This and the other text here are Jinja templates.")
    command: list[str] = Field([], description="Replaces the image's entrypoint. $(NAME) is one of the task's args.")
    args: list[str] = Field([], description="Replaces the image's command. $(NAME) is one of the task's args.")
    working_dir: str | None = Field(None, description="Where it starts. Default: the image's.")
    xcom: bool = Field(False, description="The JSON that it writes to /airflow/xcom/return.json is the task's value.")
    skip_on: list[int] = Field([], description="Exit codes that skip the task instead of failing it.")


class Sensor(Model):
    interval: Duration = Field(60, description="The pause between two checks. Default: 60s.")
    timeout: Duration = Field(7 * 86400, description="When to give up. Default: 7d.")
    mode: Literal["poke", "reschedule"] = Field(
        "poke", description="reschedule frees the Pod between checks. Default: poke."
    )
    soft_fail: bool = Field(False, description="Skip instead of failing on timeout.")


class Deadline(Model):
    after: Duration = Field(description="How long the run may take to end.")
    since: Literal["created", "logicalDate"] = Field("created", description="Counted from when. Default: created.")
    at: Moment | None = Field(None, description="Count from this fixed time instead.")


class RetryMemory(Model):
    max: Size = Field(description="The most that the request and the limit are raised to, such as 8Gi.")
    factor: float = Field(2, ge=1, le=100, description="What each retry multiplies them by. Default: 2.")


class Retention(Model):
    runs: int | None = Field(None, ge=1, description="How many ended runs to keep. Default: the chart's, 100.")
    age: Duration | None = Field(None, description="How long to keep an ended run. Default: the chart's, 30d.")


class Dataset(Model):
    name: str = Field(min_length=1, description="Its name in the namespace. With no namespace, a file's URL or path.")
    namespace: str | None = Field(None, description="Where it is, as OpenLineage names that: postgres://db:5432.")


class Expandable(Model):
    expand: JsonObject = Field(
        {},
        description="Run once per item, with the item as this argument. Each value is a list, {fromTask: id}, "
        "{fromParam: name}, {fromItem: name}, {zip: [...]} or {concat: [...]}. "
        "Several arguments give every combination; the alphabetically last one varies fastest.",
    )
    expand_kwargs: Json = Field(None, description="Like one value of expand, with each item a set of arguments.")


class Documented(Model):
    doc: str | None = Field(None, description="More about it, in Markdown, which the UI shows.")
    same_doc_as: Id | None = Field(None, description="Instead of doc: the task or group whose doc also holds for it.")


class Group(Documented, Expandable):
    id: Id = Field(description="Unique among the DAG's tasks and groups.")
    description: str | None = Field(None, description="What it is for, for people.")
    group: Id | None = Field(None, description="The group that this one is in.")
    after: list[Id] = Field([], description="Tasks or groups that the group's first tasks wait for.")


class TaskOptions(PodOptions):
    retries: int | None = Field(None, ge=0, description="Further tries after a failure. Default: 0.")
    retry_delay: Duration | None = Field(None, description="The pause before a retry. Default: 5m.")
    retry_backoff: float | None = Field(None, ge=1, description="Multiply the pause by this after each try.")
    max_retry_delay: Duration | None = Field(None, description="The longest pause that backoff reaches. Default: 1d.")
    retry_memory: RetryMemory | None = Field(None, description="Give each retry more memory than the try before.")
    disruption_retries: int | None = Field(
        None,
        ge=0,
        description="Further attempts after the Pod is evicted, deleted or lost, which use none of retries. "
        "Set 0 for a task that must never start twice. Default: 3.",
    )
    timeout: Duration | None = Field(None, description="Fail a try that runs longer than this.")
    priority: int | None = Field(None, description="Higher ones start first, within a run and a pool. Default: 1.")
    max_active: int | None = Field(None, ge=1, description="The most instances of the task that a run runs at once.")
    max_active_across_runs: int | None = Field(None, ge=1, description="The same, over all of the DAG's runs.")
    pool: str | None = Field(None, min_length=1, description="A Pool of the namespace, whose slots it holds.")
    pool_slots: int | None = Field(None, ge=1, description="How many slots each instance holds. Default: 1.")
    depends_on_past: bool | None = Field(
        None, description="Wait until the task has succeeded or been skipped in the DAG's previous run."
    )
    wait_for_downstream: bool | None = Field(None, description="The same, and for the tasks right after it too.")
    sla: Duration | None = Field(None, description="It is late unless it has ended this long after the run was due.")
    cache: Duration | None = Field(
        None, description="For this long, reuse its result whenever its code, image and inputs are the same."
    )
    reuse_pods: bool | None = Field(
        None, description="Let one Pod serve many instances of the run, each in a fresh process. Default: false."
    )
    queue: str | None = Field(
        None,
        description="The Pod's kubedag.io/queue label, and the chart's queue whose Pod options it takes.",
    )
    xcom_backend: str | None = Field(None, description="A BaseXCom subclass that encodes the values, as module.Class.")


class Task(Documented, Expandable, TaskOptions):
    id: Id = Field(description="Unique among the DAG's tasks and groups: letters, digits, dots, dashes, underscores.")
    description: str | None = Field(None, description="What it does, for people.")
    python: str | None = Field(None, description="Python source. The last function that it defines is called.")
    callable: str | None = Field(None, description="A function in the image, as module:name.")
    bash: str | None = Field(
        None, description="A Bash script, as a Jinja template. Args are its environment; its last line is its value."
    )
    sql: Sql | None = Field(None, description="A SQL statement. The rows are the task's value.")
    operator: str | None = Field(None, description="An operator class in the image, as module:Name, built from args.")
    container: Container | None = Field(None, description="A program in any image. Args are its environment.")
    empty: bool = Field(False, description="Do nothing, and start no Pod.")
    args: JsonObject = Field(
        {},
        description="Arguments by name. Text is a Jinja template. At any depth, {fromTask: id} is an upstream value "
        "(with path: [key, ...] a part of it, and with flatten: true a mapped task's lists joined), "
        "{fromParam: name} a param, {fromItem: name} the item of a mapped group, and {literal: x} is x untouched.",
    )
    multiple_outputs: bool = Field(False, description="Also store each key of the returned dict as an XCom.")
    branch: bool = Field(False, description="The value names the next tasks to run. The others are skipped.")
    short_circuit: bool = Field(False, description="A false value skips everything downstream.")
    sensor: Sensor | None = Field(None, description="Repeat until the function is true or the script exits 0.")
    after: list[Id] = Field([], description="Tasks or groups to wait for, besides those whose values it takes.")
    edge_labels: dict[str, str] = Field({}, description="Text to show on the edge from each upstream task.")
    inputs: dict[str, list[str]] = Field(
        {}, description="Written by the compiler: the arguments that take each upstream task's values, as ARG[=KEY]."
    )
    trigger_rule: TriggerRule | None = Field(
        None, description="Which upstream outcomes let it run. Default: all_success."
    )
    group: Id | None = Field(None, description="The group that it is in.")
    role: Literal["setup", "teardown"] | None = Field(
        None, description="A teardown runs once the work is done, if its setup succeeded, and cannot fail the run."
    )
    fails_run: bool = Field(False, description="For a teardown: its failure fails the run after all.")
    start_date: Moment | None = Field(None, description="Leave it out of runs with an earlier logical date.")
    end_date: Moment | None = Field(None, description="Leave it out of runs with a later logical date.")
    outlets: list[str] = Field([], description="Assets that each success of it updates, by URI or name.")
    inlets: list[str] = Field(
        [], description="Assets or aliases that it reads, for lineage. It does not wait for them."
    )
    reads: list[Dataset] = Field([], description="Datasets that it reads and that are not assets, for lineage.")
    writes: list[Dataset] = Field([], description="Datasets that it writes, for lineage. They start no run.")
    callbacks: list[Literal["failure", "retry"]] = Field(
        [], description="Written by the compiler: callbacks to run in a new Pod when the task's own has died."
    )


class DagSpec(Packaging, Scheduling):
    dag_id: Id | None = Field(None, description="The id that tasks see. Default: the resource's name.")
    description: str | None = Field(None, description="What it does, for people.")
    doc: str | None = Field(None, description="More about it, in Markdown, which the UI shows.")
    tags: list[str] = Field([], description="Words to find it by.")
    max_active_tasks: int = Field(16, ge=1, description="The most instances that one run runs at once. Default: 16.")
    run_timeout: Duration | None = Field(None, description="Fail a run that lasts longer than this.")
    deadlines: list[Deadline] = Field([], description="Times at which a run that has not ended is reported as late.")
    max_failed_runs: int | None = Field(None, ge=1, description="Pause after this many runs in a row have failed.")
    retention: Retention | None = Field(None, description="When the runs that kubedag created are deleted.")
    fail_fast: bool = Field(False, description="Stop the whole run, except teardowns, at the first failed task.")
    native_templates: bool = Field(False, description="Templates give Python values instead of text.")
    params: list[Param] = Field(
        [],
        description="Inputs that a run may set.",
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]},
    )
    defaults: TaskOptions | None = Field(None, description="Settings for each task that does not give its own.")
    callbacks: list[Literal["success", "failure", "sla", "deadline"]] = Field(
        [], description="Written by the compiler: the DAG's callbacks, which run in a Pod when a run ends or is late."
    )
    groups: list[Group] = Field(
        [],
        description="Sets of tasks that are ordered or mapped together.",
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id"]},
    )
    tasks: list[Task] = Field(
        max_length=MAX_TASKS,
        description="The steps. Without code, each has one of python, callable, bash, sql, operator, container, empty.",
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id"]},
    )
    code: Code | None = Field(None, description="Written by the compiler: the Python that the tasks come from.")
