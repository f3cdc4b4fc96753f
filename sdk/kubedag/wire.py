"""What runners and the controller say to each other: plain JSON, so that a runner starts without a library.

Results are stored in the journal as they arrive, so a change to `Result` or `Stored` is a change of stored format.
"""

import json
import re
from collections.abc import Collection, Sequence
from typing import Any, Final, Literal, NotRequired, TypedDict

PROTOCOL: Final = 1
RETURN_KEY: Final = "return_value"
SMALL_READ: Final = 64 * 1024
"""Reads up to this size go through the controller's cache; larger ones go straight to the bucket."""
MAX_REQUEST: Final = 16 * 2**20
MAX_OBJECT: Final = 5 * 2**30
"""What S3 takes in one PUT."""
MAX_PREVIEW: Final = 2**19
"""Bytes of JSON in a value's preview."""
MAX_EVENT_EXTRA: Final = 4096
"""Bytes of JSON in an asset event's `extra`."""
MAX_POD: Final = 2**20
"""Bytes of JSON in a `PodOrder`."""
OWN_SECRET: Final = "(own)"
TASK_CONTAINER: Final = "task"
RUNNER_OPTIONS: Final = ("image", "env", "imagePullSecrets")
"""Those of a container task's Pod options that also hold for a runner that works for it."""
JINJA: Final = re.compile(r"\{[{%#]")
"""Text without this needs no rendering."""
XCOM_FILE: Final = "/airflow/xcom/return.json"
ARGUMENT_FIELDS: Final = frozenset({"op_args", "op_kwargs"})
RENDERED: Final = "log/rendered"
"""Under an attempt's prefix, its rendered fields if they are not in its result."""
UI_URL: Final = "http://127.0.0.1:8642/"
"""Where `kubedag ui` serves by default."""
LOG_HEADING: Final = b"kubedag: the log of "
"""In a reused Pod's output, this and an attempt's prefix are the line that its log starts after."""
NO_COPYING: Final = {"x-amz-copy-source-if-match": '"nothing"'}
"""MinIO and SeaweedFS let an unsigned header turn an upload into a copy of any key. No object meets this condition."""

Subscripts = Sequence[str | int]
"""A way into a task's output. Empty is the return value. A first text subscript names an XCom key."""

Outcome = Literal["success", "skipped", "failed", "aborted", "waiting", "interrupted"]
"""`failed` may be retried and `aborted` may not. `waiting` asks to run again later. `interrupted` lost its Pod."""

Callback = Literal["success", "failure", "retry", "sla", "deadline"]
RunType = Literal["manual", "scheduled", "backfill", "asset_triggered"]
ValueSource = Literal["file", "log"]
"""Where a container leaves its value: in `XCOM_FILE`, or as the last line of its output."""


class Stored(TypedDict):
    """One encoded XCom value: either `text`, or `object` and `size`. The controller reads only those three."""

    format: str
    """The encoding and its version."""
    text: NotRequired[str]
    object: NotRequired[str]
    """A key in the bucket, relative to the run's folder. It ends in the content's MD5, so it cannot be rewritten."""
    size: NotRequired[int]
    items: NotRequired[int]
    """The object holds this many items, each of which can be read alone."""
    backend: NotRequired[str]
    """The producer's custom XCom backend."""
    preview: NotRequired[str]
    """Beside `text`: a `Preview` as JSON, unless anyone can make that from the value."""
    preview_size: NotRequired[int]
    """The object goes on after `size` with a preview of this many bytes."""
    parts: NotRequired[dict[str, "Stored"]]
    """Copies of the parts of a large result that are expanded over, by `length_name`. Each is an object."""


class AssetUpdate(TypedDict):
    asset: str
    """Its URI, which is its name unless it was given one."""
    also: NotRequired[list[str]]
    """Other names that schedules may know it by: its own, and those of aliases."""
    extra: NotRequired[dict[str, Any]]


class AssetEvent(AssetUpdate):
    at: float
    source: NotRequired["EventSource"]
    """Absent if it was sent from outside."""


class EventSource(TypedDict):
    dag_id: str
    run_id: str
    logical_date: str
    interval: tuple[str, str]
    task: str
    index: list[int]


class PastRun(TypedDict):
    """Another run, as the namespace's history knows it."""

    run_id: str
    run_type: RunType
    state: Literal["running", "success", "failed"]
    logical_date: str
    interval: tuple[str, str]
    started: float
    ended: NotRequired[float]


