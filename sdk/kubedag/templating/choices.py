"""A dict from outside may give values. It may not also choose which arguments or variables they are for."""

import re
from collections.abc import Collection, Mapping
from typing import Any, Final

from kubedag.exceptions import UnsafeText
from kubedag.templating.templater import running

_STEERING: Final = r"(?s)(BASH|LD_|PYTHON|PERL|GIT_|NODE_|RUBY|JAVA_).*|.*PATH|ENV|HOME|IFS|PS4|SHELLOPTS|.*=.*"
"""Variables that decide what code a shell or a common program runs."""


def refuse_chosen_arguments(arguments: Mapping[str, Any]) -> None:
    if not ((run := running()) and run.has_input and arguments in [run.outside.conf, *run.outside.parts]):
        return
    if names := ", ".join(repr(name) for name in arguments if not run.outside.is_offered(name)):
        raise UnsafeText(
            f"Whoever started this run would choose to set the operator's {names}. Use expand() with the arguments "
            "that they may set, or name these in the param's default or among its schema's properties"
        )


def refuse_chosen_variables(variables: Collection[str]) -> None:
    if not (variables and (run := running()) and run.has_input):
        return
    for name in variables:
        if re.fullmatch(_STEERING, str(name)) and name in run.outside.texts and not run.outside.is_offered(name):
            from kubedag.templating.second_hand import arguments_of

            if name not in arguments_of(run.ti.node):
                raise UnsafeText(
                    f"Whoever started this run would choose to set {name}, which decides what code runs. "
                    "Name each variable in `env`, or this one in the param's default or among its schema's properties"
                )
