"""Bad input, told in words that name the place and the cause."""

import difflib
from collections.abc import Iterable, Iterator
from typing import Any, Final, TypeVar, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from kubedag_controller.resources.base import Model

M = TypeVar("M", bound=Model)

MAX_DEPTH: Final = 64
MAX_PROBLEMS: Final = 20

# What Airflow, Argo and CI files call a field, in lower case and without underscores.
_ELSEWHERE: Final = {
    "after": ("dependson", "depends", "dependencies", "needs", "upstream", "runafter"),
    "args": ("opkwargs", "kwargs", "arguments", "parameters", "inputs"),
    "bash": ("bashcommand", "command", "script", "run"),
    "callable": ("pythoncallable",),
    "expand": ("withitems", "withparam", "matrix"),
    "id": ("name", "taskid"),
    "schedule": ("scheduleinterval", "cron"),
    "defaults": ("defaultargs",),
    "tasks": ("steps", "jobs", "templates"),
    "timeout": ("executiontimeout",),
}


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
    check_depth(data, root or "it")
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
            place += f".{step}" if place else step
    if details["type"] == "extra_forbidden":
        *above, name = details["loc"]
        return f"{place}: unknown field{_instead(str(name), _fields_at(model, above))}"
    if details["type"] == "missing":
        return f"{place}: is required"
    if details["type"] == "list_type":
        item = {"env": "{name: NAME, value: text}"}.get(
            str(details["loc"][-1]), data if isinstance(data, str) else "..."
        )
        return f"{place}: must be a list, as in [{item}]"
    if details["type"] in ("dict_type", "model_type"):
        return f"{place}: must be a map of names to values"
    if details["type"] == "too_long":
        return f"{place}: may have at most {details['ctx']['max_length']:,} items, and has {len(details['input']):,}"
    if details["type"] == "string_type" and isinstance(data, int | float):
        return f"{place}: must be text, so put the value in quotes"
    return f"{place}: {details['msg'].removeprefix('Value error, ')}"


def _fields_at(model: type[Model], steps: Iterable[int | str]) -> list[str]:
    for step in steps:
        for field in (each for each in model.model_fields.values() if each.alias == step):
            model = next(_models_in(field.annotation), model)
    return [field.alias or name for name, field in model.model_fields.items()]


def _models_in(annotation: Any) -> Iterator[type[Model]]:
    if isinstance(annotation, type) and issubclass(annotation, Model):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _instead(name: str, fields: list[str]) -> str:
    for field in fields:
        if name.lower().replace("_", "") in _ELSEWHERE.get(field, ()):
            return f" (did you mean {field!r}?)"
    few = f"; the fields here are {', '.join(fields)}" if 0 < len(fields) <= 8 else ""
    return did_you_mean(name, fields) or few
