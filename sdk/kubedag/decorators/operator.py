"""The base that providers mix into a classic operator to make a decorator of it, such as `@task.docker`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from kubedag.definitions.operator import BaseOperator


class DecoratedOperator(BaseOperator):
    """Holds the decorated function and its arguments. `kwargs_to_upstream` are for the classic operator alone."""

    template_fields: Collection[str] = ("op_args", "op_kwargs")

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        task_id: str,
        op_args: Sequence[Any] | None = None,
        op_kwargs: Mapping[str, Any] | None = None,
        kwargs_to_upstream: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        self.python_callable = python_callable
        self.op_args = op_args or ()
        self.op_kwargs = op_kwargs or {}
        super().__init__(task_id=task_id, **(kwargs_to_upstream or {}), **kwargs)

    def get_python_source(self) -> str:
        """The function's source without its decorators, for running it somewhere else."""
        import ast

        from kubedag.operators.source import definition_of

        return ast.unparse(definition_of(self.python_callable)) + "\n"
