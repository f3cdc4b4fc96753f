"""References as YAML writes them, such as `{fromTask: extract}`, turned into those that Python DAGs hold."""

from collections.abc import Mapping
from typing import Any

from kubedag.definitions.expansion import Expansion, KeywordSets, Product
from kubedag.definitions.params import DagParam
from kubedag.definitions.references import ConcatXComArg, LiteralValue, PlainXComArg, ZipXComArg
from kubedag.definitions.sequences import NO_FILL
from kubedag.definitions.task_group import MappedArgument, TaskGroup
from kubedag.exceptions import AirflowException


class References:
    """Reads the references of something that is in one group."""

    def __init__(self, group: TaskGroup) -> None:
        self._group = group

    def argument(self, value: Any) -> Any:
        match value:
            case {"fromTask": task_id}:
                output = PlainXComArg(self._group.dag.get_task(task_id), path=tuple(value.get("path", ())))
                return output.flatten() if value.get("flatten") else output
            case {"fromParam": name}:
                return DagParam(self._group.dag, name)
            case {"fromItem": name}:
                return self._item(name)
            case {"literal": inner, **rest} if not rest:
                return LiteralValue(inner)
            case dict():
                return self.arguments(value)
            case list():
                return [self.argument(item) for item in value]
        return value

    def arguments(self, named: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.argument(value) for name, value in named.items()}

    def expansion(self, spec: Mapping[str, Any]) -> Expansion | None:
        if spec.get("expandKwargs") is not None:
            return KeywordSets(self._source(spec["expandKwargs"]), fixed=spec.get("args", ()))
        if expand := spec.get("expand"):
            # The API server does not keep the order of a map's keys.
            return Product({name: self._source(expand[name]) for name in sorted(expand)})
        return None

    def _source(self, value: Any) -> Any:
        match value:
            case {"zip": parts}:
                return ZipXComArg([self._source(part) for part in parts], value.get("fill", NO_FILL))
            case {"concat": parts}:
                return ConcatXComArg([self._source(part) for part in parts])
        return self.argument(value)

    def _item(self, name: str) -> MappedArgument:
        """Of the innermost group that expands over the name, or else the innermost whose items could hold any name."""
        inside_out = self._group.expansion_path[::-1]
        named: list[Expansion] = [each for each in inside_out if isinstance(each, Product) and name in each.names]
        for expansion in named or [each for each in inside_out if isinstance(each, KeywordSets)]:
            return MappedArgument(expansion, name)
        raise AirflowException(f"No group around this task expands over {name!r}")
