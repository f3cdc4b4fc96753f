"""From flags to the spec of a run."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

from kubedag_cli.errors import BadInput
from kubedag_cli.terminal import note
from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.resources.problems import did_you_mean, parse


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


def warn_of_misspelt_keys(conf: Collection[str], params: Collection[str]) -> None:
    """A conf may hold more than params, so a slip would leave one at its default without a word."""
    unset = [name for name in params if name not in conf]
    for key in conf:
        if key not in params and (hint := did_you_mean(key, unset)):
            note(f"warning: the conf's {key!r} is not a param{hint}")
