"""The DAG: a graph of tasks, with the settings that apply to a run as a whole."""

from __future__ import annotations

import graphlib
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, Self

from kubedag.definitions import scope
from kubedag.definitions.arguments import NOTSET, as_duration, as_list, as_moment, unknown_arguments
from kubedag.definitions.deadlines import DeadlineAlert
from kubedag.definitions.dialect import Dialect, calling_frame
from kubedag.definitions.ids import Ids, check_id
from kubedag.definitions.params import DagParam, ParamsDict
from kubedag.definitions.settings import Callbacks, OwnOptions, configure
from kubedag.definitions.task_group import TaskGroup
from kubedag.definitions.timetables import timetable_for
from kubedag.exceptions import AirflowDagCycleException, ParamValidationError, TaskNotFound

if TYPE_CHECKING:
    import jinja2

    from kubedag.decorators.task import TaskDecorators
    from kubedag.definitions.node import TaskNode
    from kubedag.layout import Layout
    from kubedag.testing import FinishedRun

KEPT: Final[Mapping[str, Any]] = {"access_control": None, "allowed_run_types": None}
"""Arguments that are stored but not acted on, each with the value at which that makes no difference."""

_COSMETIC: Final = (
    *("dag_display_name", "owner_links", "default_view", "orientation"),
    *("disable_bundle_versioning", "rerun_with_latest_version"),
)


