"""What people read of a run: its outline, instances, logs and XCom objects."""

import contextlib
import heapq
import json
import re
import time
from collections.abc import AsyncIterator, Callable
from typing import Final, Protocol, TypedDict, Unpack

from kubedag.wire import MAX_PREVIEW, RENDERED, Stored
from kubedag_controller.engine.graph import Graph
from kubedag_controller.engine.instance import Attempt, Instance, State
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.runs import details
from kubedag_controller.runs.details import Details, RowPage
from kubedag_controller.runs.logs import LogPage as LogPage
from kubedag_controller.runs.logs import Logs, LogSpan
from kubedag_controller.runs.picture import Framing, Picture, picture
from kubedag_controller.runs.run import Run, attempt_folder
from kubedag_controller.runs.summary import by_state
from kubedag_controller.runs.task_list import TaskList, task_list
from kubedag_controller.runs.timeline import Launching, Scope, Timeline, timeline
from kubedag_controller.store import NotFound, Store

MAX_PAGE: Final = 2000

_OBJECT: Final = re.compile(r"attempts/\d{1,18}-[a-z0-9-]{0,40}/(xcom|log)/\w[\w.-]{0,199}", re.ASCII)
_NOTABLE: Final = {
    State.FAILED: 0,
    State.UP_FOR_RETRY: 1,
    State.RUNNING: 2,
    State.UP_FOR_RESCHEDULE: 3,
    State.QUEUED: 4,
}


def is_object_name(name: object) -> bool:
    """Whether this can name a value or a log chunk. It cannot then name the journal, or leave the run's folder."""
    return isinstance(name, str) and _OBJECT.fullmatch(name) is not None


class TaskView(TypedDict):
    id: str
    after: list[str]
    edge_labels: dict[str, str]
    group: str | None
    depth: int
    """How many expansions it is in."""
    states: dict[str, int]
    """How many of its instances are in each state. Empty without a run."""


class GroupView(TypedDict):
    id: str
    group: str | None


class Outline(TypedDict):
    tasks: list[TaskView]
    """Upstream tasks first."""
    groups: list[GroupView]


class AttemptView(TypedDict):
    id: int
    try_number: int
    worker: str
    queued: float
    launched: float | None
    """When its Pod was asked for, unless that was already running."""
    started: float
    """In Unix seconds, like the other times."""
    ended: float | None
    outcome: str | None
    error: str


class InstanceView(TypedDict):
    task: str
    index: list[int]
    state: str
    tries: int
    label: str
    callback: int
    """Its number, if it is a callback that ran in a Pod of its own. Otherwise 0."""
    title: str
    xcom: dict[str, Stored]
    error: str
    traceback: str
    attempts: list[AttemptView]
    cleared: int
    """How many of the attempts were made before it was last cleared."""
    marked: bool
    started: float | None
    """Of its last try, unless it has been cleared since."""
    ended: float | None
    due: float | None
    """When it goes back into the queue."""
    waiting: str
    """What holds it back, if the controller that carries out the run knows."""


class Selection(TypedDict, total=False):
    state: str | None
    task: str | None
    index: list[int]
    """Only those whose path starts with this, or the placeholder that stands for them."""
    callbacks: bool
    per_task: int | None
    """At most this many of each task, preferring failed and active ones."""


class InstanceName(TypedDict):
    task: str
    index: list[int]
    callback: int


class Which(InstanceName):
    """One try of one instance."""

    try_number: int | None
    """None is the last."""


