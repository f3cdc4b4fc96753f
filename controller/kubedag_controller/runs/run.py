"""A run as it is stored: what it began with, and the engine that its journal leads to."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, NotRequired, Self, TypedDict

from kubedag.collector import collector_paused
from kubedag.names import slug
from kubedag.wire import AssetEvent, RunInfo, RunType
from kubedag_controller.engine.engine import Engine
from kubedag_controller.engine.facts import from_record
from kubedag_controller.engine.graph import Graph
from kubedag_controller.engine.instance import Attempt, Instance
from kubedag_controller.engine.news import RunNews
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.resources.params import resolve_params
from kubedag_controller.resources.pod import PodOptions
from kubedag_controller.resources.shapes import check_dates, check_shape
from kubedag_controller.runs import dates, packing
from kubedag_controller.runs.summary import summarize
from kubedag_controller.store import Store, journal


@dataclass(frozen=True)
class Header:
    namespace: str
    name: str
    uid: str
    dag: str
    """The DAG's name in Kubernetes."""
    dag_id: str
    run_id: str
    run_type: RunType
    logical_date: str
    created: str
    conf: dict[str, Any]
    only_task: str | None = None
    """Set for a local run of one task alone."""
    interval: list[str] | None = None
    ticks: list[str | None] | None = None
    next_due: str | None = None
    events: list[AssetEvent] = field(default_factory=list)
    first_uid: str | None = None
    """Set once it has been restored. Its journal moves to the new UID, and its values and logs stay under this."""
    is_trial: bool = False
    """It runs a private copy of the DAG, for `kubedag run --cluster`."""

    @property
    def lasting_id(self) -> str:
        return self.first_uid or self.uid


class _Saved(TypedDict):
    run: Header
    params: dict[str, Any]
    changes: dict[str, str]
    has_turn: bool
    reopened: NotRequired[int]
    started: float


def run_folder(namespace: str, uid: str) -> str:
    """Keyed by UID, so that a run created again under the same name shares nothing with the old one."""
    return f"namespaces/{namespace}/runs/{uid}/"


def journal_folder(namespace: str, uid: str) -> str:
    return f"{run_folder(namespace, uid)}journal/"


def attempt_folder(instance: Instance, attempt: Attempt) -> str:
    """Relative to the run's folder. The number alone makes it unique; the rest is for people."""
    return f"attempts/{attempt.id}-{slug(instance.title, 40)}/"


def log_chunk(attempt_folder: str, number: int) -> str:
    return f"{attempt_folder}log/{number:08}"


class Run:
    def __init__(self, header: Header, spec: DagSpec, *, params: dict[str, Any], started: float) -> None:
        self.header = header
        self.spec = spec
        self.folder = run_folder(header.namespace, header.lasting_id)
        graph = Graph(spec, header.only_task)
        alarms, left_out = dates.alarms(spec, header), dates.left_out(spec, header)
        self.engine = Engine(graph, params=params, started=started, alarms=alarms, left_out=left_out)
        self.changes: dict[str, str] = {}
        """What each action has done to it, by the action's UID."""
        self.has_turn = True
        """False while maxActiveRuns holds back a run that was cleared after its end, or was late before its start."""
        self.reopened = 0
        """How often it has gone on after its end."""
        self.journal_keys: list[str] = []
        """The objects that its journal had when it was loaded."""

    @classmethod
    def prepare(cls, header: Header, spec: DagSpec, now: float) -> Self:
        """`spec` is a resolved one. Raises Invalid if the conf does not fit its params."""
        return cls(header, spec, params=resolve_params(spec, header.conf), started=now)

    @classmethod
    def begin(cls, header: Header, spec: DagSpec, now: float) -> Self:
        run = cls.prepare(header, spec, now)
        run.engine.news.append(RunNews("began", now))
        run.engine.begin()
        return run

    @classmethod
    async def load(cls, store: Store, namespace: str, uid: str, *, to_read: bool = False) -> Self | None:
        """With `to_read` it cannot be carried on, and a wide run that has ended opens much sooner."""
        history = await journal.read(store, journal_folder(namespace, uid))
        if history is None:
            return None
        try:
            run = cls.replay(history.snapshot, history.records, to_read=to_read)
            if (run.header.namespace, run.header.uid) != (namespace, uid):
                raise ValueError(f"it is the journal of run {run.header.uid}")
            # Whatever its status cannot be made from would otherwise fail later, and stop the controller.
            summarize(run.engine)
        except Exception as error:
            raise journal.Damaged(f"the journal of run {uid} cannot be replayed: {error!r}") from error
        run.journal_keys = history.keys
        return run

    @classmethod
    @collector_paused
    def replay(cls, saved: dict[str, Any], records: list[Any], *, to_read: bool = False) -> Self:
        check_shape(_Saved, saved, "snapshot")
        spec, header = DagSpec.model_validate(saved["spec"]), Header(**saved["run"])
        start, end = header.interval or (None, None)
        before, after = header.ticks or (None, None)
        check_dates(header.logical_date, header.created, header.next_due, start, end, before, after)
        if header.only_task not in (None, *(task.id for task in spec.tasks)):
            raise ValueError(f"it has no task {header.only_task}")
        run = cls(header, spec, params=saved["params"], started=saved["started"])
        run.changes, run.has_turn = saved["changes"], saved["has_turn"]
        run.reopened = saved.get("reopened", 0)
        packing.restore(run.engine, saved["state"], lazily=to_read and not records)
        for record in records:
            run.engine.apply(from_record(record))
        run.engine.news.clear()
        return run

    def restore_as(self, uid: str) -> None:
        self.header = replace(self.header, uid=uid, first_uid=self.header.lasting_id)

    def snapshot(self) -> dict[str, Any]:
        return {
            "run": asdict(self.header),
            "spec": self.spec.dump(),
            "params": self.engine.params,
            "changes": dict(self.changes),
            "has_turn": self.has_turn,
            **({"reopened": self.reopened} if self.reopened else {}),
            "started": self.engine.started,
            "state": packing.dump(self.engine),
        }

    @cached_property
    def info(self) -> RunInfo:
        if self.spec.code:
            spec = self.spec.model_dump(mode="json", exclude_defaults=True, include={"code", "requirements"})
        else:
            left_out: Any = {"defaults": True, "doc": True, "tasks": {"__all__": {*PodOptions.model_fields, "doc"}}}
            spec = self.spec.model_dump(mode="json", exclude_defaults=True, exclude=left_out)
        header = self.header
        info: RunInfo = {
            "dag_id": header.dag_id,
            "run_id": header.run_id,
            "run_type": header.run_type,
            "logical_date": header.logical_date,
            "created": header.created,
            "conf": header.conf,
            "spec": spec,
        }
        if header.interval:
            info["interval"] = header.interval[0], header.interval[1]
        if header.ticks:
            info["ticks"] = header.ticks[0], header.ticks[1]
        if header.next_due:
            info["next_due"] = header.next_due
        if header.events:
            info["events"] = header.events
        return info
