"""Mapped classic operators. Their constructors need the expanded arguments, so each attempt builds its own."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from kubedag.definitions.expansion import Expansion, KeywordSets, Product
from kubedag.definitions.node import TaskNode
from kubedag.definitions.operator import NODE_ARGUMENTS, BaseOperator
from kubedag.definitions.references import Expandable

if TYPE_CHECKING:
    from kubedag.definitions.context import Context

_PER_INSTANCE = {"params", "do_xcom_push", "doc", "doc_md", "task_display_name"}


class OperatorPartial:
    """What `Operator.partial(...)` gives. It is no task until it is expanded."""

    def __init__(self, operator_class: type[BaseOperator], kwargs: dict[str, Any]) -> None:
        self.operator_class = operator_class
        self.kwargs = kwargs

    def expand(self, **arguments: Expandable) -> MappedOperator:
        """One instance for each combination of the arguments' items."""
        _check_expandable(self.operator_class, arguments, self.kwargs["task_id"])
        return MappedOperator(self, Product(arguments, fixed=self.kwargs))

    def expand_kwargs(self, kwargs: Expandable, *, strict: bool = True) -> MappedOperator:
        """One instance for each dict of arguments. Unless `strict`, these may replace those of `partial`."""
        return MappedOperator(self, KeywordSets(kwargs, fixed=self.kwargs, strict=strict))


class MappedOperator(TaskNode):
    expansion: Expansion

    def __init__(self, partial: OperatorPartial, expansion: Expansion) -> None:
        self._operator_class = partial.operator_class
        self.template_fields = partial.operator_class.template_fields
        self.template_ext = partial.operator_class.template_ext
        super().__init__(**{name: value for name, value in partial.kwargs.items() if name in NODE_ARGUMENTS})
        placement = ("task_id", "dag", "task_group", "default_args")
        self.partial_kwargs = {name: value for name, value in partial.kwargs.items() if name not in placement}
        self.expansion = expansion
        self.follow_references([self.partial_kwargs, self.templated_values(), expansion.sources])

    @property
    def operator_class(self) -> type[BaseOperator]:
        return self._operator_class

    def templated_values(self) -> list[Any]:
        given = self.default_args | self.partial_kwargs
        return [given.get(name) for name in self.template_fields]

    def operator_for_attempt(self, context: Context, position: int | None) -> BaseOperator:
        own = {} if position is None else self.expansion.arguments(context, position)
        _check_expandable(self.operator_class, own, self.task_id)
        self.expansion.check_chosen(own)
        return self.operator_class.standing_for(self, self.partial_kwargs | own, context)


def _check_expandable(operator_class: type[BaseOperator], names: Collection[str], task_id: str) -> None:
    operator_class._check_arguments(names, task_id)
    if shared := sorted(NODE_ARGUMENTS.intersection(names) - _PER_INSTANCE - {*operator_class.template_fields}):
        raise TypeError(f"Task {task_id!r} cannot expand over {', '.join(map(repr, shared))}: pass it to partial()")
