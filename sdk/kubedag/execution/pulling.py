"""The shape of what `xcom_pull` gives: one value or a list, by how it was asked."""

from collections.abc import Callable, Iterable
from typing import Any

from kubedag.definitions.arguments import as_list


def pull(
    values: Callable[[str, str, int | None], list[Any]],
    task_ids: str | Iterable[str],
    key: str,
    map_indexes: int | Iterable[int] | None,
    default: Any,
) -> Any:
    """`values` gives what a task holds under a key, at one map index or at all. `default` stands in for nothing."""
    indexes = [None] if map_indexes is None else as_list(map_indexes)
    found = [
        value for task in as_list(task_ids) for index in indexes for value in values(task, key, index) or [default]
    ]
    asked_for_one = isinstance(task_ids, str) and not isinstance(map_indexes, Iterable)
    return found[0] if asked_for_one and len(found) == 1 else found
