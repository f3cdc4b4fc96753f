"""Operators that call a Python function. `@task`, `@task.branch` and `@task.short_circuit` make these."""

import reprlib
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from kubedag.definitions.context import Context
from kubedag.definitions.operator import BaseOperator
from kubedag.operators.branch import BranchMixIn, SkipMixin
from kubedag.operators.calling import call, determine_kwargs
from kubedag.sketches import clip, sketch

_ROOM = 500


class _Brief(reprlib.Repr):
    """Cuts with `clip`, since the log's masking would not know part of a secret."""

    def repr_str(self, x: str, level: int) -> str:
        return repr(clip(x, _ROOM))

    def repr_bytes(self, x: bytes, level: int) -> str:
        return sketch(x, 2 * _ROOM)  # `repr` would spell all of it out first, which takes three times its memory.

    repr_bytearray = repr_bytes

    def repr_instance(self, x: object, level: int) -> str:
        return clip(super().repr_instance(x, level), _ROOM)


_BRIEF = _Brief()
_BRIEF.maxother = sys.maxsize
_BRIEF.maxlist = _BRIEF.maxtuple = _BRIEF.maxdict = 20
_BRIEF.maxlevel = 3


class FunctionOperator(BaseOperator):
    """What all operators that call a function share."""

    template_fields: Collection[str] = ("templates_dict", "op_args", "op_kwargs")

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        op_args: Any = None,
        op_kwargs: Any = None,
        templates_dict: Mapping[str, Any] | None = None,
        templates_exts: Sequence[str] | None = None,
        provide_context: bool = True,
        **kwargs: Any,
    ) -> None:
        if not callable(python_callable):
            raise TypeError(f"python_callable must be a function, not {python_callable!r}")
        super().__init__(**kwargs)
        self.python_callable = python_callable
        self.op_args = () if op_args is None else op_args
        self.op_kwargs = {} if op_kwargs is None else op_kwargs
        self.templates_dict = templates_dict
        if templates_exts:
            self.template_ext = templates_exts

    def determine_kwargs(self, context: Mapping[str, Any]) -> Mapping[str, Any]:
        return determine_kwargs(self.python_callable, self.op_args, context)

    def keyword_arguments(self, context: Context) -> Mapping[str, Any]:
        # Arguments join the context, for `map_index_template`, but one called `ti` or `params` replaces nothing there.
        context.update({name: value for name, value in self.op_kwargs.items() if name not in context})
        offered = context.copy()
        offered.update(self.op_kwargs)
        offered["templates_dict"] = context["templates_dict"] = self.op_kwargs.get(
            "templates_dict", self.templates_dict
        )
        return self.determine_kwargs(offered)

    def call_function(self, context: Context) -> Any:
        return call(self.python_callable, self.op_args, self.keyword_arguments(context))


class PythonOperator(FunctionOperator):
    """Calls `python_callable` with `op_args`, `op_kwargs` and the context values that its parameters name."""

    def __init__(self, *, show_return_value_in_logs: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.show_return_value_in_logs = show_return_value_in_logs

    def execute(self, context: Context) -> Any:
        self.op_kwargs = self.keyword_arguments(context)
        result = self.execute_callable()
        if result is not None and self.show_return_value_in_logs:
            self.log.info("Returned %s", _BRIEF.repr(result))
        return result

    def execute_callable(self) -> Any:
        return call(self.python_callable, self.op_args, self.op_kwargs)


class BranchPythonOperator(PythonOperator, BranchMixIn):
    """The function gives the ids of the tasks or groups to follow. The other direct downstream tasks are skipped."""

    def execute(self, context: Context) -> Any:
        return self.do_branch(context, super().execute(context))


class ShortCircuitOperator(PythonOperator, SkipMixin):
    """A false result skips all that is downstream or, if trigger rules are respected, only the next tasks."""

    def __init__(self, *, ignore_downstream_trigger_rules: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.ignore_downstream_trigger_rules = ignore_downstream_trigger_rules

    def execute(self, context: Context) -> Any:
        return self.skip_unless(context, super().execute(context), all_downstream=self.ignore_downstream_trigger_rules)