class Reader(Protocol):
    async def outline(self) -> Outline:
        """The graph of the run's own version of the DAG."""

    async def task_list(self, *, search: str, state: str, offset: int) -> TaskList: ...
    async def spec(self) -> DagSpec:
        """That version itself."""

    async def picture(self, framing: Framing) -> Picture: ...

    async def timeline(self, scope: Scope) -> Timeline: ...

    async def instances(self, offset: int, limit: int, **selection: Unpack[Selection]) -> list[InstanceView]:
        """A page of instances, upstream tasks first. It may be short; an empty one is the end."""

    async def log_page(self, task: str, index: list[int], *, callback: int, attempt: int, offset: int) -> LogPage:
        """Part of an attempt's log; none if no more is stored yet. A negative offset counts from the end."""

    async def read(self, name: str, offset: int, size: int) -> bytes: ...

    async def rows(self, task: str, index: list[int], *, state: str, search: str, offset: int) -> RowPage:
        """A page of a task's instances under an index. `search` is part of a label, or a whole index."""

    async def details(self, which: Which) -> Details: ...

    async def log_span(self, which: Which, *, after: str | None = None, before: str | None = None) -> LogSpan:
        """What lies next to a mark of an earlier span. With neither, the end."""

    async def rendered(self, which: Which) -> dict[str, str]:
        """The template fields, if any were kept."""

    async def value(self, which: Which, position: int) -> tuple[str, Stored]:
        """An XCom and its key, by its place among the keys of `details`."""


def outline_of(graph: Graph) -> Outline:
    return {
        "tasks": [
            {
                "id": node.id,
                "after": node.spec.after,
                "edge_labels": node.spec.edge_labels,
                "group": node.spec.group,
                "depth": len(node.scopes),
                "states": {},
            }
            for node in graph.ordered
        ],
        "groups": [{"id": group.id, "group": group.group} for group in graph.spec.groups],
    }


