"""The context of a cached task, which notes whatever the task reads from it that its key does not cover."""

import sys
from functools import partial
from typing import Any

from kubedag.definitions.context import Context, Deferred
from kubedag.execution.task_instance import TaskInstance

_COVERED = frozenset({"var", "conn", "macros", "outlet_events", "test_mode", "map_index_template"})
"""Outputs, constants, and ways to the environment, which is in the key."""
_INSTANCES = ("ti", "task_instance")
_COVERED_OF_INSTANCE = frozenset({"xcom_push", "task_id", "dag_id", "log"})


class Watch:
    def __init__(self, ti: TaskInstance) -> None:
        self.reads: dict[str, Any] = {}
        """What has been read since this was last cleared. A value is noted only at its first read."""
        self._real = real = ti.context
        self._instance = _WatchedInstance(ti, self)
        self.context = _Mirrored(real, {name: Deferred(partial(self._read, name)) for name in real})
        self.context.unlisted = {name: Deferred(partial(self._read, name)) for name in real.unlisted}

    def _read(self, name: str) -> Any:
        if name in _INSTANCES:
            return self._instance
        value = self._real[name]
        if name not in _COVERED:
            self.reads[name] = value
        return value


class _Mirrored(Context):
    """What the task puts into its context is there for its callbacks and its `map_index_template`."""

    def __init__(self, real: Context, values: dict[str, Any]) -> None:
        super().__init__(values)
        self._real = real

    def __setitem__(self, key: str, value: Any) -> None:
        super().__setitem__(key, value)
        self._real[key] = value


class _WatchedInstance:
    def __init__(self, ti: TaskInstance, watch: Watch) -> None:
        vars(self).update(_ti=ti, _watch=watch)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return TaskInstance

    def __getattr__(self, name: str) -> Any:
        # A branch looks only at the graph, which is in the key.
        is_branching = sys._getframe(1).f_globals.get("__name__") == "kubedag.operators.branch"
        if name not in _COVERED_OF_INSTANCE and not is_branching:
            self._watch.reads[f"ti.{name}"] = None
        return getattr(self._ti, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._ti, name, value)

    def __repr__(self) -> str:
        self._watch.reads["ti.run_id"] = None
        return repr(self._ti)
