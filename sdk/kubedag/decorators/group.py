"""`@task_group`: a function whose tasks form a group each time it is called, and which can be expanded as a whole."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, Generic, overload

from kubedag.decorators.function import P, R
from kubedag.definitions.arguments import NOTSET
from kubedag.definitions.expansion import Expansion, KeywordSets, Product
from kubedag.definitions.references import Expandable, producers_in
from kubedag.definitions.task_group import MappedArgument, TaskGroup


class TaskGroupFactory(Generic[P, R]):
    """A call gives what the function returns or, if that is None, the group."""

    def __init__(self, function: Callable[P, R], options: Mapping[str, Any], fixed: Mapping[str, Any]) -> None:
        functools.update_wrapper(self, function, updated=())
        self.function = function
        self._options = dict(options)
        self._fixed = dict(fixed)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Any:
        return self._build(None, args, kwargs)

    def override(self, **options: Any) -> TaskGroupFactory[P, R]:
        return TaskGroupFactory(self.function, self._options | options, self._fixed)

    def partial(self, **kwargs: Any) -> TaskGroupFactory[P, R]:
        return TaskGroupFactory(self.function, self._options, self._fixed | kwargs)

    def expand(self, **kwargs: Expandable) -> Any:
        """Run the group's tasks once for each combination of items, each combination at its own pace."""
        expansion = Product(kwargs, fixed=self._fixed)
        return self._build(expansion, (), {name: MappedArgument(expansion, name) for name in kwargs})

    def expand_kwargs(self, kwargs: Expandable) -> Any:
        expansion = KeywordSets(kwargs, fixed=self._fixed)
        items = {}
        for name, parameter in inspect.signature(self.function).parameters.items():
            if parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
                raise TypeError("A group that takes *args or **kwargs cannot be expanded with expand_kwargs()")
            if name not in self._fixed:
                default = NOTSET if parameter.default is parameter.empty else parameter.default
                items[name] = MappedArgument(expansion, name, default)
        return self._build(expansion, (), items)

    def _build(self, expansion: Expansion | None, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        options = {"add_suffix_on_collision": True, "tooltip": inspect.getdoc(self.function) or "", **self._options}
        with TaskGroup(options.pop("group_id", None) or self.function.__name__, **options) as group:
            group.expansion = expansion
            result = self.function(*args, **self._fixed | kwargs)
        if expansion is not None:
            group.set_upstream(producers_in(expansion.sources))
        return group if result is None else result


@overload
def task_group(python_callable: Callable[P, R], /, **options: Any) -> TaskGroupFactory[P, R]: ...
@overload
def task_group(
    group_id: str | None = None, /, **options: Any
) -> Callable[[Callable[P, R]], TaskGroupFactory[P, R]]: ...
def task_group(first: Any = None, /, **options: Any) -> Any:
    """It takes the arguments of `TaskGroup`. The id is the function's name unless one is given."""
    if callable(first):
        return TaskGroupFactory(first, options, {})
    return lambda function: TaskGroupFactory(function, {"group_id": first, **options}, {})