class DAG(OwnOptions):
    """Tasks join it inside `with dag:`, or by `dag=`. It also takes the arguments in `KEPT`."""

    def __init__(
        self,
        dag_id: str,
        description: str | None = None,
        *,
        schedule: Any = None,
        start_date: datetime | str | None = None,
        end_date: datetime | str | None = None,
        catchup: bool = False,
        resume_after: datetime | str | None = None,
        max_active_runs: int = 16,
        max_consecutive_failed_dag_runs: int = 0,
        is_paused_upon_creation: bool | None = None,
        deadline: DeadlineAlert | Iterable[DeadlineAlert] | None = None,
        sla_miss_callback: Callable[..., object] | Iterable[Callable[..., object]] | None = None,
        retention: Mapping[str, Any] | None = None,
        default_args: Mapping[str, Any] | None = None,
        params: Mapping[str, Any] | None = None,
        tags: Collection[str] | None = None,
        doc_md: str | None = None,
        max_active_tasks: int = 16,
        dagrun_timeout: timedelta | float | None = None,
        fail_fast: bool = False,
        on_success_callback: Callbacks = None,
        on_failure_callback: Callbacks = None,
        template_searchpath: str | Path | Iterable[str | Path] | None = None,
        template_undefined: type[jinja2.Undefined] | None = None,
        user_defined_macros: Mapping[str, Any] | None = None,
        user_defined_filters: Mapping[str, Callable[..., Any]] | None = None,
        jinja_environment_kwargs: Mapping[str, Any] | None = None,
        render_template_as_native_obj: bool = False,
        auto_register: bool = True,
        reuse_pods: bool | None = None,
        xcom_backend: str | type | None = None,
        xcom_text_keys: bool | None = None,
        disruption_retries: int | None = None,
        retry_memory: Mapping[str, Any] | None = None,
        pod: Mapping[str, Any] | None = None,
        requirements: str | Path | Iterable[str | Path] | None = None,
        schedule_interval: Any = NOTSET,
        timetable: Any = None,
        concurrency: int | None = None,
        fail_stop: bool = False,
        **others: Any,
    ) -> None:
        check_id(dag_id)
        if unknown := others.keys() - {*KEPT, *_COSMETIC}:
            raise unknown_arguments(f"DAG {dag_id!r}", unknown, [*DAG.__init__.__annotations__, *KEPT, *_COSMETIC])
        vars(self).update(dict.fromkeys(_COSMETIC), **{**KEPT, "dag_display_name": dag_id, **others})
        self.dag_id = dag_id
        self.description = description
        self.doc_md = doc_md
        self.auto_register = auto_register

        self.default_args = dict(default_args or {})
        self.params = ParamsDict(params)
        self.params.update(self.default_args.pop("params", None) or {})

        caller = calling_frame()
        self.dialect = Dialect(caller, has_schedule_interval=schedule_interval is not NOTSET)
        self.tags: Collection[str] = (list if self.dialect.is_airflow_2 else set)(as_list(tags))

        schedules = [each for each in (schedule, schedule_interval, timetable) if each not in (None, NOTSET)]
        if len(schedules) > 1:
            raise ValueError(f"DAG {dag_id!r} takes only one of schedule, schedule_interval and timetable")
        self.schedule = self.schedule_interval = schedules[0] if schedules else None
        start_date = start_date or self.default_args.get("start_date")
        end_date = end_date or self.default_args.get("end_date")
        self.start_date = as_moment(start_date) if start_date else None
        self.end_date = as_moment(end_date) if end_date else None
        self.timetable = timetable_for(self.schedule, self.timezone, data_intervals=self.dialect.is_airflow_2)
        self.catchup = bool(catchup)
        self.resume_after = as_moment(resume_after) if resume_after else None
        self.max_active_runs = max_active_runs
        self.max_consecutive_failed_dag_runs = max_consecutive_failed_dag_runs
        self.is_paused_upon_creation = is_paused_upon_creation
        self.retention = _retention(retention or {})

        self.deadline = deadline
        self.deadlines: list[DeadlineAlert] = as_list(deadline)
        if not all(isinstance(each, DeadlineAlert) for each in self.deadlines):
            raise TypeError(f"DAG {dag_id!r}: deadline is a DeadlineAlert or a list of them, not {deadline!r}")
        self.sla_miss_callback = sla_miss_callback

        self.max_active_tasks = concurrency or max_active_tasks
        self.dagrun_timeout = None if dagrun_timeout is None else as_duration(dagrun_timeout)
        self.fail_fast = fail_fast or fail_stop
        self.on_success_callback = on_success_callback
        self.on_failure_callback = on_failure_callback
        own = {"reuse_pods": reuse_pods, "xcom_backend": xcom_backend, "disruption_retries": disruption_retries}
        configure(self, {**own, "retry_memory": retry_memory, "pod": pod})
        self.requirements = [str(each) for each in as_list(requirements)]
        """What pip is to install, or requirements files by their paths from the DAG's folder."""

        self.template_searchpath = [str(folder) for folder in as_list(template_searchpath)]
        self.template_undefined = template_undefined
        self.user_defined_macros = user_defined_macros
        self.user_defined_filters = user_defined_filters
        self.jinja_environment_kwargs = jinja_environment_kwargs
        self.render_template_as_native_obj = render_template_as_native_obj

        self.fileloc = self.built_in = caller.f_code.co_filename
        self.built_at = caller.f_lineno
        self.layout: Layout | None = None
        """Of its project. Loading sets it, and points `fileloc` at the loaded file even if a factory built the DAG."""
        self.xcom_text_keys = self.dialect.is_for_airflow if xcom_text_keys is None else xcom_text_keys
        """Dict keys reach the next task as text. Airflow does that, and code that ran on it looks them up so."""

        self.ids = Ids()
        self.task_dict: dict[str, TaskNode] = {}
        self.task_group_dict: dict[str, TaskGroup] = {}
        self.edge_info: dict[str, dict[str, dict[str, str]]] = {}
        self.task_group = TaskGroup(None, dag=self)

    def __enter__(self) -> Self:
        self.task_group.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self.task_group.__exit__()
        if self.auto_register and scope.collectors:
            scope.collectors[-1].append(self)

    def __repr__(self) -> str:
        return f"<DAG: {self.dag_id}>"

    @property
    def safe_dag_id(self) -> str:
        return self.dag_id.replace(".", "__dot__")

    @property
    def folder(self) -> str:
        return str(Path(self.fileloc).absolute().parent)

    @property
    def relative_fileloc(self) -> str:
        file, dags = Path(self.fileloc), self.layout and self.layout.dags
        return file.relative_to(dags).as_posix() if dags and file.is_relative_to(dags) else file.name

    @property
    def template_folders(self) -> list[Path]:
        """Where template files are looked for. Relative search paths start at the DAG's folder, or else at its home."""
        folders = [Path(self.folder)]
        for each in self.template_searchpath:
            folders.append(Path(self.folder, each))
            if self.layout and self.layout.home:
                folders.append(self.layout.relocated(each) or self.layout.home / each)
        return list(dict.fromkeys(folders))

    @property
    def timezone(self) -> tzinfo:
        return (self.start_date and self.start_date.tzinfo) or UTC

    @property
    def owner(self) -> str:
        return ", ".join(sorted({task.owner for task in self.tasks}))

    @property
    def tasks(self) -> list[TaskNode]:
        return list(self.task_dict.values())

    @property
    def task_ids(self) -> list[str]:
        return list(self.task_dict)

    @property
    def roots(self) -> list[TaskNode]:
        return self.task_group.roots

    @property
    def leaves(self) -> list[TaskNode]:
        return [task for task in self.tasks if not task.downstream_task_ids]

    @property
    def teardowns(self) -> list[TaskNode]:
        return [task for task in self.tasks if task.is_teardown]

    @property
    def task(self) -> TaskDecorators:
        """`@dag.task` is `@task(dag=dag)`."""
        from kubedag.decorators.task import TaskDecorators

        return TaskDecorators(dag=self)

    def has_task(self, task_id: str) -> bool:
        return task_id in self.task_dict

    def get_task(self, task_id: str) -> TaskNode:
        if task_id not in self.task_dict:
            raise TaskNotFound(f"DAG {self.dag_id!r} has no task {task_id!r}")
        return self.task_dict[task_id]

    def add_task(self, task: TaskNode) -> None:
        if task.get_dag() is not self:
            (scope.group_for(self) or self.task_group).add(task)

    def add_tasks(self, tasks: Iterable[TaskNode]) -> None:
        for task in tasks:
            self.add_task(task)

    def set_dependency(self, upstream_task_id: str, downstream_task_id: str) -> None:
        self.get_task(upstream_task_id).set_downstream(self.get_task(downstream_task_id))

    def param(self, name: str, default: Any = NOTSET) -> DagParam:
        """Declare a param, and give a reference to its value to pass to tasks."""
        return DagParam(self, name, default)

    def get_template_env(self, *, force_sandboxed: bool = False) -> jinja2.Environment:
        from kubedag.templating.environment import environment

        return environment(self, native=self.render_template_as_native_obj and not force_sandboxed)

    def topological_sort(self) -> list[TaskNode]:
        """Every task after its upstream tasks, in an order that depends on the graph alone."""
        sorter = graphlib.TopologicalSorter({task.task_id: sorted(task.upstream_task_ids) for task in self.tasks})
        try:
            sorter.prepare()
        except graphlib.CycleError as error:
            raise AirflowDagCycleException(f"DAG {self.dag_id!r} has a cycle: {' >> '.join(error.args[1])}") from None
        ordered: list[str] = []
        while ready := sorted(sorter.get_ready(), key=_by_number):
            ordered += ready
            sorter.done(*ready)
        return [self.task_dict[task_id] for task_id in ordered]

    def validate(self) -> None:
        """Raise for what no single line of the file could see: a cycle, or a param that no run could fill."""
        self.topological_sort()
        for name in self.params:
            param = self.params.get_param(name)
            param.check_json(f"The default of the DAG's param {name!r}")
            if (misfit := param.misfit(param.value)) and self.schedule is not None:
                raise ParamValidationError(
                    f"DAG {self.dag_id!r} has a schedule, so param {name!r} needs a default that fits: {misfit}"
                )

    def test(
        self,
        run_conf: Mapping[str, Any] | None = None,
        logical_date: datetime | None = None,
        *,
        execution_date: datetime | None = None,
        run_after: datetime | None = None,
    ) -> FinishedRun:
        """Run the DAG to its end in this process, where a debugger and a test's patches reach its tasks."""
        from kubedag.testing import run_here

        moment = logical_date or execution_date or run_after
        return run_here(self, dict(run_conf or {}), as_moment(moment) if moment else None)


def _retention(given: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise TypeError(f"retention is a dict such as {{'runs': 50, 'age': timedelta(days=7)}}, not {given!r}")
    if unknown := given.keys() - {"runs", "age"}:
        raise unknown_arguments("retention", unknown, ("runs", "age"))
    return {name: value for name, value in given.items() if value is not None}


def _by_number(task_id: str) -> tuple[str, str]:
    """So that load_2 comes before load_10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), task_id), task_id
