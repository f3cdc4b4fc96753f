"""One attempt's dealings with the cache: make the key, look for it, and judge whether the new result may be kept."""

import inspect
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kubedag.caching import code
from kubedag.caching.environment import RUN_PREFIX, environment
from kubedag.caching.fingerprint import Uncacheable, fingerprint
from kubedag.caching.watch import Watch
from kubedag.definitions.context import Context, current_context
from kubedag.definitions.nesting import contents
from kubedag.definitions.operator import BaseOperator
from kubedag.definitions.settings import ATTRIBUTES
from kubedag.execution.outputs import backend_of
from kubedag.execution.task_instance import TaskInstance
from kubedag.operators.python import FunctionOperator
from kubedag.sensors.base import BaseSensorOperator
from kubedag.wire import Assignment, Result, RunInfo

log = logging.getLogger("kubedag.task")

_SHAPING = ("do_xcom_push", "multiple_outputs", "unpacked", "outlets", "_pre_execute_hook", "_post_execute_hook")
"""The settings that bear on a result. The others say only when and where a task runs."""
_NO_INPUTS = ATTRIBUTES | {
    *("task_group", "upstream_task_ids", "downstream_task_ids", "default_args", "expansion", "params", "own_params"),
    *("_init_arguments", "_stands_for", "_verbatim", "_follows_assignments", "_log"),
}


class Cache:
    """Make it once the operator is rendered."""

    def __init__(self, ti: TaskInstance, operator: BaseOperator, run: RunInfo, assignment: Assignment) -> None:
        self._ti = ti
        self._operator = operator
        self._run = run
        self._assignment = assignment
        self._watch = Watch(ti)
        self._files: set[Path] = set()
        self._key: str | None = None

    def recall(self) -> Result | None:
        """On a hit, the earlier result, whose XComs are then this attempt's."""
        try:
            self._key = fingerprint([_digest(name, value) for name, value in self._inputs()])
        except (Uncacheable, OSError) as error:
            log.warning("Not cached: %s", error)
            return None
        self._watch.reads.clear()
        if (earlier := self._ti.channel.recall(self._key)) is None:
            log.info("The cache has no result for this code and these inputs")
            return None
        log.info("Took the result from the cache, without running the task")
        for key, stored in earlier.get("xcom", {}).items():
            self._ti.channel.push(key, stored)
        result: Result = {"outcome": "success"}
        for field in ("lengths", "skip", "updates"):
            if field in earlier:
                result[field] = earlier[field]
        return result

    @contextmanager
    def watching(self) -> Iterator[Context]:
        """Gives the context to run the task with."""
        context = self._ti.context if self._key is None else self._watch.context
        with current_context(context):
            yield context

    def key_to_keep(self) -> str | None:
        """The key, unless the task turned out to depend on something that is not in it."""
        if self._key is None:
            return None
        if reads := ", ".join(sorted(self._watch.reads)):
            log.warning("Not cached: the task read %s as it ran. Pass it what it needs as arguments instead", reads)
            return None
        if late := ", ".join(sorted(name for name, path in code.loaded_files().items() if path not in self._files)):
            log.warning("Not cached: the task imported %s as it ran. Import that at the top of its file instead", late)
            return None
        return self._key

    def _inputs(self) -> Iterator[tuple[str, Any]]:
        """Everything that the result may depend on, each with a name for messages."""
        operator, dag = self._operator, self._ti.node.dag
        if isinstance(operator, BaseSensorOperator) or self._ti.memo:
            raise Uncacheable("the task waits for something outside it")
        if backend_of(self._ti.node):
            raise Uncacheable("what an xcom_backend has stored may be gone or overwritten by the next run")
        fields = {name: value for name, value in vars(operator).items() if name not in _NO_INPUTS}
        yield from ((f"the task's {name}", [name, value]) for name, value in sorted(fields.items()))
        yield "the task's class", type(operator)
        yield "the task's settings", [getattr(operator, name) for name in _SHAPING]
        yield "the graph", [(each.task_id, sorted(each.downstream_task_ids), each.is_teardown) for each in dag.tasks]
        yield (
            "the result's form",
            [dag.xcom_text_keys, [[list(path), may] for path, may in self._assignment["measure"]]],
        )
        if not type(operator).__module__.startswith("kubedag."):
            yield "the task's params", dict(operator.params)
        if operator.operator_name == "@task.bash":  # Its script is rendered only once its function has given it.
            yield "the DAG's macros", [dag.user_defined_macros, dag.user_defined_filters]
        if isinstance(operator, FunctionOperator):
            yield from self._context_arguments(operator)

        is_yaml = "tasks" in self._run["spec"] and "code" not in self._run["spec"]
        spec = getattr(self._ti.node, "spec", None) if is_yaml else None
        files = code.loaded_files() | ({} if is_yaml else code.dag_files(dag, operator.template_ext))
        self._files = set(files.values())
        yield "the task's spec", spec
        yield "the code", sorted((name, code.file_digest(path)) for name, path in files.items())
        shipped = self._run["spec"].get("code") or {}
        yield "the files that came with the DAG", [shipped.get("bundle"), sorted(shipped.get("sources", {}).items())]
        yield "the installed packages", code.installation()
        # A script may read these at any time, and nothing would tell, so to name one is to depend on them.
        own = (path for path in self._files if path.is_file() and (is_yaml or path.is_relative_to(code.root_of(dag))))
        names_run = any(RUN_PREFIX in text for text in contents([fields, spec]) if isinstance(text, str))
        names_run = names_run or any(RUN_PREFIX.encode() in path.read_bytes() for path in own)
        yield "the environment", environment(with_run=names_run)

    def _context_arguments(self, operator: FunctionOperator) -> Iterator[tuple[str, Any]]:
        parameters = inspect.signature(operator.python_callable).parameters.values()
        if rest := next((each.name for each in parameters if each.kind is each.VAR_KEYWORD), None):
            raise Uncacheable(f"**{rest} takes the whole context, which no two runs share. Name the values it needs")
        operator.keyword_arguments(self._watch.context)
        for name, value in sorted(self._watch.reads.items()):
            yield f"the parameter {name}", [name, value]


def _digest(name: str, value: object) -> str:
    try:
        return fingerprint(value)
    except Uncacheable as error:
        raise Uncacheable(f"{name} cannot be compared between runs, as {error}") from None
    except Exception as error:  # A lazy input runs user code. If that fails, the task itself will say why.
        raise Uncacheable(f"{name} cannot be compared between runs: reading it raised {type(error).__name__}") from None
