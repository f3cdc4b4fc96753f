"""Bad input, told in words that name the place and the cause."""

import difflib
from collections.abc import Iterable
from typing import Any, Final, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from kubedag_controller.resources.base import Model

M = TypeVar("M", bound=Model)

MAX_DEPTH: Final = 64
MAX_PROBLEMS: Final = 20


class Invalid(Exception):
    def __init__(self, *problems: str) -> None:
        super().__init__("; ".join(problems))
        self.problems = problems


def did_you_mean(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, list(known), n=1)
    return f" (did you mean {close[0]!r}?)" if close else ""


def check_depth(data: Any, what: str, most: int = MAX_DEPTH) -> None:
    level = [data]
    for _ in range(most):
        # By identity, since YAML aliases can repeat one container many times over.
        containers = {id(each): each for each in level if isinstance(each, dict | list)}.values()
        level = [item for each in containers for item in (each.values() if isinstance(each, dict) else each)]
        if not level:
            return
    raise Invalid(f"{what} is nested more than {most} deep")


def parse(model: type[M], data: Any, root: str = "spec") -> M:
    check_depth(data, root)
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise Invalid(*(_describe(details, model, data, root) for details in error.errors()[:MAX_PROBLEMS])) from None


def _describe(details: ErrorDetails, model: type[Model], data: Any, place: str) -> str:
    for step in details["loc"]:
        if isinstance(step, int):
            data = data[step]
            name = data.get("id", data.get("name", step)) if isinstance(data, dict) else step
            place += f"[{name}]"
        elif isinstance(data, dict):
            data = data.get(step)
            place += f".{step}"
    if details["type"] == "extra_forbidden":
        schema = model.model_json_schema()
        fields = {name for part in (schema, *schema.get("$defs", {}).values()) for name in part["properties"]}
        name = str(details["loc"][-1])
        return f"{place}: unknown field{did_you_mean(name, fields - {name})}"
    if details["type"] == "too_long":
        return f"{place}: may have at most {details['ctx']['max_length']:,} items, and has {len(details['input']):,}"
    if details["type"] == "string_type" and isinstance(data, int | float):
        return f"{place}: must be text, so put the value in quotes"
    return f"{place}: {details['msg'].removeprefix('Value error, ')}"
