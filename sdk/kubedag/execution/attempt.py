"""One attempt from start to end: load, prepare, render, execute, store, report, call back."""

import logging
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any, NoReturn

from kubedag.channel import Channel
from kubedag.definitions.context import Context, current_context
from kubedag.definitions.dag import DAG
from kubedag.definitions.operator import BaseOperator
from kubedag.exceptions import (
    AirflowException,
    AirflowFailException,
    AirflowRescheduleException,
    AirflowSensorTimeout,
    AirflowSkipException,
    AirflowTaskTerminated,
    AirflowTaskTimeout,
    ParamValidationError,
    TaskDeferred,
    TaskNotFound,
)
from kubedag.execution.callbacks import STATE_AT, call_each, instance_for_dag, run_callbacks
from kubedag.execution.launching import LAUNCHER, Launcher, Launching
from kubedag.execution.rendered import rendered_fields
from kubedag.execution.surroundings import after_seconds, context_variables, logging_to_stderr, on_signal
from kubedag.execution.task_instance import TaskInstance
from kubedag.execution.waiting import TaskWaiting
from kubedag.loading import LoadError
from kubedag.masking import masked_output
from kubedag.sketches import clip
from kubedag.tracebacks import format_traceback, origin_of, summarize
from kubedag.wire import Assignment, Result, RunInfo

log = logging.getLogger("kubedag.task")

_LABEL_LIMIT = 250


def run_attempt(
    load: Callable[[], DAG],
    run: RunInfo,
    assignment: Assignment,
    channel: Channel,
    await_nudge: Callable[[], bool] | None = None,
) -> None:
    """Never raises. `channel.finish` is called exactly once, and before the task's callbacks.

    `await_nudge` blocks, and gives true once the task has failed to heed a timeout or a stop.
    """
    with masked_output(), logging_to_stderr(), ExitStack() as surroundings:
        attempt = _Attempt(run, assignment, channel, surroundings)
        attempt.await_nudge = await_nudge
        result = attempt.carry_out(load)
        channel.finish(result)
        try:
            attempt.call_back(result)
        except BaseException as error:
            log.error("The callbacks were cut short: %s", summarize(error))


