"""What all resource models share: camelCase names, no unknown fields, and a few field types."""

import re
from datetime import date, datetime
from typing import Annotated, Any, Final

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema
from pydantic.alias_generators import to_camel

GROUP: Final = "kubedag.io"
VERSION: Final = "v1alpha1"
API_VERSION: Final = f"{GROUP}/{VERSION}"
_MAX_NAME: Final = 253
_NAME_PATTERN: Final = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"

_UNITS: Final = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
# Longer durations mean the same, and would give dates that cannot be written.
_FOREVER: Final = 1000 * 365 * 86400
_PART: Final = r"([0-9]+(?:\.[0-9]+)?)(ms|s|m|h|d)"


class Model(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=False,
        serialize_by_alias=True,
        extra="forbid",
        frozen=True,
        defer_build=True,
    )

    def dump(self) -> dict[str, Any]:
        """The model as it would be written in a manifest."""
        return self.model_dump(mode="json", exclude_defaults=True)


def is_name(text: str) -> bool:
    """Whether a resource can be called that."""
    return len(text) <= _MAX_NAME and re.fullmatch(_NAME_PATTERN, text) is not None


def _seconds(value: object) -> float:
    if isinstance(value, str) and re.fullmatch(f"({_PART})+", value):
        return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, value))
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < float("inf"):
        return value
    raise ValueError(f"{value!r} is not a duration: write whole seconds, or text such as 500ms, 30s, 5m, 1h30m or 2d")


def _bounded(seconds: float) -> float:
    return min(seconds, _FOREVER)


def size_in_bytes(quantity: str | float) -> float | None:
    """None unless it is a Kubernetes quantity."""
    if found := re.fullmatch(
        r"\+?((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?:([mun])|([kMGTPE])|([KMGTPE])i)?", str(quantity)
    ):
        number, part, decimal, binary = found.groups()
        power = "KMGTPE".index(prefix.upper()) + 1 if (prefix := decimal or binary) else -" mun".index(part or " ")
        return float(number) * (1024.0 if binary else 1000.0) ** power
    return None


def _quantity(value: Any) -> Any:
    if size_in_bytes(value) is None:
        raise ValueError(f"{value!r} is not a Kubernetes quantity: write one such as 2, 500m, 512Mi or 8Gi")
    return value


def _size(value: Any) -> Any:
    if not 2**20 <= (size_in_bytes(value) or 0) < 2**63:
        raise ValueError(f"{value!r} is not an amount of memory: write one such as 512Mi or 8Gi")
    return value


def _moment(value: object) -> datetime:
    try:
        return datetime.fromisoformat(value.isoformat() if isinstance(value, date) else value)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise ValueError(f"{value!r} is not a date: write 2026-01-02 or 2026-01-02T06:00:00+01:00") from None


Name = Annotated[str, Field(max_length=_MAX_NAME, pattern=_NAME_PATTERN)]
Moment = Annotated[datetime, BeforeValidator(_moment), WithJsonSchema({"type": "string"})]
"""Without an offset, it is in the DAG's time zone."""
Duration = Annotated[
    float,
    BeforeValidator(_seconds),
    AfterValidator(_bounded),
    WithJsonSchema({"x-kubernetes-int-or-string": True, "pattern": f"^({_PART})+$"}),
]
Quantity = Annotated[
    str | int | float, BeforeValidator(_quantity), WithJsonSchema({"x-kubernetes-preserve-unknown-fields": True})
]
Size = Annotated[str | int, BeforeValidator(_size), WithJsonSchema({"x-kubernetes-int-or-string": True})]
Json = Annotated[Any, WithJsonSchema({"x-kubernetes-preserve-unknown-fields": True})]
JsonObject = Annotated[dict[str, Any], WithJsonSchema({"type": "object", "x-kubernetes-preserve-unknown-fields": True})]
