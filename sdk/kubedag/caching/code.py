"""The code that a result came from: the DAG's own files by content, and installed packages by their records."""

import hashlib
import os
import sys
import sysconfig
from collections.abc import Collection, Iterator
from functools import cache
from itertools import islice
from pathlib import Path

from kubedag.compiler.sources import sources_of
from kubedag.definitions.dag import DAG
from kubedag.layout import HOME_FOLDERS
from kubedag.loading import files_in
from kubedag.version import __version__

MAX_FILES = 20_000
_ENDINGS = (".py", ".sh", ".bash", ".sql", ".j2", ".jinja", ".jinja2")
_OWN_PACKAGES = frozenset({"kubedag", "kubedag_runner", "kubedag_controller", "kubedag_cli"})


def is_library(module: str, file: str) -> bool:
    """Whether it is Python's own, kubedag's, or an installed package's."""
    if module.partition(".")[0] in _OWN_PACKAGES:
        return True
    return "/site-packages/" in file or "/dist-packages/" in file or file.startswith(_standard_folder())


@cache
def _standard_folder() -> str:
    return sysconfig.get_path("stdlib") + os.sep


def file_digest(path: str | Path) -> str | None:
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (FileNotFoundError, NotADirectoryError):
        return None


def root_of(dag: DAG) -> Path:
    return dag.layout.root if dag.layout else Path(dag.folder)


def dag_files(dag: DAG, template_endings: Collection[str]) -> dict[str, Path]:
    """By names that do not depend on where the DAG's folder is. Data files beside the code are no part of it."""
    files = {name: root_of(dag) / name for name in sources_of(dag)}
    endings = (*_ENDINGS, *template_endings)
    home = dag.layout and dag.layout.home
    shared = [home / name for name in HOME_FOLDERS] if home else []
    for position, folder in enumerate([*dag.template_folders, *shared]):
        found = list(islice(files_in(folder), MAX_FILES + 1))
        if len(found) > MAX_FILES:
            raise OSError(f"{folder} holds more than {MAX_FILES} files")
        files |= {f"{position}:{path.relative_to(folder)}": path for path in found if path.name.endswith(endings)}
    return files


def loaded_files() -> dict[str, Path]:
    """The modules in this process that belong to no installed package, wherever they lie."""
    files = {}
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and name not in ("__main__", "__mp_main__") and not is_library(name, file):
            files[name] = Path(os.path.normpath(file))
    return files


def installation() -> list[object]:
    """An image's tag can move, so the key holds what is in the image. A record lists each file's hash."""
    return [sys.version, os.uname().machine, __version__, sorted(set(_distributions()))]


def _distributions() -> Iterator[tuple[str, str]]:
    for folder in filter(Path.is_dir, map(Path, sys.path)):
        for entry in folder.iterdir():
            if entry.suffix in (".dist-info", ".egg-info"):
                yield entry.name, file_digest(entry / "RECORD") or ""
