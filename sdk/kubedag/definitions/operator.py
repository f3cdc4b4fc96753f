"""BaseOperator: the class that providers and DAG authors subclass, giving it `execute` and `template_fields`."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any, NoReturn, Self

from kubedag.definitions import scope
from kubedag.definitions.arguments import unknown_arguments
from kubedag.definitions.nesting import contents, rebuild
from kubedag.definitions.node import TaskNode
from kubedag.definitions.params import ParamsDict
from kubedag.definitions.references import XComArg
from kubedag.definitions.settings import ATTRIBUTES, SETTINGS, configure
from kubedag.exceptions import TaskDeferred
from kubedag.templating.templater import Templater
from kubedag.wire import RETURN_KEY

if TYPE_CHECKING:
    from kubedag.definitions.context import Context
    from kubedag.definitions.mapped import OperatorPartial

NODE_ARGUMENTS = SETTINGS | {"task_id", "dag", "task_group", "default_args", "params"}
_GRAPH_ATTRIBUTES = (
    *("task_id", "task_group", "upstream_task_ids", "downstream_task_ids", "default_args"),
    *("unpacked", "is_setup", "is_teardown", "on_failure_fail_dagrun"),
)


@functools.cache
def _keywords(function: Callable[..., Any]) -> frozenset[str]:
    parameters = list(inspect.signature(function).parameters.values())[1:]
    return frozenset(each.name for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY))


def _with_default_args(init: Callable[..., None]) -> Callable[..., None]:
    """Each `__init__` in an operator's ancestry gets the `default_args` that it names."""

    @functools.wraps(init)
    def wrapper(self: BaseOperator, *positional: Any, **arguments: Any) -> None:
        if positional:
            raise TypeError(f"{type(self).__name__} takes its arguments by name only")
        outermost = "_init_arguments" not in vars(self)
        if outermost:
            self._init_arguments = arguments
        defaults = self._stands_for.default_args if self._stands_for else scope.default_args_for(arguments)
        if defaults:
            arguments = {name: defaults[name] for name in _keywords(init) - {"params"} if name in defaults} | arguments
        init(self, **arguments)
        if outermost and not self._stands_for:
            self.follow_references(self.templated_values())
            self._follows_assignments = True

    vars(wrapper)["takes_default_args"] = True
    return wrapper


