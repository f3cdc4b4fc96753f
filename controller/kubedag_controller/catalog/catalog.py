"""A namespace's catalog, and the opening of it."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NotRequired, TypedDict

from kubedag_controller.background import Background
from kubedag_controller.backoff import persist
from kubedag_controller.catalog.assets import AssetLog
from kubedag_controller.catalog.history import CreatedBy, History
from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.resources.shapes import check_dates, check_shape
from kubedag_controller.store import Store, Unavailable, journal
from kubedag_controller.store.tables import Tables


class Order(TypedDict):
    """A DAGRun to create. Its name is fixed first, so that a second try cannot make a second run."""

    name: str
    spec: dict[str, Any]
    created_by: CreatedBy
    origin: NotRequired[str]
    """The backfill or the try that asked for it."""
    events: NotRequired[list[int]]
    """The numbers of the asset events that it is for."""


class Once(TypedDict):
    run: str
    version: str
    """A hash of the spec that the DAG had."""
    state: NotRequired[str]


class DagRecord(TypedDict, total=False):
    paused: bool
    resumed: float
    """When it was last resumed."""
    since: str
    """When it was first seen with a timed schedule."""
    tick: list[str | None]
    """The last one."""
    order: Order
    """Decided on, and perhaps not yet created."""
    seen: dict[str, int]
    """For each of its assets, the number up to which events are dealt with."""
    once: Once
    retention: dict[str, float]
    """Its own, which also holds while it is invalid, or deleted to be applied again."""


class Catalog:
    def __init__(self, tables: Tables, store: Store, namespace: str, damage: str | None = None) -> None:
        self.namespace = namespace
        self.damage = damage
        """Why it cannot be read. It is then empty and stores nothing, and only plain runs can do without it."""
        self.commit = tables.commit
        self.dags = tables.table("dags", DagRecord)
        """By name, so that a DAG that is deleted and applied again goes on where it was."""
        self.emitted = tables.table("emitted", bool)
        """The UIDs of DAGActions whose event is in the log, until their status says so."""
        self.variables = tables.table("variables", dict[str, str | None])
        """What tasks wrote, under the key `text`."""
        self.history = History(tables, store, f"namespaces/{namespace}/history/")
        self.assets = AssetLog(tables)
        self.ordering: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """By DAG. It is held from finding that a date has no run until the history has the new one."""
        for record in self.dags.values():
            check_dates(record.get("since"), *record.get("tick", ()))
            if "tick" in record:
                check_shape(tuple[str, str, str, str | None], record["tick"], "tick")
            if "order" in record:
                RunSpec.model_validate(record["order"]["spec"])

    def require_intact(self) -> None:
        if self.damage:
            raise journal.Damaged(self.damage)


class Catalogs:
    def __init__(self, store: Store, term: journal.Term, background: Background) -> None:
        self.open: dict[str, Catalog] = {}
        self.on_open: Callable[[Catalog], None] = lambda catalog: None
        self._store = store
        self._term = term
        self._background = background
        self._opening: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def of(self, namespace: str) -> Catalog:
        async with self._opening[namespace]:
            if namespace not in self.open:
                self.open[namespace] = await self._read(namespace)
                self.on_open(self.open[namespace])
        return self.open[namespace]

    async def _read(self, namespace: str) -> Catalog:
        folder = f"namespaces/{namespace}/catalog/"
        try:
            tables = Tables(await persist(lambda: journal.read(self._store, folder), on=Unavailable))
            catalog = Catalog(tables, self._store, namespace)
        except (journal.Damaged, ValueError, LookupError, TypeError) as error:
            return Catalog(Tables(), self._store, namespace, f"the namespace's catalog cannot be read: {error}")
        tables.keep_in(self._store, folder, self._term, self._background)
        return catalog
