"""Stores one attempt's XComs, and measures those that other tasks expand over."""

from collections.abc import Mapping, Sequence
from typing import Any

from kubedag.channel import Channel, Objects
from kubedag.definitions.node import TaskNode
from kubedag.definitions.operator import BaseOperator
from kubedag.definitions.references import element_key
from kubedag.definitions.sequences import is_mappable
from kubedag.exceptions import UnmappableXComTypePushed, XComForMappingNotPushed
from kubedag.execution.selection import ABSENT, describe, select
from kubedag.wire import RETURN_KEY, Assignment, RunInfo, Stored, length_name
from kubedag.xcom import decode, encode, from_backend, through_backend


def backend_of(task: TaskNode) -> str | None:
    return task.xcom_backend or task.dag.xcom_backend


class Outputs:
    def __init__(self, node: TaskNode, run: RunInfo, assignment: Assignment, channel: Channel) -> None:
        self._node = node
        self._run = run
        self._assignment = assignment
        self._channel = channel
        self._pushed: dict[str, Stored] = {}

    def push(self, values: Mapping[str, Any], parts: Mapping[str, Any] | None = None) -> None:
        """Store all of the values, or none. `parts` of a large result are also stored apart, to be read by the item."""
        encoded = {key: self._encode(key, value) for key, value in values.items()}
        if parts and "object" in encoded.get(RETURN_KEY, ()) and not backend_of(self._node):
            encoded[RETURN_KEY]["parts"] = {
                name: self._store(f"{RETURN_KEY}-part-{number}", part, inline_limit=0, shown=False)
                for number, (name, part) in enumerate(parts.items())
            }
        for key, stored in encoded.items():
            self._channel.push(key, stored)
        self._pushed.update(encoded)

    def publish(self, operator: BaseOperator, result: Any) -> dict[str, int]:
        """Store what `execute` returned, and give the lengths that the assignment asks for."""
        values = _as_xcoms(operator, result) if operator.do_xcom_push else {}

        def read(key: str) -> Any:
            return values[key] if key in values else self.read_back(key)

        lengths, parts = {}, {}
        for path, may_be_absent in self._assignment["measure"]:
            value = select(self._node, path, read)
            is_absent = value is ABSENT or value is None
            if is_absent and not may_be_absent:
                raise XComForMappingNotPushed(f"{describe(self._node, path)} is expanded over, but there is none")
            if not (is_absent or is_mappable(value)):
                raise UnmappableXComTypePushed(
                    f"{describe(self._node, path)} is expanded over, so it must be a list, a tuple or a dict, "
                    f"not {type(value).__name__}"
                )
            lengths[length_name(path)] = 0 if is_absent else len(value)
            is_whole_xcom = len(path) == 1 and (path[0] in values or path[0] in self._pushed)
            if path and not is_whole_xcom and not is_absent:
                parts[length_name(path)] = value
        self.push(values, parts)
        return lengths

    def read_back(self, key: str) -> Any:
        """A value as it was when this attempt pushed it, since the task may have changed the object since."""
        return read_stored(self._node, self._pushed[key], self._channel) if key in self._pushed else ABSENT

    def _encode(self, key: str, value: Any) -> Stored:
        if not isinstance(key, str):
            raise TypeError(f"An XCom key must be text, not {key!r}")
        if backend := backend_of(self._node):
            index = self._assignment["index"]
            value = through_backend(
                backend,
                value,
                key=key,
                task_id=self._node.task_id,
                dag_id=self._run["dag_id"],
                run_id=self._run["run_id"],
                map_index=index[-1] if index else -1,
            )
        stored = self._store(key, value, self._assignment["inline_limit"], shown=True)
        if backend:
            stored["backend"] = backend
        return stored

    def _store(self, label: str, value: Any, inline_limit: int, *, shown: bool) -> Stored:
        text_keys = self._node.dag.xcom_text_keys
        return encode(
            value, objects=self._channel, label=label, inline_limit=inline_limit, text_keys=text_keys, shown=shown
        )


def read_stored(producer: TaskNode, stored: Stored, objects: Objects) -> Any:
    value = decode(stored, objects)
    # The backend is the one that the DAG names. Stored data never chooses code to run.
    backend = backend_of(producer)
    return from_backend(backend, value) if backend and "backend" in stored else value


def _as_xcoms(operator: BaseOperator, result: Any) -> dict[str, Any]:
    if count := operator.unpacked:
        if not isinstance(result, Sequence) or not is_mappable(result) or len(result) != count:
            got = f"{len(result)} values" if isinstance(result, tuple | list) else type(result).__name__
            raise ValueError(f"The DAG unpacks this task's result into {count} names, but it returned {got}")
        return {element_key(position): element for position, element in enumerate(result)}
    if result is None:
        return {}
    if not operator.multiple_outputs:
        return {RETURN_KEY: result}
    if not isinstance(result, Mapping):
        raise TypeError(f"With multiple_outputs a task must return a dict, not {type(result).__name__}")
    return {**result, RETURN_KEY: result}