class RunReader:
    def __init__(
        self,
        run: Run,
        store: Store,
        why_waiting: Callable[[Instance], str] = lambda _: "",
        is_stopping: Callable[[int], bool] = lambda _: False,
        launching: Callable[[], Launching] = dict,
    ) -> None:
        self._run = run
        self._store = store
        self._why_waiting = why_waiting
        self._logs = Logs(run, store, is_stopping)
        self._launching = launching
        self._listed: tuple[Selection, list[Instance]] | None = None

    async def outline(self) -> Outline:
        engine = self._run.engine
        outline = outline_of(engine.graph)
        for task in outline["tasks"]:
            task["states"] = by_state(engine.table.counts[engine.graph.nodes[task["id"]]])
        return outline

    async def task_list(self, *, search: str, state: str, offset: int) -> TaskList:
        return task_list(self._run.engine, self._why_waiting, search, state, offset)

    async def spec(self) -> DagSpec:
        return self._run.spec

    async def picture(self, framing: Framing) -> Picture:
        return picture(self._run.engine.graph, self._run.engine.table.counts, framing)

    async def timeline(self, scope: Scope) -> Timeline:
        return timeline(self._run.engine, time.time(), self._launching(), scope)

    async def instances(self, offset: int, limit: int, **selection: Unpack[Selection]) -> list[InstanceView]:
        if self._listed is None or self._listed[0] != selection:
            self._listed = selection, self._select(selection)
        return [self._view(each) for each in self._listed[1][offset : offset + limit]]

    async def log_page(self, task: str, index: list[int], *, callback: int, attempt: int, offset: int) -> LogPage:
        instance = self._find(task, index, callback)
        if (found := next((each for each in instance.attempts if each.id == attempt), None)) is None:
            raise NotFound(f"{instance.title} has no attempt {attempt}")
        return await self._logs.page(instance, found, offset)

    async def log(
        self, task: str, index: list[int], *, callback: int = 0, try_number: int | None = None
    ) -> AsyncIterator[bytes]:
        """The log of all attempts of one try, by default the last, as far as it is stored."""
        instance, attempts = self._try(Which(task=task, index=index, callback=callback, try_number=try_number))
        for attempt in attempts:
            page = LogPage(b"", 0, False)
            while not page.complete and (page := await self._logs.page(instance, attempt, page.offset)).data:
                yield page.data

    async def read(self, name: str, offset: int, size: int) -> bytes:
        if not is_object_name(name):
            raise NotFound(name)
        return await self._store.get(self._run.folder + name, offset, size)

    async def rows(self, task: str, index: list[int], *, state: str, search: str, offset: int) -> RowPage:
        if (node := self._run.engine.graph.nodes.get(task)) is None:
            raise NotFound(f"the run has no task {task}")
        return details.rows(self._run.engine, node, tuple(index), state=state, search=search, offset=offset)

    async def details(self, which: Which) -> Details:
        instance, attempts = self._try(which)
        return details.details(self._run.engine, instance, attempts, self._why_waiting(instance))

    async def log_span(self, which: Which, *, after: str | None = None, before: str | None = None) -> LogSpan:
        instance, attempts = self._try(which)
        return await (
            self._logs.after(instance, attempts, after) if after else self._logs.before(instance, attempts, before)
        )

    async def rendered(self, which: Which) -> dict[str, str]:
        instance, attempts = self._try(which)
        # A container's attempt has none, and the one before it has.
        for attempt in attempts[:-4:-1]:
            with contextlib.suppress(NotFound, ValueError, RecursionError):
                text = attempt.result and attempt.result.get("rendered")
                fields = json.loads(
                    text or await self.read(attempt_folder(instance, attempt) + RENDERED, 0, MAX_PREVIEW)
                )
                if isinstance(fields, dict):
                    return {name: str(value) for name, value in fields.items()}
        return {}

    async def value(self, which: Which, position: int) -> tuple[str, Stored]:
        instance, attempts = self._try(which)
        if position >= len(values := list(details.values_of(attempts).items())):
            raise NotFound(f"{instance.title} has only {len(values)} XComs")
        key, stored = values[position]
        (bare := stored.copy()).pop("parts", None)
        return key[:1000], bare

    def _try(self, which: Which) -> tuple[Instance, list[Attempt]]:
        instance, number = self._find(which["task"], which["index"], which["callback"]), which["try_number"]
        attempts = [each for each in instance.attempts if each.try_number == (number or instance.tries)]
        if number and not attempts:
            raise NotFound(f"{instance.title} has no try {number}")
        return instance, attempts

    def _find(self, task: str, index: list[int], callback: int) -> Instance:
        if (instance := self._run.engine.find(task, tuple(index), callback)) is None:
            raise NotFound(f"the run has no instance {task}{index or ''}")
        return instance

    def _select(self, selection: Selection) -> list[Instance]:
        engine, task, state = self._run.engine, selection.get("task"), selection.get("state")
        prefix, most = tuple(selection.get("index", ())), selection.get("per_task")
        found: list[Instance] = []
        for node in (node for node in engine.graph.ordered if task in (None, node.id)):
            matches = [each for each in engine.table.under(node, prefix) if state in (None, each.state)]
            if most is not None and len(matches) > most:
                notable = heapq.nsmallest(most, matches, key=lambda each: _NOTABLE.get(each.state, len(_NOTABLE)))
                matches = sorted(notable, key=lambda each: each.index)
            found += matches
        if selection.get("callbacks"):
            found += (each for each in engine.callbacks if state in (None, each.state) and task in (None, each.node.id))
        return found

    def _view(self, instance: Instance) -> InstanceView:
        result = instance.result
        last_try = instance.last_try
        return {
            "task": instance.node.id,
            "index": list(instance.index),
            "state": instance.state.value,
            "tries": instance.tries,
            "label": result.get("label", "") if result else "",
            "callback": instance.serial,
            "title": instance.title,
            "xcom": instance.xcom,
            "error": instance.error,
            "traceback": result.get("traceback", "") if result else "",
            "attempts": [_attempt_view(each) for each in instance.attempts],
            "cleared": instance.cleared,
            "marked": instance.marked,
            "started": last_try[0].started if last_try else None,
            "ended": last_try[-1].ended if last_try else None,
            "due": instance.due,
            "waiting": self._why_waiting(instance),
        }


def _attempt_view(attempt: Attempt) -> AttemptView:
    return {
        "id": attempt.id,
        "try_number": attempt.try_number,
        "worker": attempt.worker,
        "queued": attempt.queued,
        "launched": attempt.launched,
        "started": attempt.started,
        "ended": attempt.ended,
        "outcome": attempt.result["outcome"] if attempt.result else None,
        "error": attempt.result.get("error", "") if attempt.result else "",
    }
