"""One task and one instance as people look at them, in replies whose size depends on no value, width or error."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import Final, TypedDict

from kubedag.wire import RETURN_KEY, Stored
from kubedag_controller.engine.engine import Engine
from kubedag_controller.engine.graph import Node
from kubedag_controller.engine.instance import Attempt, Index, Instance, State
from kubedag_controller.runs.summary import by_state

MAX_ROWS: Final = 100
_TRIES: Final = 100
_UPSTREAM: Final = 30
_KEYS: Final = 100
_KEY: Final = 250
_LINE: Final = 200
_ERROR: Final = 1000
_TRACEBACK: Final = 8100


class Row(TypedDict):
    index: list[int]
    label: str
    state: str
    tries: int
    started: float | None
    ended: float | None
    error: str


class RowPage(TypedDict):
    depth: int
    """How many expansions the task is in."""
    states: dict[str, int]
    """Of all instances under the index that match the search, whatever state was asked for."""
    total: int
    rows: list[Row]


class TryView(TypedDict):
    number: int
    outcome: str | None
    """Of its last attempt. None while that runs."""
    cleared: bool
    started: float
    ended: float | None


class Chosen(TryView):
    worker: str
    attempts: list[int]
    """Their ids."""
    error: str
    traceback: str
    origin: str
    keys: list[str]
    """Its first XCom keys."""
    key_count: int


class Upstream(TypedDict):
    task: str
    index: list[int]
    states: dict[str, int]
    rules_out: bool
    """It is a branch or a short circuit that did not choose this task."""


class Details(Row):
    title: str
    placeholder: bool
    marked: bool
    due: float | None
    waiting: str
    stopped: str
    """Why the run gave it up."""
    rule: str
    upstream: list[Upstream]
    """The tasks that it depends on, unless it has got past them. Those that have not simply succeeded come first."""
    upstream_count: int
    callbacks: list[tuple[int, str, str]]
    """The number, event and state of those that ran in a Pod of their own."""
    history: list[TryView]
    """Its latest tries."""
    chosen: Chosen | None


def rows(engine: Engine, node: Node, prefix: Index, *, state: str, search: str, offset: int) -> RowPage:
    found = engine.table.under(node, prefix)
    if search := search.casefold():
        found = [each for each in found if search in _label(each).casefold() or _is_at(each, search)]
    states = by_state(Counter(each.state for each in found) if prefix or search else engine.table.counts[node])
    if state:
        found = [each for each in found if each.state == state]
    page = [_row(each, _LINE) for each in found[offset : offset + MAX_ROWS]]
    return {"depth": len(node.scopes), "states": states, "total": len(found), "rows": page}


def details(engine: Engine, instance: Instance, attempts: list[Attempt], waiting: str) -> Details:
    """`attempts` are those of the try to tell more about."""
    tries = [list(group) for _, group in groupby(instance.attempts, lambda each: each.try_number)]
    upstream = _upstream(engine, instance)
    own = [each for each in engine.callbacks if each.key[:2] == instance.key[:2]]
    return {
        **_row(instance, _ERROR),
        "title": instance.title,
        "placeholder": instance.is_placeholder,
        "marked": instance.marked,
        "due": instance.due,
        "waiting": waiting[:_ERROR],
        "stopped": (instance.stopped and engine.reason) or "",
        "rule": instance.node.rule,
        "upstream": upstream[:_UPSTREAM],
        "upstream_count": len(upstream),
        "callbacks": [(each.serial, each.callback or "", each.state.value) for each in own[-_TRIES:]],
        "history": [_try(instance, each) for each in tries[-_TRIES:]],
        "chosen": _chosen(instance, attempts) if attempts else None,
    }


def values_of(attempts: list[Attempt]) -> dict[str, Stored]:
    """A try's XComs, with the return value first."""
    values = (attempts[-1].result or {"outcome": "interrupted"}).get("xcom", {}) if attempts else {}
    return {RETURN_KEY: values[RETURN_KEY]} | values if RETURN_KEY in values else values


def _label(instance: Instance) -> str:
    return result.get("label", "") if (result := instance.result) else ""


def _is_at(instance: Instance, search: str) -> bool:
    return search[0].isdecimal() and ",".join(map(str, instance.index)) == search


def _row(instance: Instance, room: int) -> Row:
    last_try = instance.last_try
    return {
        "index": list(instance.index),
        "label": _label(instance)[:_KEY],
        "state": instance.state.value,
        "tries": instance.tries,
        "started": last_try[0].started if last_try else None,
        "ended": last_try[-1].ended if last_try else None,
        "error": instance.error[:room],
    }


def _try(instance: Instance, attempts: list[Attempt]) -> TryView:
    last = attempts[-1]
    return {
        "number": last.try_number,
        "outcome": last.result["outcome"] if last.result else None,
        "cleared": last.try_number <= instance.tries_before,
        "started": attempts[0].started,
        "ended": last.ended,
    }


def _chosen(instance: Instance, attempts: list[Attempt]) -> Chosen:
    result, values = attempts[-1].result or {"outcome": "interrupted"}, values_of(attempts)
    return {
        **_try(instance, attempts),
        "worker": attempts[-1].worker,
        "attempts": [each.id for each in attempts],
        "error": result.get("error", "")[:_ERROR],
        "traceback": result.get("traceback", "")[-_TRACEBACK:],
        "origin": result.get("origin", ""),
        "keys": [key[:_KEY] for key in list(values)[:_KEYS]],
        "key_count": len(values),
    }


def _upstream(engine: Engine, instance: Instance) -> list[Upstream]:
    node = instance.node
    is_held = instance.state in (State.PENDING, State.SKIPPED, State.UPSTREAM_FAILED)
    if not is_held or instance.result or instance.marked or instance.stopped:
        return []
    found: list[Upstream] = []
    for before in _watched(engine, node):
        prefix = instance.index[: node.shared_depth(before)]
        seen = engine.table.under(before, prefix)
        states = by_state(Counter(each.state for each in seen))
        # Looking at results decodes each row of a packed run, and one that was ruled out would be skipped.
        choosers = () if instance.state is State.UPSTREAM_FAILED else seen
        rules_out = any(node.id in result.get("skip", ()) for each in choosers if (result := each.result))
        found.append({"task": before.id, "index": list(prefix), "states": states, "rules_out": rules_out})
    return sorted(found, key=lambda each: (not each["rules_out"], set(each["states"]) == {State.SUCCESS}))


def _watched(engine: Engine, node: Node) -> Iterable[Node]:
    return (each for each in engine.graph.ordered if any(watch.watcher is node for watch in each.watches))
