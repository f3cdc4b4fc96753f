"""Params: a run's conf laid over the DAG's defaults, and checked before anything starts."""

import importlib
from collections.abc import Iterable, Iterator
from typing import Any, Final

from kubedag_controller.resources.cpu_limit import OutOfTime, cpu_limit
from kubedag_controller.resources.dag import DagSpec, Group, Param, Task
from kubedag_controller.resources.problems import Invalid, did_you_mean
from kubedag_controller.resources.references import ParamValue, leaves, sources

CHECK_SECONDS: Final = 2


def resolve_params(spec: DagSpec, conf: dict[str, Any]) -> dict[str, Any]:
    values = {param.name: param.default for param in spec.params if not param.required} | conf
    problems = misfits((param, values[param.name]) for param in spec.params if param.name in values)
    for param in spec.params:
        if param.name not in values:
            problems.append(f"param {param.name!r} needs a value in conf{did_you_mean(param.name, conf)}")
    items: list[Task | Group] = [*spec.groups, *spec.tasks]
    for item in items:
        for leaf in leaves(sources(item, compiled=spec.code is not None)):
            if isinstance(leaf, ParamValue) and not isinstance(values.get(leaf.name, []), list | dict):
                problems.append(f"param {leaf.name!r} must be a list, since {item.id!r} expands over it")
    if problems:
        raise Invalid(*problems)
    return values


def misfits(given: Iterable[tuple[Param, Any]]) -> list[str]:
    """A pattern such as ^(a+)+$ can take for ever, in a process that all namespaces share. So time is limited."""
    problems: list[str] = []
    if not (pairs := [(param, value) for param, value in given if param.json_schema]):
        return problems
    # Imported late, since it doubles the start-up time of a local run, but before the clock starts.
    importlib.import_module("jsonschema")
    param = pairs[0][0]
    try:
        with cpu_limit(CHECK_SECONDS):
            for param, value in pairs:
                problems += _misfits(param, value)
    except OutOfTime:
        problems.append(f"param {param.name!r} takes more than {CHECK_SECONDS:g} s to check: simplify its schema")
    return problems


def _misfits(param: Param, value: Any) -> Iterator[str]:
    import jsonschema
    import referencing.exceptions

    try:
        kind = jsonschema.validators.validator_for(param.json_schema, default=jsonschema.Draft202012Validator)
        kind.check_schema(param.json_schema)
        # With its default registry, the library would fetch any URL that a schema names.
        validator = kind(param.json_schema, format_checker=jsonschema.FormatChecker(), registry=referencing.Registry())
        if error := jsonschema.exceptions.best_match(validator.iter_errors(value)):
            yield f"param {param.name!r}: {error.message}"
    except jsonschema.SchemaError as error:
        yield f"param {param.name!r} has a bad schema: {error.message}"
    except referencing.exceptions.Unresolvable as error:
        yield f"param {param.name!r} has a bad schema: it cannot refer to {error.ref!r}"
    except Exception as error:
        # The library lets many errors through, for a schema that refers to itself or a value such as NaN.
        yield f"param {param.name!r} cannot be checked against its schema: {type(error).__name__}: {error}"
