"""What a DAG's author should know before it runs: settings that are not acted on, and pulls that may come too early."""

from collections.abc import Callable, Iterator

from kubedag.compiler.inputs import pulls_of
from kubedag.definitions.dag import DAG, KEPT
from kubedag.definitions.dialect import VERSION_VARIABLE
from kubedag.definitions.node import TaskNode
from kubedag.definitions.timetables import CronTriggerTimetable, DeltaTriggerTimetable

_NAMED_TASKS = 3

_MATTERS: dict[str, Callable[[TaskNode], object]] = {
    "wait_for_past_depends_before_skipping": lambda task: (
        task.depends_on_past and task.wait_for_past_depends_before_skipping
    ),
    "executor": lambda task: task.executor and "Kubernetes" not in task.executor,
    "resources": lambda task: task.resources,
}


def warnings_for(dag: DAG) -> list[str]:
    tasks = sorted(dag.tasks, key=lambda task: task.task_id)
    pulls = (warning for task in tasks for warning in _about_pulls(task))
    return [*_about_dag(dag), *_about_settings(tasks), *_about_containers(tasks), *pulls]


def _about_dag(dag: DAG) -> Iterator[str]:
    yield from (f"{name} is not acted on yet" for name, harmless in KEPT.items() if getattr(dag, name) != harmless)
    if dag.dialect.is_in_doubt and _has_other_dates_on_airflow_2(dag):
        yield (
            "its runs are dated as on Airflow 3: one period later than on Airflow 2, and with an empty data interval. "
            f"Set {VERSION_VARIABLE} to 2 or 3 to say which it was written for"
        )
    if not dag.tasks:
        yield "it has no tasks. A function with @task becomes one only when it is called inside the DAG"
    for name in dag.params:
        param = dag.params.get_param(name)
        if param.has_value and (misfit := param.misfit(param.value)):
            yield f"every run must give the param {name!r}, as its default does not fit: {misfit}"


def _has_other_dates_on_airflow_2(dag: DAG) -> bool:
    is_periodic = isinstance(dag.timetable, CronTriggerTimetable | DeltaTriggerTimetable)
    return is_periodic and dag.timetable is not dag.schedule


def _about_settings(tasks: list[TaskNode]) -> Iterator[str]:
    for name, matters in _MATTERS.items():
        if affected := [task for task in tasks if matters(task)]:
            yield f"{name} is not acted on yet ({_listed(affected)})"


def _about_containers(tasks: list[TaskNode]) -> Iterator[str]:
    affected: dict[str, list[TaskNode]] = {}
    for task in tasks:
        if notes := getattr(task.operator_class, "container_warnings", None):
            for note in notes(task.default_args | getattr(task, "partial_kwargs", vars(task))):
                affected.setdefault(note, []).append(task)
    yield from (f"{note} ({_listed(noted)})" for note, noted in affected.items())


def _listed(tasks: list[TaskNode]) -> str:
    more = f" and {len(tasks) - _NAMED_TASKS} more" if len(tasks) > _NAMED_TASKS else ""
    return f"task{'s' * (len(tasks) > 1)} {', '.join(task.task_id for task in tasks[:_NAMED_TASKS])}{more}"


def _about_pulls(task: TaskNode) -> Iterator[str]:
    pulled = {task_id for task_id, _ in pulls_of(task)}
    for task_id in sorted(pulled - task.upstream_task_ids - {task.task_id}):
        if not task.dag.has_task(task_id):
            yield f"task {task.task_id} pulls from {task_id!r}, and the DAG has no such task"
        elif not any(each.task_id == task_id for each in task.iter_relatives(upstream=True)):
            yield f"task {task.task_id} pulls from {task_id!r}, which is not upstream of it and may not have run"
