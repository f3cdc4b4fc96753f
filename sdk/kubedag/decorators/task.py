"""`@task`, its variants such as `@task.bash`, and the decorators that adjust a task: `@setup`, `@task.run_if`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, overload

from kubedag.decorators.function import P, R, Task
from kubedag.exceptions import AirflowSkipException
from kubedag.module_loading import import_string

if TYPE_CHECKING:
    from kubedag.definitions.context import Context
    from kubedag.definitions.operator import BaseOperator

_BUILT_IN = {
    "python": "kubedag.operators.python.PythonOperator",
    "branch": "kubedag.operators.python.BranchPythonOperator",
    "short_circuit": "kubedag.operators.python.ShortCircuitOperator",
    "bash": "kubedag.operators.bash.BashFunctionOperator",
    "sensor": "kubedag.sensors.python.PythonSensor",
    "virtualenv": "kubedag.operators.virtualenv.PythonVirtualenvOperator",
    "external_python": "kubedag.operators.virtualenv.ExternalPythonOperator",
    "branch_virtualenv": "kubedag.operators.virtualenv.BranchPythonVirtualenvOperator",
    "branch_external_python": "kubedag.operators.virtualenv.BranchExternalPythonOperator",
    "kubernetes": "kubedag.containers.function.KubernetesFunctionOperator",
}
_registered: dict[str, Callable[..., Any]] = {}


class TaskDecorator:
    """Turns a function into tasks of one operator class, which takes `python_callable`, `op_args` and `op_kwargs`."""

    def __init__(self, operator_class: type[BaseOperator] | str, name: str = "@task", /, **preset: Any) -> None:
        self._operator_class = operator_class
        self._name = name
        self._preset = preset

    @overload
    def __call__(self, python_callable: Callable[P, R], **kwargs: Any) -> Task[P, R]: ...
    @overload
    def __call__(self, python_callable: None = None, **kwargs: Any) -> Callable[[Callable[P, R]], Task[P, R]]: ...
    def __call__(self, python_callable: Callable[..., Any] | None = None, **kwargs: Any) -> Any:
        if python_callable is None:
            return lambda function: self(function, **kwargs)
        named = self._operator_class
        operator_class = import_string(named) if isinstance(named, str) else named
        return Task(python_callable, operator_class, self._preset | kwargs, self._name)


class TaskDecorators(TaskDecorator):
    """`task`: the decorator for plain Python, with the other kinds as its attributes."""

    python: TaskDecorator
    branch: TaskDecorator
    short_circuit: TaskDecorator
    bash: TaskDecorator
    sensor: TaskDecorator
    virtualenv: TaskDecorator
    external_python: TaskDecorator
    branch_virtualenv: TaskDecorator
    branch_external_python: TaskDecorator
    kubernetes: TaskDecorator

    def __init__(self, **preset: Any) -> None:
        super().__init__(_BUILT_IN["python"], **preset)
        for name, operator_class in _BUILT_IN.items():
            setattr(self, name, TaskDecorator(operator_class, f"@task.{name}", **preset))

    @staticmethod
    def register(name: str, maker: type[BaseOperator] | Callable[..., Any]) -> None:
        """Add `@task.<name>`, from an operator class or from a function built on `task_decorator_factory`."""
        if name in _BUILT_IN or hasattr(TaskDecorators, name):
            raise ValueError(f"@task.{name} is built in")
        _registered[name] = TaskDecorator(maker, f"@task.{name}") if isinstance(maker, type) else maker

    def __getattr__(self, name: str) -> Callable[..., Any]:
        maker = None if name.startswith("_") else _registered.get(name) or _from_providers(name)
        if maker is None:
            raise AttributeError(f"There is no @task.{name}: install its provider, or add it with task.register()")
        return lambda *args, **kwargs: maker(*args, **self._preset | kwargs)

    @staticmethod
    def run_if(
        condition: Callable[[Context], object], skip_message: str | None = None
    ) -> Callable[[Task[P, R]], Task[P, R]]:
        """Skip the task unless the condition holds just before it runs."""
        return TaskDecorators.skip_if(lambda context: not condition(context), skip_message or "run_if does not hold")

    @staticmethod
    def skip_if(
        condition: Callable[[Context], object], skip_message: str | None = None
    ) -> Callable[[Task[P, R]], Task[P, R]]:
        """Skip the task if the condition holds just before it runs."""

        def decorate(decorated: Task[P, R]) -> Task[P, R]:
            if not isinstance(decorated, Task):
                raise TypeError("@task.run_if and @task.skip_if go above @task")
            earlier = decorated.kwargs.get("pre_execute")

            def check(context: Context) -> None:
                if condition(context):
                    raise AirflowSkipException(skip_message or "skip_if holds")
                if earlier:
                    earlier(context)

            return decorated.override(pre_execute=check)

        return decorate


task = TaskDecorators()


def task_decorator_factory(
    python_callable: Callable[..., Any] | None = None, *, decorated_operator_class: type[BaseOperator], **kwargs: Any
) -> Any:
    """The body of a provider's decorator function."""
    return TaskDecorator(decorated_operator_class)(python_callable, **kwargs)


@overload
def setup(function: Task[P, R]) -> Task[P, R]: ...
@overload
def setup(function: Callable[P, R]) -> Task[P, R]: ...
def setup(function: Callable[..., Any]) -> Any:
    """Make a function, or a task, a setup: it prepares something that a teardown removes."""
    return _with_role(function, "setup", fails_run=False)


@overload
def teardown(function: Callable[P, R]) -> Task[P, R]: ...
@overload
def teardown(*, on_failure_fail_dagrun: bool = False) -> Callable[[Callable[P, R]], Task[P, R]]: ...
def teardown(function: Callable[..., Any] | None = None, *, on_failure_fail_dagrun: bool = False) -> Any:
    """Make a function, or a task, a teardown: it runs once the work is done, however that went."""
    if function is None:
        return lambda function: _with_role(function, "teardown", fails_run=on_failure_fail_dagrun)
    return _with_role(function, "teardown", fails_run=on_failure_fail_dagrun)


def _with_role(function: Callable[..., Any], role: Literal["setup", "teardown"], *, fails_run: bool) -> Task[..., Any]:
    if not isinstance(function, Task) and hasattr(function, "expand"):
        raise TypeError(f"A task group cannot be a {role}")
    marked = function.override() if isinstance(function, Task) else task(function)
    if role == "teardown" and "trigger_rule" in marked.kwargs:
        raise ValueError("A teardown has a trigger rule of its own, so it takes no trigger_rule")
    marked.role, marked.on_failure_fail_dagrun = role, fails_run
    return marked


def _from_providers(name: str) -> Callable[..., Any] | None:
    from kubedag.providers import ProvidersManager

    for provider in ProvidersManager().providers.values():
        for offered in provider.data.get("task-decorators", ()):
            if offered["name"] == name:
                _registered[name] = import_string(offered["class-name"])
    return _registered.get(name)