class BaseOperator(TaskNode, Templater):
    """A task that runs `execute`. Besides `task_id`, it takes the arguments listed in `TaskSettings`."""

    template_fields_renderers: Mapping[str, str] = {}
    operator_extra_links: Collection[Any] = ()
    shallow_copy_attrs: Sequence[str] = ()
    ui_color = "#fff"
    ui_fgcolor = "#000"

    _init_arguments: dict[str, Any]
    _stands_for: TaskNode | None = None
    """The task that it runs for, if it was built for one attempt rather than by the DAG file."""
    _follows_assignments = False

    @_with_default_args
    def __init__(self, *, task_id: str, **arguments: Any) -> None:
        if self._stands_for is None:
            super().__init__(task_id=task_id, **arguments)
            return
        self._check_arguments(arguments.keys() - NODE_ARGUMENTS, task_id)
        vars(self).update({name: value for name, value in vars(self._stands_for).items() if name in ATTRIBUTES})
        vars(self).update({name: getattr(self._stands_for, name) for name in _GRAPH_ATTRIBUTES})
        configure(self, {name: value for name, value in arguments.items() if name in SETTINGS})
        self.own_params = ParamsDict(self._stands_for.own_params)
        self.own_params.update(arguments.get("params") or {})

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if isinstance(cls.template_fields, str):
            cls.template_fields = (cls.template_fields,)
        if "__init__" in vars(cls) or not hasattr(cls.__init__, "takes_default_args"):
            cls.__init__ = _with_default_args(cls.__init__)  # type: ignore[method-assign]

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if self._follows_assignments and name in self.template_fields:
            self.follow_references(value)

    def execute(self, context: Context) -> Any:
        """Do the work. What it returns is the task's XCom."""
        raise NotImplementedError(f"{self.task_type} does not define execute()")

    def pre_execute(self, context: Context) -> None:
        """Runs just before `execute`, once the fields are rendered."""

    def post_execute(self, context: Context, result: Any = None) -> None:
        """Runs just after `execute` has returned."""

    def on_kill(self) -> None:
        """Stop whatever `execute` started elsewhere. Runs when the task times out or is told to stop."""

    def defer(
        self,
        *,
        trigger: Any,
        method_name: str,
        kwargs: dict[str, Any] | None = None,
        timeout: timedelta | float | None = None,
    ) -> NoReturn:
        """Leave `execute`, wait for the trigger's first event, and carry on in the named method."""
        raise TaskDeferred(trigger=trigger, method_name=method_name, kwargs=kwargs, timeout=timeout)

    @staticmethod
    def xcom_push(context: Context, key: str, value: Any) -> None:
        context["ti"].xcom_push(key=key, value=value)

    @staticmethod
    def xcom_pull(
        context: Context, task_ids: Any = None, dag_id: Any = None, key: str = RETURN_KEY, **more: Any
    ) -> Any:
        return context["ti"].xcom_pull(task_ids=task_ids, dag_id=dag_id, key=key, **more)

    @classmethod
    def partial(cls, *, task_id: str, **arguments: Any) -> OperatorPartial:
        """Fix the arguments that all instances share. `expand` or `expand_kwargs` then makes the task."""
        from kubedag.definitions.mapped import OperatorPartial

        cls._check_arguments(arguments, task_id)
        return OperatorPartial(cls, {"task_id": task_id, **arguments})

    def override(self, **changes: Any) -> Self:
        """A new task, built with the same arguments but for these."""
        placement = {} if scope.groups else {"dag": self.get_dag()}
        return type(self)(**{**placement, **self._init_arguments, **changes})

    @classmethod
    def standing_for(cls, node: TaskNode, arguments: Mapping[str, Any], context: Context) -> Self:
        """Build the operator for one attempt of a task whose arguments are complete only now.

        Constructors look at their arguments, so references are resolved first, and their text is noted as data.
        """
        verbatim: dict[int, str] = {}

        def resolve(item: Any) -> Any:
            if isinstance(item, XComArg):
                item = item.resolve(context)
                verbatim.update((id(text), text) for text in contents(item) if isinstance(text, str))
            return item

        operator = cls.__new__(cls)
        vars(operator).update(_stands_for=node, _verbatim=verbatim)
        cls.__init__(operator, task_id=node.task_id, **rebuild(dict(arguments), resolve))
        return operator

    def operator_for_attempt(self, context: Context, position: int | None) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _follows_assignments=False, expansion=None)
        if self.expansion is not None and position is not None:
            # Only a decorated task is built before it is expanded: its items go to its function.
            vars(twin)["op_kwargs"] = {**vars(self)["op_kwargs"], **self.expansion.arguments(context, position)}
        return twin

    def templated_values(self) -> list[Any]:
        return [getattr(self, name, None) for name in self.template_fields]

    @classmethod
    def _known_arguments(cls) -> frozenset[str]:
        inits = (vars(ancestor).get("__init__") for ancestor in cls.__mro__)
        return NODE_ARGUMENTS.union(*(_keywords(init) for init in inits if inspect.isfunction(init)))

    @classmethod
    def _check_arguments(cls, names: Collection[str], task_id: str) -> None:
        if names and (unknown := set(names) - cls._known_arguments()):
            raise unknown_arguments(f"{cls.__name__} {task_id!r}", unknown, cls._known_arguments())


class BaseOperatorLink:
    """A link from a task to another system. Providers declare these; nothing shows them."""

    name: str
    operators: Sequence[type[BaseOperator]] = ()
