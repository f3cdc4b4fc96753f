"""From flags to the spec of a run."""

from datetime import UTC, datetime
from typing import Any

from kubedag_cli.errors import BadInput
from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.resources.problems import parse


def run_request(base: dict[str, Any], *, conf: str | None, logical_date: str | None) -> RunSpec:
    """The flags, laid over some fields. Raises Invalid."""
    request = dict(base)
    if conf is not None:
        request["conf"] = conf
    if logical_date is not None:
        try:
            date = datetime.fromisoformat(logical_date)
        except ValueError:
            example = "2026-01-02 or 2026-01-02T06:00:00+01:00"
            raise BadInput(f"--logical-date takes a date such as {example}, not {logical_date!r}") from None
        request["logicalDate"] = date if date.tzinfo else date.replace(tzinfo=UTC)
    return parse(RunSpec, request, "")
