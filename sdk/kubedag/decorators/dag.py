"""`@dag`: a function that builds a DAG when it is called. Its parameters become the DAG's params."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, overload

from kubedag.definitions.dag import DAG

P = ParamSpec("P")


@overload
def dag(function: Callable[P, object], /, **options: Any) -> Callable[P, DAG]: ...
@overload
def dag(dag_id: str = "", /, **options: Any) -> Callable[[Callable[P, object]], Callable[P, DAG]]: ...
def dag(first: Any = "", /, **options: Any) -> Any:
    """It takes the arguments of `DAG`. The id is the function's name unless one is given."""
    if not callable(first):
        return lambda function: dag(function, **{"dag_id": first, **options})

    @functools.wraps(first)
    def build(*args: Any, **kwargs: Any) -> DAG:
        call = inspect.signature(first).bind(*args, **kwargs)
        call.apply_defaults()
        settings = {"doc_md": first.__doc__, **options, "dag_id": options.get("dag_id") or first.__name__}
        with DAG(**settings) as built:
            for name, value in call.arguments.items():
                parameter = call.signature.parameters[name]
                if parameter.kind is parameter.VAR_KEYWORD:
                    call.arguments[name] = {key: built.param(key, each) for key, each in value.items()}
                elif parameter.kind is not parameter.VAR_POSITIONAL:
                    call.arguments[name] = built.param(name, value)
            first(*call.args, **call.kwargs)
        return built

    return build
