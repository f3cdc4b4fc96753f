"""Named tables of JSON values, kept in memory and made durable by one journal."""

from collections import defaultdict
from collections.abc import Iterator, MutableMapping
from typing import Any, Generic, TypeVar

from kubedag_controller.background import Background
from kubedag_controller.resources.shapes import check_shape
from kubedag_controller.store import Store, journal

V = TypeVar("V")


class Tables:
    """Changes with no await between them become durable together, or not at all."""

    def __init__(self, history: journal.History | None = None) -> None:
        if history:
            check_shape(dict[str, dict[str, Any]], history.snapshot, "snapshot")
            check_shape(list[tuple[str, str, Any]], history.records, "records")
        self._rows: defaultdict[str, dict[str, Any]] = defaultdict(dict, history.snapshot if history else {})
        self._keys = history.keys if history else []
        self._journal: journal.Journal | None = None
        for table, key, value in history.records if history else ():
            self.write(table, key, value)

    def keep_in(self, store: Store, folder: str, term: journal.Term, background: Background) -> None:
        self._journal = journal.Journal(
            store, folder, term=term, background=background, snapshot=self._snapshot, existing=self._keys
        )

    def table(self, name: str, kind: type[V]) -> "Table[V]":
        """Raises ValueError unless each stored row is of this kind."""
        if self._rows[name]:
            check_shape(dict[str, kind], self._rows[name], name)  # type: ignore[valid-type]
        return Table(self, name, self._rows[name])

    def write(self, table: str, key: str, value: Any) -> None:
        """None removes the row."""
        rows = self._rows[table]
        if rows.get(key) == value:
            return
        if value is None:
            del rows[key]
        else:
            rows[key] = value
        if self._journal:
            self._journal.append([table, key, value])

    async def commit(self) -> None:
        if self._journal:
            await self._journal.commit()

    def _snapshot(self) -> dict[str, Any]:
        return {name: dict(rows) for name, rows in self._rows.items()}


class Table(MutableMapping[str, V], Generic[V]):
    """A value is replaced whole. Changing one in place would go unrecorded."""

    def __init__(self, tables: Tables, name: str, rows: dict[str, V]) -> None:
        self._tables = tables
        self._name = name
        self._rows = rows

    def __getitem__(self, key: str) -> V:
        return self._rows[key]

    def __setitem__(self, key: str, value: V) -> None:
        self._tables.write(self._name, key, value)

    def __delitem__(self, key: str) -> None:
        self._tables.write(self._name, key, None)

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)
