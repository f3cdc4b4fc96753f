"""The DAGRun resource. It chooses a DAG and its parameters, and nothing else."""

import json
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, AwareDatetime, BeforeValidator, Field, WithJsonSchema

from kubedag_controller.resources.base import Model, Name
from kubedag_controller.resources.problems import check_depth

MAX_CONF_BYTES = 256 * 1024


def _conf(value: object) -> object:
    try:
        conf = json.loads(value if isinstance(value, str) else json.dumps(value))
    except (ValueError, TypeError, RecursionError) as error:
        raise ValueError(f"is not JSON: {error}") from None
    if not isinstance(conf, dict):
        raise ValueError('must be an object such as {"name": "value"}')
    check_depth(conf, "conf")
    if len(json.dumps(conf)) > MAX_CONF_BYTES:
        raise ValueError(f"is larger than {MAX_CONF_BYTES // 1024} KiB: pass the location of the data instead")
    return conf


Conf = Annotated[dict[str, Any], BeforeValidator(_conf), WithJsonSchema({"x-kubernetes-preserve-unknown-fields": True})]


def with_room(date: datetime) -> datetime:
    """A schedule looks some periods to either side of a date, and each may be a century."""
    if date.tzinfo is None or not 500 <= date.year <= 9500:
        raise ValueError("needs an offset, and a year from 500 to 9500")
    return date


Instant = Annotated[AwareDatetime, AfterValidator(with_room)]


class Interval(Model):
    start: Instant = Field(description="Its beginning.")
    end: Instant = Field(description="Its end.")


class RunSpec(Model):
    dag: Name = Field(description="The name of a DAG in this namespace.")
    conf: Conf = Field(
        {},
        description="Values for the DAG's params: an object, or its JSON as text, "
        "which keeps key order, 1.0 and very large integers as they are.",
    )
    logical_date: Instant | None = Field(
        None, description="The date that the run is about, such as 2026-01-02T00:00:00Z. Default: its creation time."
    )
    data_interval: Interval | None = Field(
        None, description="The period that the run is about. Default: what the DAG's schedule gives for the date."
    )
    run_id: str | None = Field(
        None, min_length=1, max_length=250, description="The id that tasks see. Default: the resource's name."
    )
