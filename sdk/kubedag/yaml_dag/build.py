"""The graph of a DAG written in YAML. The controller has checked the spec and filled in its defaults and edges."""

from collections.abc import Mapping
from typing import Any

from kubedag.definitions.arguments import NOTSET
from kubedag.definitions.dag import DAG
from kubedag.definitions.params import Param
from kubedag.definitions.task_group import TaskGroup
from kubedag.yaml_dag.references import References
from kubedag.yaml_dag.task import YamlTask


def build_dag(dag_id: str, spec: Mapping[str, Any]) -> DAG:
    params = {
        each["name"]: Param(
            NOTSET if each.get("required") else each.get("default"),
            each.get("description"),
            schema=each.get("schema", {}),
        )
        for each in spec.get("params", ())
    }
    dag = DAG(
        dag_id,
        spec.get("description"),
        schedule=spec.get("schedule"),
        tags=spec.get("tags"),
        params=params,
        render_template_as_native_obj=spec.get("nativeTemplates", False),
    )
    groups = {each["id"]: each for each in spec.get("groups", ())}

    def group_named(group_id: str | None) -> TaskGroup:
        if group_id is not None and group_id not in dag.task_group_dict:
            TaskGroup(group_id, prefix_group_id=False, parent_group=group_named(groups[group_id].get("group")))
        return dag.task_group if group_id is None else dag.task_group_dict[group_id]

    tasks = [YamlTask(each, group_named(each.get("group"))) for each in spec["tasks"]]
    # References come second, as they may name a task that is listed later. Outer groups were made before inner ones.
    for group_id, group in dag.task_group_dict.items():
        group.expansion = References(group.parent_group or group).expansion(groups[group_id])
    for task in tasks:
        task.expansion = task.references.expansion(task.spec)
        task.set_upstream([dag.get_task(before) for before in task.spec.get("after", ())])
    return dag
