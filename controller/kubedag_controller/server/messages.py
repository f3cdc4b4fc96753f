"""Checks on what runners send. User code runs beside a runner, so nothing in a request is taken on trust."""

import json
from datetime import datetime
from typing import Annotated, Any, Final, Literal, Self

from aiohttp import web
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from kubedag.wire import MAX_EVENT_EXTRA, MAX_OBJECT, MAX_PREVIEW, MAX_REQUEST, SMALL_READ, Outcome, ValueSource
from kubedag_controller.resources.dagrun import with_room
from kubedag_controller.resources.problems import Invalid, check_depth

# Far from where Python's JSON gives up, so that whatever is taken can be journalled and read again.
MAX_NESTING: Final = 128
MAX_SIGHTINGS: Final = 100_000

Count = Annotated[int, Field(ge=0, lt=2**63)]
Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Name = Annotated[str, Field(min_length=1, max_length=1500)]


async def body_of(request: web.Request) -> Any:
    try:
        body = json.loads(await request.read())
        check_depth(body, "the body", MAX_NESTING)
    except web.HTTPRequestEntityTooLarge as error:
        error.text = f"a request may take up to {MAX_REQUEST >> 20} MiB"
        raise
    except Invalid as error:
        raise web.HTTPBadRequest(text=str(error)) from None
    except (ValueError, RecursionError, web.RequestPayloadError) as error:
        raise web.HTTPBadRequest(text=f"the body is not JSON, or is too deep: {error}") from None
    return body


def _bytes(text: str) -> str:
    text.encode(errors="surrogateescape")
    return text


def _date(text: str) -> str:
    with_room(datetime.fromisoformat(text))
    return text


def _at_most(size: int) -> AfterValidator:
    def check(value: Any) -> Any:
        if len(json.dumps(value)) > size:
            raise ValueError(f"is larger than {size} bytes")
        return value

    return AfterValidator(check)


Date = Annotated[str, AfterValidator(_date)]


class Message(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", defer_build=True)


class StoredValue(Message):
    format: str
    text: str = ""
    object: str = ""
    size: Count = 0
    items: Count = 0
    backend: str = ""
    preview: str = Field("", max_length=MAX_PREVIEW)
    preview_size: int = Field(0, ge=0, le=MAX_PREVIEW)
    parts: dict[str, "StoredValue"] = {}


class Runs(Message):
    dag_id: Name
    dates: list[Date] = Field([], max_length=10_000)
    run_ids: list[Name] = Field([], max_length=10_000)
    tasks: list[Name] = Field(max_length=1000)

    @model_validator(mode="after")
    def _is_bounded(self) -> Self:
        if (len(self.dates) + len(self.run_ids)) * len(self.tasks) > MAX_SIGHTINGS:
            raise ValueError(f"asks about more than {MAX_SIGHTINGS:,} pairs of a run and a task")
        return self


class Awaited(Runs):
    allowed: list[Name]
    decisive: list[Name]


class Update(Message):
    asset: Name
    also: list[Name] = Field([], max_length=100)
    extra: Annotated[dict[str, Any], _at_most(MAX_EVENT_EXTRA)] = {}


class Launch(Message):
    object: str
    value: ValueSource = "file"
    skip_on: list[int] = Field(max_length=256)
    logs: bool
    patience: float = Field(0, ge=0, lt=2**37)
    then: list[Outcome] = Field(max_length=8)


class ResultFields(Message):
    outcome: Outcome
    xcom: dict[str, StoredValue] = {}
    lengths: dict[str, Count] = {}
    size: Count = 0
    skip: list[str] = []
    label: str = ""
    until: float = Field(0, ge=0, lt=2**37)
    awaits: Awaited = None  # type: ignore[assignment]  # It may be absent, but not null.
    launch: Launch = None  # type: ignore[assignment]
    memo: Annotated[Any, _at_most(2**17)] = None
    updates: list[Update] = Field([], max_length=10_000)
    cache_key: Digest = ""
    error: str = ""
    traceback: str = ""
    origin: str = Field("", max_length=1100)
    rendered: str = Field("", max_length=SMALL_READ)
    died: bool = False
    log: Annotated[str, AfterValidator(_bytes)] = ""
    log_chunks: Count = 0


class Exchange(Message):
    attempt: int | None = None
    result: ResultFields | None = None
    need_run: bool = False
    leaving: bool = False


class Values(Message):
    task: str
    index: list[Count] = Field(max_length=64)
    key: str
    offset: Count
    limit: Count
    item: tuple[str, Count] | None = Field(None, strict=False)


class States(Message):
    task: str | None


class Read(Message):
    object: str
    offset: int = Field(ge=0, lt=MAX_OBJECT)
    size: int = Field(gt=0, le=SMALL_READ)


class Sign(Message):
    method: Literal["GET", "PUT"]
    object: str
    md5: str = Field("", pattern="^[0-9a-f]{32}$")


class Previous(Message):
    successful: bool


class Events(Message):
    asset: Name


class Trigger(Message):
    dag_id: Name
    run_id: Name
    conf: dict[str, Any]
    logical_date: Date = ""
    reset: bool = False
    unless_paused: bool = False


class Recall(Message):
    key: Digest
