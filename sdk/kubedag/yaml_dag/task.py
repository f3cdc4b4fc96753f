"""A task written in YAML. Its code is loaded only in its own attempts, since each task may have its own image."""

import ast
import inspect
import json
import linecache
import pkgutil
import sys
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

from kubedag.definitions.context import Context
from kubedag.definitions.node import TaskNode
from kubedag.definitions.operator import BaseOperator
from kubedag.definitions.task_group import TaskGroup
from kubedag.operators.bash import BashOperator
from kubedag.operators.branch import BranchMixIn, SkipMixin
from kubedag.operators.empty import EmptyOperator
from kubedag.operators.python import BranchPythonOperator, PythonOperator, ShortCircuitOperator
from kubedag.sensors.bash import BashSensor
from kubedag.sensors.python import PythonSensor
from kubedag.yaml_dag.references import References

_SQL_OPERATOR = "airflow.providers.common.sql.operators.sql:SQLExecuteQueryOperator"
_SETTINGS = {
    "retries": "retries",
    "retryDelay": "retry_delay",
    "timeout": "execution_timeout",
    "triggerRule": "trigger_rule",
    "queue": "queue",
    "xcomBackend": "xcom_backend",
    "multipleOutputs": "multiple_outputs",
    "description": "doc",
    "inlets": "inlets",
    "outlets": "outlets",
    "pool": "pool",
}
_READ_FROM_SPEC = {
    *("retries", "retry_delay", "retry_exponential_backoff", "max_retry_delay", "execution_timeout", "trigger_rule"),
    *("priority_weight", "max_active_tis_per_dag", "max_active_tis_per_dagrun", "xcom_backend", "reuse_pods"),
    *("pool", "pool_slots", "depends_on_past", "wait_for_downstream", "sla", "cache", "outlets", "retry_memory"),
}
"""An operator is built only once its attempt has started, which is too late for these arguments to count."""
_SENSOR = {"interval": "poke_interval", "timeout": "timeout", "mode": "mode", "softFail": "soft_fail"}

Recipe = tuple[type[BaseOperator], dict[str, Any]]


class YamlTask(TaskNode):
    def __init__(self, spec: Mapping[str, Any], group: TaskGroup) -> None:
        super().__init__(task_id=spec["id"], task_group=group, **_renamed(spec, _SETTINGS))
        self.spec = spec
        self.references = References(group)
        self.is_setup = spec.get("role") == "setup"
        self.is_teardown = spec.get("role") == "teardown"

    def templated_values(self) -> list[Any]:
        return [self.spec]

    def operator_for_attempt(self, context: Context, position: int | None) -> BaseOperator:
        args = self.references.arguments(self.spec.get("args", {}))
        if self.expansion is not None and position is not None:
            args |= (own := self.expansion.arguments(context, position))
            if "operator" in self.spec:
                self.expansion.check_chosen(own)
        operator_class, arguments = self._recipe(args)
        sensor = _renamed(self.spec.get("sensor") or {}, _SENSOR)
        operator = operator_class.standing_for(self, arguments | sensor, context)
        operator.template_ext = ()  # No files travel with the spec, so `./run.sh` is a command.
        return operator

    def _recipe(self, args: dict[str, Any]) -> Recipe:
        match self.spec:
            case {"python": str(source)}:
                return self._calling(_last_function(source, self.task_id), args)
            case {"callable": str(name)}:
                return self._calling(pkgutil.resolve_name(name), args)
            case {"bash": str(script)}:
                kind = self._variant(BashOperator, _BashBranch, _BashShortCircuit, BashSensor)
                parsed = {"output_processor": json.loads} if self.multiple_outputs and kind is BashOperator else {}
                return kind, {"bash_command": script, "env": args, "append_env": True, **parsed}
            case {"sql": {"connection": connection, "query": query}}:
                return _operator(_SQL_OPERATOR), {"conn_id": connection, "sql": query, "parameters": args or None}
            case {"container": container}:
                from kubedag.containers.plain import PlainContainerOperator

                return PlainContainerOperator, {"container": container, "env": args}
            case {"operator": str(name)}:
                if late := ", ".join(map(repr, sorted(_READ_FROM_SPEC.intersection(args)))):
                    raise TypeError(f"Task {self.task_id!r} has {late} in args: use the task's own fields instead")
                return _operator(name), args
        return EmptyOperator, {}

    def _calling(self, function: Callable[..., Any], args: dict[str, Any]) -> Recipe:
        try:
            inspect.signature(function).bind_partial(**args)
        except TypeError as error:  # An operator would drop an argument that its function does not take.
            raise TypeError(f"The function of task {self.task_id!r} {error}") from None
        kind = self._variant(PythonOperator, BranchPythonOperator, ShortCircuitOperator, PythonSensor)
        return kind, {"python_callable": function, "op_kwargs": args}

    def _variant(
        self,
        plain: type[BaseOperator],
        branch: type[BaseOperator],
        short_circuit: type[BaseOperator],
        sensor: type[BaseOperator],
    ) -> type[BaseOperator]:
        if self.spec.get("sensor") is not None:
            return sensor
        return branch if self.spec.get("branch") else short_circuit if self.spec.get("shortCircuit") else plain


class _BashBranch(BashOperator, BranchMixIn):
    """The last line names the tasks to follow, with spaces or commas between them."""

    def execute(self, context: Context) -> Any:
        line = super().execute(context)
        self.do_branch(context, line.replace(",", " ").split())
        return line


class _BashShortCircuit(BashOperator, SkipMixin):
    """A last line that is empty, `false` or `0` is false."""

    def execute(self, context: Context) -> Any:
        line = super().execute(context)
        self.skip_unless(context, line.strip().lower() not in ("", "false", "0"))
        return line


def _renamed(fields: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    return {name: fields[field] for field, name in names.items() if field in fields}


def _operator(name: str) -> type[BaseOperator]:
    found = pkgutil.resolve_name(name)
    if not (isinstance(found, type) and issubclass(found, BaseOperator)):
        raise TypeError(f"{name} is not an operator class")
    return found


def _last_function(source: str, task_id: str) -> Callable[..., Any]:
    file = f"<task {task_id}>"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    tree = ast.parse(source, file)
    module = sys.modules["kubedag_task"] = ModuleType("kubedag_task")
    exec(compile(tree, file, "exec", dont_inherit=True), vars(module))
    names = [node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    function: Callable[..., Any] = getattr(module, names[-1])
    return function
