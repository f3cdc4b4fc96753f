"""Tells the project's own files that a DAG file uses from those of libraries."""

import os
import re
import sys
from pathlib import Path
from typing import Any

from kubedag_cli.source.parsed import Job


class Watch:
    """Sees what loading a file imports and reads, however it works out the names."""

    def __init__(self, job: Job, *, opens: bool) -> None:
        self._job = job
        self._path, self._modules = set(sys.path), set(sys.modules)
        self._seen: set[str] | None = set()
        self._written: set[str] = set()
        self.added: list[Path] = []
        self.modules: set[Path] = set()
        self.opened: set[Path] = set()
        if opens:
            sys.addaudithook(self._note)

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and self._seen is not None and isinstance(arguments[0], str | os.PathLike):
            is_read = not arguments[2] & (os.O_WRONLY | os.O_RDWR)
            (self._seen if is_read else self._written).add(os.path.abspath(arguments[0]))  # noqa: PTH100 (It drops `..`.)

    def stop(self) -> None:
        seen, self._seen = (self._seen or set()) - self._written, None
        layout, usual = self._job.layout, self._job.layout.import_folders(self._job.file)
        entries = (str(entry) for entry in sys.path if entry not in self._path)
        folders = (
            layout.relocated(entry) or Path(os.path.normpath((layout.home or Path.cwd()) / entry)) for entry in entries
        )
        self.added = [folder for folder in folders if folder not in usual and not is_library(folder)]
        starts = tuple(f"{folder}/" for folder in (*self.added, *usual))
        for name in sys.modules.keys() - self._modules:
            if (file := file_of(name)).startswith(starts) and not is_library(file) and Path(file).is_file():
                self.modules.add(Path(file))
        for path in map(Path, seen):
            if path.suffix not in (".py", ".pyc") and path.is_file() and self.is_own(path):
                self.opened.add(path)

    def libraries(self) -> list[str]:
        new = (name for name in list(sys.modules) if name not in self._modules)
        return [name for name in new if (file := file_of(name)) and is_library(file)]

    def is_own(self, path: Path) -> bool:
        """A folder that the file has put on `sys.path` counts if it is near enough to be found from `__file__`."""
        near = self._job.boundary.parent
        added = (each for each in self.added if each.is_relative_to(near) and near.parent != near)
        homes = filter(path.is_relative_to, (self._job.boundary, *self._job.layout.paths, *added))
        # A file may lie in the user's home, and tools keep their settings in hidden folders there.
        is_plain = any("/." not in f"/{path.relative_to(home)}".rpartition("/")[0] for home in homes)
        return (is_plain or (path.suffix == ".py" and path.is_relative_to(self._job.layout.root))) and not is_library(
            path
        )


def file_of(module: str) -> str:
    file = getattr(sys.modules[module], "__dict__", {}).get("__file__")
    return os.path.normpath(file) if isinstance(file, str) else ""


def is_library(path: Path | str) -> bool:
    starts = (f"{sys.prefix}/lib/python", f"{sys.base_prefix}/lib/python", *sys.modules["kubedag"].__path__)
    return str(path).startswith(starts) or re.search("/(site|dist)-packages(/|$)", str(path)) is not None