class RunQuery(TypedDict):
    """Names runs of a DAG in the same namespace, by logical date or by id."""

    dag_id: str
    dates: NotRequired[list[str]]
    run_ids: NotRequired[list[str]]
    tasks: list[str]
    """Tasks or groups. With none, the query is about the runs themselves."""


class Sighting(TypedDict):
    states: list[list[str]]
    """For each run and each task asked about, the states that its instances are in. Empty if there is none yet."""
    missing: NotRequired[str]
    """Says which DAG or task is not deployed, if one is not."""


class Awaited(RunQuery):
    """Holds once `is_settled` says so of its sighting."""

    allowed: list[str]
    decisive: list[str]


class TriggerRequest(TypedDict):
    dag_id: str
    run_id: str
    """Asking twice with the same one starts one run."""
    conf: dict[str, Any]
    logical_date: NotRequired[str]
    reset: NotRequired[bool]
    """If the run exists, clear it so that it runs again."""
    unless_paused: NotRequired[bool]


class TriggerReply(TypedDict):
    outcome: Literal["started", "exists", "refused", "local"]
    """`exists`: something other than this try made a run of that id. `local`: a local run starts no others."""
    message: NotRequired[str]


class RunInfo(TypedDict):
    """What is the same for every attempt of a run. Dates are ISO 8601 with an offset."""

    dag_id: str
    run_id: str
    run_type: RunType
    logical_date: str
    created: str
    interval: NotRequired[tuple[str, str]]
    """The data interval. Without one, it begins and ends at the logical date."""
    ticks: NotRequired[tuple[str | None, str | None]]
    """The logical dates of the schedule's ticks before and after this run's, if the DAG has a timed schedule."""
    next_due: NotRequired[str]
    """When the run of the next tick is due, if there is one."""
    events: NotRequired[list[AssetEvent]]
    """Those that started it, oldest first."""
    link: NotRequired[str]
    """Its page in the UI."""
    conf: dict[str, Any]
    spec: dict[str, Any]
    """The DAG resource's spec without fields at their defaults: only `code` for a DAG written in Python.

    For one written in YAML it is whole, with `defaults` merged into each task, durations in seconds, and each task's
    `after` listing every direct upstream task by id, those implied by references and groups included.
    """


class Assignment(TypedDict):
    """One attempt to carry out.

    An `index` that is shorter than the task's mapping depth asks for the `size` of the next expansion instead.
    """

    attempt: int
    """Unique within the run."""
    task: str
    """Empty for a callback of the DAG itself."""
    index: list[int]
    try_number: int
    tries_before: NotRequired[int]
    """How many tries were made before the instance was last cleared. They use none of its retries."""
    first_started: float
    """When this try first began, in Unix seconds. It is earlier than now for one that ended in `waiting` before."""
    reschedules: NotRequired[int]
    """How many attempts of this try have ended in `waiting` for their next poke."""
    prefix: str
    """The attempt writes objects only under this."""
    inline_limit: int
    """The most bytes that one value or the log may take in the result; more goes to the bucket."""
    crowded: NotRequired[bool]
    """The run holds so many rendered fields that a quick success should keep none, and others use the bucket."""
    measure: list[tuple[Subscripts, bool]]
    """Outputs that are expanded over, whose lengths the result must give, and whether each may be absent."""
    inputs: dict[str, dict[str, Stored]]
    """All XComs of some upstream tasks that have exactly one instance in view, to save asking for them."""
    timeout: NotRequired[float]
    reuse: NotRequired[bool]
    """The runner will be offered more attempts after this one."""
    callback: NotRequired[Callback]
    """Run only this callback, as the attempt that should have run it could not."""
    error: NotRequired[str]
    """With `callback`: why the task or the run failed, or how it is late."""
    subject: NotRequired[str]
    """With the `sla` callback, the late task. With `deadline`, that one's position among the spec's, from 0."""
    memo: NotRequired[Any]
    """What the last attempt of this try that ended in `waiting` left for this one."""
    cache: NotRequired[bool]
    """The task's result may come from the cache, and go into it."""


class PodOrder(TypedDict):
    """A container's Pod. It may hold secrets, so it is an object that is deleted after use, and never in a journal."""

    pod: dict[str, Any]
    secret: dict[str, str]
    """The keys of the Secret that the Pod calls `OWN_SECRET`."""
    hidden: list[str]
    """Secrets to mask in its log."""
    options: dict[str, Any]
    """The task's `pod=`."""


