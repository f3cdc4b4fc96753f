"""How wide an expansion is, from the lengths that producers reported."""

import math
from collections.abc import Callable, Iterable
from typing import Any, Final

from kubedag.wire import RETURN_KEY, length_name
from kubedag_controller.engine.graph import Graph
from kubedag_controller.engine.instance import Instance, State
from kubedag_controller.engine.table import Table
from kubedag_controller.resources.references import Fixed, Joined, Output, ParamValue, Source, leaves, producers

_JOINS: Final[dict[str, Callable[[Iterable[int]], int]]] = {"shortest": min, "longest": max, "sum": sum}


def is_known_from_start(factors: list[Source]) -> bool:
    return all(isinstance(leaf, Fixed | ParamValue) for leaf in leaves(factors))


class Widths:
    """Answers for the next expansion of a placeholder, once its producers have ended."""

    def __init__(self, graph: Graph, table: Table, params: dict[str, Any]) -> None:
        self._graph = graph
        self._table = table
        self._params = params

    def void(self, placeholder: Instance) -> State | None:
        """The state that the placeholder ends in if a producer gave nothing to expand over."""
        states = set()
        for name in producers(_factors(placeholder)):
            prefix = self._view(placeholder, name)
            first = self._table.under(self._graph.nodes[name], prefix)[0]
            if len(first.index) <= len(prefix):
                states.add(State.FAILED if first.marked and not first.xcom else first.state)
        if states & {State.FAILED, State.UPSTREAM_FAILED}:
            return State.UPSTREAM_FAILED
        return State.SKIPPED if State.SKIPPED in states else None

    def width(self, placeholder: Instance) -> int:
        return math.prod(self._length(placeholder, factor) for factor in _factors(placeholder))

    def _length(self, placeholder: Instance, source: Source) -> int:
        match source:
            case Fixed(length):
                return length
            case ParamValue(name):
                return len(self._params[name])
            case Joined(how, parts):
                return _JOINS[how](self._length(placeholder, part) for part in parts)
            case Output():
                return self._output_length(placeholder, source)
        raise AssertionError(f"only a runner can measure {source}")

    def _output_length(self, placeholder: Instance, output: Output) -> int:
        producer, prefix = self._graph.nodes[output.task], self._view(placeholder, output.task)
        if len(prefix) < len(producer.scopes) and not output.flatten:
            named = self._table.holders(producer, prefix, str(output.path[0])) if output.path else []
            return len(named or self._table.holders(producer, prefix, RETURN_KEY))
        name = length_name(output.path)
        results = (instance.result for instance in self._table.under(producer, prefix))
        return sum(result.get("lengths", {}).get(name, 0) for result in results if result)

    def _view(self, placeholder: Instance, task: str) -> tuple[int, ...]:
        return placeholder.index[: placeholder.node.shared_depth(self._graph.nodes[task])]


def _factors(placeholder: Instance) -> list[Source]:
    return placeholder.node.scopes[len(placeholder.index)].factors