class _Attempt:
    def __init__(self, run: RunInfo, assignment: Assignment, channel: Channel, surroundings: ExitStack) -> None:
        self._run = run
        self._assignment = assignment
        self._channel = channel
        self._surroundings = surroundings
        self._ti: TaskInstance | None = None
        """Set only if the task itself is run, which is what its callbacks are about."""
        self._operator: BaseOperator | None = None
        self._is_stopped = False
        self._on_kill_called = threading.Lock()
        self._was_nudged = False
        self.await_nudge: Callable[[], bool] | None = None

    def carry_out(self, load: Callable[[], DAG]) -> Result:
        try:
            with on_signal(signal.SIGTERM, self._stop):
                result = self._dispatch(load())
        except BaseException as error:
            result = self._result_of(error)
        if "label" not in result and (label := self._label()):
            result["label"] = label
        if "traceback" in result and (origin := origin_of(result["traceback"], self._run["spec"].get("code", {}))):
            result["origin"] = origin
        return result

    def call_back(self, result: Result) -> None:
        if (ti := self._ti) is None:
            return
        retried = "retry" if ti.is_eligible_to_retry() else "failure"
        events = {"success": "success", "skipped": "skipped", "aborted": "failure", "failed": retried}
        if event := events.get(result["outcome"]):
            ti.state, ti.ended = STATE_AT[event], time.time()
            run_callbacks(ti.task, event, ti.context)

    def _dispatch(self, dag: DAG) -> Result:
        assignment = self._assignment
        if not assignment["task"]:
            ti = instance_for_dag(dag, self._run, assignment, self._channel)
        elif dag.has_task(assignment["task"]):
            ti = TaskInstance(dag.get_task(assignment["task"]), self._run, assignment, self._channel)
        else:
            raise TaskNotFound(
                f"The DAG {dag.dag_id!r} has no task {assignment['task']!r} here, though it had when it was compiled. "
                "Its file must build the same tasks wherever it is loaded."
            )
        self._surroundings.enter_context(context_variables(ti))
        self._surroundings.enter_context(current_context(ti.context))
        cache = None
        with self._timeout():
            if "callback" in assignment:
                return self._only_call_back(ti, assignment["callback"])
            if unexpanded := ti.node.expansion_path[len(ti.map_indexes) :]:
                return {"outcome": "success", "size": unexpanded[0].length(ti.context)}
            self._ti = ti
            if self._time_left() == 0:
                self._time_out()
            operator = self._prepare(ti)
            if assignment.get("cache"):
                from kubedag.caching import Cache

                cache = Cache(ti, operator, self._run, assignment)
                if recalled := cache.recall():
                    return recalled
            with cache.watching() if cache else nullcontext(ti.context) as context:
                value = self._execute(ti, operator, context)
        if self._is_stopped:  # The task swallowed the stop, so its work may be half done.
            raise AirflowTaskTerminated
        if self._was_nudged:  # So may that of one which `on_kill` has cut short.
            if "timeout" in assignment:
                self._time_out()
            raise AirflowTaskTerminated
        result: Result = {"outcome": "success"}
        if updates := ti.asset_updates():
            result["updates"] = updates
        if lengths := ti.outputs.publish(operator, value):
            result["lengths"] = lengths
        if ti.skipped:
            result["skip"] = sorted(ti.skipped)
        if cache and (key := cache.key_to_keep()):
            result["cache_key"] = key
        return result

    def _deadline(self) -> float | None:
        """When `execution_timeout` ends for a try that waits without a Pod."""
        timeout = self._assignment.get("timeout")
        return None if timeout is None else self._assignment["first_started"] + timeout

    def _time_left(self) -> float | None:
        deadline = self._deadline()
        memo = self._assignment.get("memo")
        # A container that has ended in time is not late because the attempt after it had to wait.
        if deadline is None or not memo or "ending" in memo or "callback" in self._assignment:
            return self._assignment.get("timeout")
        return max(0, deadline - time.time())

    @contextmanager
    def _timeout(self) -> Iterator[None]:
        """Storing the result lies outside this, since a slow bucket is not the task's fault."""
        seconds = self._time_left() or self._assignment.get("timeout")
        self._channel.limit(seconds)
        try:
            with after_seconds(seconds, self._time_out):
                yield
        finally:
            if seconds is not None:
                self._channel.limit(None)

    def _prepare(self, ti: TaskInstance) -> BaseOperator:
        context, operator = ti.context, ti.own_operator()
        # The controller has checked the conf against the DAG's params, but it does not know the task's own.
        for name in operator.own_params:
            if misfit := operator.own_params.get_param(name).misfit(context["params"][name]):
                raise ParamValidationError(f"Param {name!r}: {misfit}")
        operator.resolve_template_files()
        operator.render_template_fields(context)
        if fields := rendered_fields(operator):
            self._channel.rendered(fields)
        return operator

    def _execute(self, ti: TaskInstance, operator: BaseOperator, context: Context) -> Any:
        self._operator = operator
        if self.await_nudge and type(operator).on_kill is not BaseOperator.on_kill:
            threading.Thread(target=self._kill_if_nudged, name="on_kill", daemon=True).start()
        launcher = Launcher(self._assignment, self._channel)
        self._surroundings.callback(LAUNCHER.reset, LAUNCHER.set(launcher))
        if "ending" in ti.memo and not ti.memo.get("replay"):
            from kubedag.containers.base import ContainerOperator

            assert isinstance(operator, ContainerOperator)
            value = operator.conclude(ti.memo["ending"], launcher)
        else:
            value = self._execute_from_top(ti, operator, context)
        if operator._post_execute_hook:
            operator._post_execute_hook(context, value)
        operator.post_execute(context, value)
        return value

    def _execute_from_top(self, ti: TaskInstance, operator: BaseOperator, context: Context) -> Any:
        if operator._pre_execute_hook:
            operator._pre_execute_hook(context)
        operator.pre_execute(context)
        if not ti.memo:
            run_callbacks(operator, "execute", ti.context)
        try:
            if "deferred" in ti.memo:
                from kubedag.execution.deferral import restore

                raise restore(ti.memo["deferred"], ti)
            return operator.execute(context)
        except TaskDeferred as deferred:
            from kubedag.execution.deferral import resume

            return resume(operator, deferred, context)
        except SystemExit as ended:
            # Airflow 2 lets a script's `main()` end a task so. Airflow 3 fails it whatever the code.
            if ended.code in (None, 0) and ti.node.dag.dialect.is_airflow_2:
                return None
            raise

    def _only_call_back(self, ti: TaskInstance, event: str) -> Result:
        if self._assignment["task"]:
            ti.state, ti.ended = STATE_AT[event], time.time()
        if "error" in self._assignment:
            ti.context["exception"] = AirflowException(self._assignment["error"])
        if event in ("sla", "deadline"):
            from kubedag.execution.lateness import deadline_calls, sla_calls

            calls = (sla_calls if event == "sla" else deadline_calls)(ti, self._assignment["subject"])
            error = call_each(f"The {event} callback", calls)
        else:
            error = run_callbacks(ti.node if self._assignment["task"] else ti.node.dag, event, ti.context)
        if error is None:
            return {"outcome": "success"}
        return {"outcome": "failed", "error": summarize(error), "traceback": format_traceback(error)}

    def _result_of(self, error: BaseException) -> Result:
        if self._is_stopped or isinstance(error, KeyboardInterrupt):
            return {"outcome": "interrupted", "error": "The task was told to stop"}
        if isinstance(error, Launching):
            return error.result
        if isinstance(error, TaskWaiting):
            log.info("The wait goes on without a Pod")
            return error.result(self._deadline())
        if isinstance(error, AirflowRescheduleException):
            log.info("Will look again at %s", error.reschedule_date.isoformat(timespec="seconds"))
            return {"outcome": "waiting", "until": error.reschedule_date.timestamp()}
        if isinstance(error, AirflowSkipException):
            log.info("Skipped: %s", error)
            return {"outcome": "skipped", "error": summarize(error)}
        is_final = isinstance(error, AirflowFailException | AirflowSensorTimeout)
        result: Result = {"outcome": "aborted" if is_final else "failed"}
        if isinstance(error, LoadError):
            result.update({"error": str(error), "traceback": error.traceback})
        else:
            result.update({"error": summarize(error), "traceback": format_traceback(error)})
        print(result["traceback"], end="", file=sys.stderr)
        if isinstance(error, ModuleNotFoundError) or isinstance(error.__cause__, ModuleNotFoundError):
            log.warning("Hint: install the package in the task's image, or name it in the DAG's `requirements`.")
        if self._ti is not None:
            self._ti.context["exception"] = error
            for task_id in sorted(self._ti.inputs.gave_lists):
                log.warning(
                    "Hint: each instance of %r returned a list, and this task got such a list as one item. "
                    "To get the items of all those lists instead, use .flatten() on that task's result.",
                    task_id,
                )
        return result

    def _label(self) -> str | None:
        """Rendered last, since a task may put the values for it into its context as it runs."""
        if (ti := self._ti) and ti.map_indexes and (template := ti.context.get("map_index_template")):
            from kubedag.templating.environment import render
            from kubedag.templating.templater import protected

            try:
                env = ti.node.dag.get_template_env(force_sandboxed=True)
                label = render(env, protected(template, env, ti.dag_run), ti.context)
                ti.rendered_map_index = clip(str(label), _LABEL_LIMIT)
                return ti.rendered_map_index
            except Exception as error:
                log.warning("Could not render map_index_template: %s", summarize(error))
        return None

    def _stop(self) -> None:
        if not self._is_stopped:
            self._is_stopped = True
            self._kill(AirflowTaskTerminated("The task was told to stop"))

    def _time_out(self) -> None:
        self._kill(AirflowTaskTimeout(f"The task ran for longer than its timeout of {self._assignment['timeout']:g}s"))

    def _kill(self, reason: BaseException) -> NoReturn:
        """Runs in a signal handler, on top of the task's own code, so `on_kill` finds the work still under way."""
        self._on_kill()
        raise reason

    def _kill_if_nudged(self) -> None:
        """No handler runs while the task waits in C code, as for a query, or once it has replaced the handler."""
        if self.await_nudge and self.await_nudge() and not self._on_kill_called.locked():
            self._was_nudged = True
            self._on_kill()

    def _on_kill(self) -> None:
        if self._operator is not None and self._on_kill_called.acquire(blocking=False):
            try:
                self._operator.on_kill()
            except Exception:
                log.exception("on_kill failed")
