"""Checks on what runners send. User code runs beside a runner, so nothing in a request is taken on trust."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from kubedag.wire import SMALL_READ, Outcome

Count = Annotated[int, Field(ge=0, lt=2**63)]


class Message(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", defer_build=True)


class StoredValue(Message):
    model_config = ConfigDict(extra="allow")

    format: str
    text: str = ""
    object: str = ""
    size: Count = 0


class ResultFields(Message):
    outcome: Outcome
    xcom: dict[str, StoredValue] = {}
    lengths: dict[str, Count] = {}
    size: Count = 0
    skip: list[str] = []
    label: str = ""
    until: float = Field(0, ge=0, lt=2**37)
    error: str = ""
    traceback: str = ""
    died: bool = False
    log: str = ""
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


class States(Message):
    task: str | None


class Read(Message):
    object: str
    offset: Count
    size: int = Field(gt=0, le=SMALL_READ)


class Sign(Message):
    method: Literal["GET", "PUT"]
    object: str
