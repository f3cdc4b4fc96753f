"""A function under `@task`. Calling it inside a DAG adds a task, and gives a reference to that task's result."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any, Generic, Literal, NoReturn, ParamSpec, TypeVar, cast, get_origin

from kubedag.definitions import scope
from kubedag.definitions.arguments import unknown_arguments
from kubedag.definitions.context import CONTEXT_KEYS
from kubedag.definitions.expansion import Expansion, KeywordSets, Product
from kubedag.definitions.references import Expandable, PlainXComArg, producers_in
from kubedag.exceptions import AirflowException

if TYPE_CHECKING:
    from kubedag.definitions.operator import BaseOperator
    from kubedag.definitions.task_group import TaskGroup

P = ParamSpec("P")
R = TypeVar("R")

_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


class _Calls:
    """The operator behind a function's latest call. A call of an overridden copy counts for the original too."""

    def __init__(self, original: _Calls | None = None) -> None:
        self.original = original
        self.latest: BaseOperator | None = None
        self.is_waiting = False
        """`latest` was made ahead of the call that will use it."""

    def record(self, operator: BaseOperator) -> None:
        self.latest, self.is_waiting = operator, False
        if self.original and not self.original.is_waiting:
            self.original.record(operator)


class Task(Generic[P, R]):
    def __init__(
        self, function: Callable[P, R], operator_class: type[BaseOperator], kwargs: Mapping[str, Any], name: str
    ) -> None:
        if not callable(function):
            raise TypeError(f"{name} takes a function, and its other arguments by name; it got {function!r}")
        functools.update_wrapper(self, function, updated=())
        self.function = function
        self.operator_class = operator_class
        self.kwargs = dict(kwargs)
        """The operator's arguments."""
        self.role: Literal["setup", "teardown"] | None = None
        self.on_failure_fail_dagrun = False
        self._name = name
        self._signature = inspect.signature(function)
        self._fixed: dict[str, Any] = {}
        self._calls = _Calls()

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> PlainXComArg:
        """Add the task to the DAG. Outside any DAG this runs the plain function instead."""
        given: dict[str, Any] = self._fixed | kwargs
        if (group := self._group([args, given])) is None:
            return cast(PlainXComArg, self.function(*args, **given))
        return self._add(group, args, given)

    def _refuse_order(self, other: object) -> NoReturn:
        raise TypeError(f"{self.function.__name__} becomes a task only when it is called, as in `first() >> second()`")

    if not TYPE_CHECKING:  # A type checker should go on rejecting these.
        __rshift__ = __lshift__ = __rrshift__ = __rlshift__ = _refuse_order

    def override(self, **kwargs: Any) -> Task[P, R]:
        """The same function with some of the task's settings changed, such as `task_id`."""
        return self._copy(kwargs=self.kwargs | kwargs, _calls=_Calls(self._calls))

    def partial(self, **kwargs: Any) -> Task[P, R]:
        """Fix the arguments that all mapped instances share."""
        self._check_names(kwargs)
        return self._copy(_fixed=self._fixed | kwargs)

    def expand(self, /, *args: Expandable, **kwargs: Expandable) -> PlainXComArg:
        """One instance for each combination of items. Unnamed ones go to the parameters that `partial` left open."""
        mapped = self._named(args, kwargs)
        self._check_names(mapped)
        return self._add_mapped(Product(mapped, fixed=self._fixed))

    def expand_kwargs(self, kwargs: Expandable, *, strict: bool = True) -> PlainXComArg:
        """One instance for each dict of arguments. Unless `strict`, these may replace those of `partial`."""
        return self._add_mapped(KeywordSets(kwargs, fixed=self._fixed, strict=strict))

    def map(self, /, *args: Any, **kwargs: Any) -> PlainXComArg:
        """One instance for each item of the first argument. The others are passed whole."""
        whole = self._named(args, kwargs)
        if not whole:
            raise TypeError("map() needs an argument to map over")
        first = next(iter(whole))
        mapped = {first: whole.pop(first)}
        return self.partial(**whole).expand(**mapped)

    @property
    def task(self) -> BaseOperator:
        """The operator behind the latest call or, before any call in this DAG, the one that the first will use."""
        group, latest = self._group(), self._calls.latest
        if latest is None or (group is not None and latest.get_dag() not in (None, group.dag)):
            latest = self._calls.latest = self.operator_class(**self._operator_arguments(group, (), {}))
            self._calls.is_waiting = True
        return latest

    def _copy(self, **changes: Any) -> Task[P, R]:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), **changes)
        return twin

    def _group(self, arguments: Any = ()) -> TaskGroup | None:
        """Where a call's task belongs. Outside a `with` block, another task's result among its arguments tells."""
        group = scope.group_for(self.kwargs.get("dag"), self.kwargs.get("task_group"))
        return group or next((task.dag.task_group for task in producers_in(arguments) if task.has_dag()), None)

    def _named(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        taken = self._fixed.keys() | kwargs.keys()
        free = [name for name in self._keywords() if name not in taken]
        if len(args) > len(free):
            raise TypeError(f"{self._label()}() has {len(free)} open parameters, but got {len(args)} arguments")
        return dict(zip(free, args, strict=False)) | kwargs

    def _keywords(self) -> list[str]:
        return [name for name, each in self._signature.parameters.items() if each.kind in _BY_NAME]

    def _label(self) -> str:
        return str(self.kwargs.get("task_id") or self.function.__name__)

    def _check_names(self, names: Collection[str]) -> None:
        takes_any = any(each.kind is each.VAR_KEYWORD for each in self._signature.parameters.values())
        if not takes_any and (unknown := set(names).difference(self._keywords())):
            raise unknown_arguments(f"{self._label()}()", unknown, self._keywords())

    def _add_mapped(self, expansion: Expansion) -> PlainXComArg:
        if (group := self._group([self._fixed, expansion.sources])) is None:
            raise AirflowException(f"{self._label()}() can only be expanded inside a DAG")
        return self._add(group, (), self._fixed, expansion)

    def _add(
        self, group: TaskGroup, args: tuple[Any, ...], given: dict[str, Any], expansion: Expansion | None = None
    ) -> PlainXComArg:
        defaults = scope.default_args_for({**self.kwargs, "task_group": group})
        arguments = self._operator_arguments(group, args, self._complete(args, given, defaults, expansion))
        operator = self._calls.latest if self._calls.is_waiting else None
        if operator is None or operator.get_dag() not in (None, group.dag):
            operator = self.operator_class(**arguments)
        elif operator.has_dag():
            vars(operator).update(op_args=args, op_kwargs=arguments["op_kwargs"])
        else:
            type(operator).__init__(operator, **arguments)
        self._calls.record(operator)

        operator.expansion = expansion
        operator.follow_references([args, arguments["op_kwargs"], expansion.sources if expansion else ()])
        vars(operator).setdefault("custom_operator_name", getattr(operator, "custom_operator_name", self._name))
        if not (operator.doc or operator.doc_md):
            operator.doc_md = self.function.__doc__
        if self.role == "setup":
            operator.as_setup()
        elif self.role == "teardown":
            operator.as_teardown(on_failure_fail_dagrun=self.on_failure_fail_dagrun)
        return operator.output

    def _complete(
        self, args: tuple[Any, ...], given: dict[str, Any], defaults: dict[str, Any], expansion: Expansion | None
    ) -> dict[str, Any]:
        """The keyword arguments, with those that `default_args` supply. What no run could supply is an error now."""
        try:
            bound = self._signature.bind_partial(*args, **given).arguments
        except TypeError as error:
            raise TypeError(f"{self._label()}(): {error}") from None
        unbound = [name for name in self._keywords() if name not in bound]
        fed = {name: defaults[name] for name in unbound if name in defaults and name != "params"}
        if not isinstance(expansion, KeywordSets):
            supplied = {*fed, *CONTEXT_KEYS, *(expansion.names if isinstance(expansion, Product) else ())}
            for name in unbound:
                if name not in supplied and self._signature.parameters[name].default is inspect.Parameter.empty:
                    raise TypeError(f"{self._label()}(): missing a required argument: {name!r}")
        return fed | given

    def _operator_arguments(
        self, group: TaskGroup | None, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> dict[str, Any]:
        arguments = {**self.kwargs, "task_id": group.unused_id(self._label()) if group else self._label()}
        if arguments.get("multiple_outputs") is None:
            arguments["multiple_outputs"] = self._returns_mapping()
        return {
            **arguments,
            "task_group": group,
            "python_callable": self.function,
            "op_args": args,
            "op_kwargs": {**(self.kwargs.get("op_kwargs") or {}), **kwargs},
        }

    def _returns_mapping(self) -> bool:
        annotation = self._signature.return_annotation
        if isinstance(annotation, str):
            # What is in the brackets makes no difference, and may name things that exist only for type checkers.
            try:
                annotation = eval(_outline(annotation), getattr(inspect.unwrap(self.function), "__globals__", {}))
            except (NameError, AttributeError, SyntaxError, TypeError):
                return False
        kind = get_origin(annotation) or annotation
        return isinstance(kind, type) and issubclass(kind, Mapping)


def _outline(annotation: str) -> str:
    """`dict[str, Row] | None` gives `dict | None`."""
    depth, kept = 0, []
    for character in annotation:
        depth += character == "["
        if not depth:
            kept.append(character)
        depth -= character == "]"
    return "".join(kept)
