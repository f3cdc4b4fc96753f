"""What a task reads, and what it writes besides assets: only lineage events use these."""

from collections.abc import Iterable
from typing import Any

from kubedag.definitions.assets import SingleAsset
from kubedag.definitions.node import TaskNode
from kubedag.names import normal_uri, without_password


def lineage_fields(task: TaskNode) -> dict[str, Any]:
    inlets = sorted({each.expression() for each in task.inlets if isinstance(each, SingleAsset)})
    return {"inlets": inlets, "reads": _datasets(task.inlets), "writes": _datasets(task.outlets)}


def _datasets(entities: Iterable[Any]) -> list[dict[str, str]]:
    found = sorted(set(filter(None, map(_dataset, entities))))
    return [{"namespace": namespace, "name": name} if namespace else {"name": name} for namespace, name in found]


def _dataset(entity: Any) -> tuple[str, str] | None:
    """By the names of its classes, which belong to packages that need not be installed."""
    kinds = {kind.__name__ for kind in type(entity).__mro__ if kind.__module__.startswith(("airflow.", "openlineage."))}
    if "File" in kinds and entity.url:
        return "", normal_uri(without_password(str(entity.url)))
    if "Table" in kinds:
        return without_password(str(entity.cluster)), f"{entity.database}.{entity.name}"
    if "Dataset" in kinds and entity.name:
        return without_password(str(entity.namespace)), str(entity.name)
    return None
