"""The shape of what `xcom_pull` gives: one value or a list, by how it was asked."""

from collections.abc import Callable, Iterable
from typing import Any

from kubedag.definitions.arguments import as_list
from kubedag.definitions.dag import DAG


def pull(
    values: Callable[[str, str, int | None], list[Any]],
    task_ids: str | Iterable[str],
    key: str,
    map_indexes: int | Iterable[int] | None,
    default: Any,
    *,
    dag: DAG,
) -> Any:
    """`values` gives what a task holds under a key, at one map index or at all. `default` stands in for nothing."""
    indexes = [None] if map_indexes is None else as_list(map_indexes)
    # Airflow 2 keeps no place for a missing value, and gives a list for a mapped task even if it has only one.
    missing = [] if dag.dialect.is_airflow_2 else [default]
    found = [value for task in as_list(task_ids) for index in indexes for value in values(task, key, index) or missing]
    if not isinstance(task_ids, str) or isinstance(map_indexes, Iterable):
        return found
    if not found:
        return default
    gathers = dag.dialect.is_airflow_2 and map_indexes is None and dag.get_task(task_ids).expansion_path
    return found if gathers or len(found) > 1 else found[0]