class Launch(TypedDict):
    """Asks that the try's next attempt be a container."""

    object: NotRequired[str]
    """Holds the `PodOrder`. Without it, the task's spec says all."""
    value: NotRequired[ValueSource]
    skip_on: list[int]
    """Exit codes."""
    logs: bool
    patience: NotRequired[float]
    """Seconds that the container may take to start, if that is more than the controller allows anyway."""
    as_root: NotRequired[bool]
    """Set by the controller, once the kubelet has found that the image needs it."""
    then: list[Outcome]
    """After these outcomes a runner goes on, with the `Ending` as `ending` in its memo. Others end the try."""


class Ending(TypedDict):
    outcome: Outcome
    error: str
    object: NotRequired[str]
    """Holds the value that the container left."""
    size: NotRequired[int]


class Result(TypedDict):
    outcome: Outcome
    xcom: NotRequired[dict[str, Stored]]
    lengths: NotRequired[dict[str, int]]
    """By `length_name`."""
    size: NotRequired[int]
    skip: NotRequired[list[str]]
    """Downstream tasks that a branch or short circuit rules out."""
    label: NotRequired[str]
    """What `map_index_template` calls the instance."""
    until: NotRequired[float]
    """With `waiting`: when to run again, in Unix seconds."""
    awaits: NotRequired[Awaited]
    """With `waiting`: run again sooner, once this holds."""
    launch: NotRequired[Launch]
    """With `waiting`: run this container next."""
    memo: NotRequired[Any]
    """With `waiting`: up to 64 KiB of JSON for the next attempt."""
    updates: NotRequired[list[AssetUpdate]]
    """With `success`: details of the updates to the task's outlets, and updates through aliases."""
    cache_key: NotRequired[str]
    """With `success`: keep this result under this key, which is 64 hexadecimal digits."""
    error: NotRequired[str]
    """One line that says why the attempt did not succeed."""
    traceback: NotRequired[str]
    """From the user's code down."""
    origin: NotRequired[str]
    """The traceback's last frame in the DAG's own code, as FILE:LINE with the file relative to the code's folder."""
    rendered: NotRequired[str]
    """The rendered template fields, as a JSON object of texts."""
    died: NotRequired[bool]
    """The task's process ended without a word, so its callbacks have not run."""
    log: NotRequired[str]
    """The end of the log, after `log_chunks` objects. Bytes that are not UTF-8 stand as surrogate escapes."""
    log_chunks: NotRequired[int]


class ValueQuery(TypedDict):
    """Asks for `key` from the instances of `task` whose index starts with `index`, in index order."""

    task: str
    index: list[int]
    key: str
    offset: int
    limit: int
    item: NotRequired[tuple[str, int]]
    """A `length_name`, and a position in those lists joined. If it has a `place`, the page starts there instead."""


class Place(TypedDict):
    """Where an item of joined lists lies."""

    holder: int
    position: int
    """Within that holder's list."""
    items: int
    """Of all the lists together."""


class ValuePage(TypedDict):
    total: int
    """How many of the instances hold the key."""
    values: list[tuple[list[int], Stored]]
    """Each with its instance's index. There may be fewer than asked for, but at least one if any remain."""
    place: NotRequired[Place]
    """Of the query's `item`, if there is such an item and every holder has reported that length."""


class InstanceState(TypedDict):
    task: str
    index: list[int]
    state: str
    tries: int
    started: NotRequired[float]
    """Of its last attempt, in Unix seconds."""
    ended: NotRequired[float]


def length_name(subscripts: Subscripts) -> str:
    return json.dumps(list(subscripts))


def upload_headers(md5: str, url: str = "") -> dict[str, str]:
    """What an upload's URL is signed with, so that it can store those bytes and do nothing else."""
    from base64 import b64encode

    # A URL names the headers that it is signed with.
    guards = {name: value for name, value in NO_COPYING.items() if name in url.partition("?")[2]}
    return {"Content-MD5": b64encode(bytes.fromhex(md5)).decode(), **guards}


def log_pause(chunks: int) -> float:
    """Seconds that output may wait to be stored. It grows, so that a slow day is not forty thousand objects."""
    return min(2 + chunks / 10, 30)


def out_of_memory(limit: str | None) -> str:
    return f"OOMKilled: it needed more memory than {f'its limit of {limit}' if limit else 'its node had left'}"


def is_settled(states: list[list[str]], *, allowed: Collection[str], decisive: Collection[str]) -> bool:
    """Whether a wait on other runs is over: all are in allowed states, or any is in a decisive one."""
    if any(state in decisive for each in states for state in each):
        return True
    return all(each and set(each).issubset(allowed) for each in states)
