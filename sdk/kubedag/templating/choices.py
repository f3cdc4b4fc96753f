"""A dict from outside may give values. It may not also choose which arguments or variables they are for."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Final

from kubedag.exceptions import UnsafeText
from kubedag.templating.templater import running

if TYPE_CHECKING:
    from kubedag.templating.outside import Outside

_STEERING: Final = r"(?s)(BASH|LD_|PYTHON|PERL|GIT_|NODE_|RUBY|JAVA_).*|.*PATH|ENV|HOME|IFS|PS4|SHELLOPTS|.*=.*"
"""Variables that decide what code a shell or a common program runs."""


def refuse_chosen_arguments(arguments: Mapping[str, Any], outside: Outside) -> None:
    if names := ", ".join(map(repr, _chosen(arguments, outside))):
        raise UnsafeText(
            f"Whoever started this run would choose to set the operator's {names}. Use expand() with the arguments "
            "that they may set, or name these in the param's default or among its schema's properties"
        )


def refuse_chosen_variables(variables: Mapping[str, Any]) -> None:
    if not (variables and (run := running()) and run.has_input):
        return
    steering = {name: value for name, value in variables.items() if re.fullmatch(_STEERING, str(name))}
    if steering and (names := ", ".join(_chosen(steering, run.outside))):
        raise UnsafeText(
            f"Whoever started this run would choose to set {names}, which decides what code runs. "
            "Name each variable in `env`, or name this one in the param's default or among its schema's properties"
        )


def _chosen(named: Mapping[str, Any], outside: Outside) -> Iterator[str]:
    """The names that came from outside with their values, and that no param of the DAG mentions."""
    from kubedag.templating.outside import parts_of

    params = map(outside.param, outside.params)
    declared = [dict(outside.params), *(part for param in params for part in parts_of([param.value, param.schema]))]
    given = [outside.conf, *outside.parts]
    for name, value in named.items():
        is_given = any(isinstance(each, dict) and name in each and each[name] == value for each in given)
        if is_given and not any(isinstance(each, dict) and name in each for each in declared):
            yield name
