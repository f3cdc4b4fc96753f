"""The Variables that tasks have written. They lie over a Pod's environment, which the controller never sees."""

from collections.abc import Callable, Mapping
from typing import Final, Protocol

from kubedag_controller.catalog.catalog import Catalogs

MAX_TOTAL: Final = 4 * 2**20

Rows = dict[str, str | None]
"""By name in the environment. None is a Variable that a task deleted."""
Change = Callable[[Rows], None]
"""Edits them in place. No other change runs meanwhile."""


class Variables(Protocol):
    async def read(self, namespace: str, name: str | None) -> Rows:
        """That one if it is there, or all."""

    async def change(self, namespace: str, change: Change) -> Rows:
        """Gives all of them, once they are durable."""


def size_of(rows: Mapping[str, str | None]) -> int:
    return sum(len(name) + len(text or "") for name, text in rows.items())


class CatalogVariables:
    def __init__(self, catalogs: Catalogs) -> None:
        self._catalogs = catalogs

    async def read(self, namespace: str, name: str | None) -> Rows:
        catalog = await self._catalogs.of(namespace)
        catalog.require_intact()
        table = catalog.variables
        rows = {each: table[each]["text"] for each in (table if name is None else [name]) if each in table}
        await catalog.commit()
        return rows

    async def change(self, namespace: str, change: Change) -> Rows:
        catalog = await self._catalogs.of(namespace)
        catalog.require_intact()
        table = catalog.variables
        before = {name: row["text"] for name, row in table.items()}
        change(rows := dict(before))
        for name in before.keys() - rows.keys():
            del table[name]
        for name, text in rows.items() - before.items():
            table[name] = {"text": text}
        await catalog.commit()
        return rows
