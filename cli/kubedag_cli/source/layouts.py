"""Finds the project around a file: by `[tool.kubedag]` in a pyproject.toml, or by Airflow's names for folders."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from kubedag.layout import HOME_FOLDERS, Layout
from kubedag_cli.errors import BadInput
from kubedag_controller.resources.problems import did_you_mean


class Settings(NamedTuple):
    """The `[tool.kubedag]` table."""

    folder: Path
    dags: Path | None = None
    paths: tuple[Path, ...] = ()
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()


class Project(NamedTuple):
    layout: Layout
    settings: Settings | None
    folders: tuple[Path, ...]
    """Those that are known to be all the project's, and not just where a lone file was saved."""
    boundary: Path
    """Files outside it and the layout's paths are no part of the project."""


def absolute(path: Path) -> Path:
    """Without `..`, but with its links as they are."""
    return Path(os.path.normpath(path.absolute()))


@functools.cache
def repository_of(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), None)


def project_of(file: Path, given: Path, paths: Sequence[Path] = ()) -> Project:
    """`given` is the file or folder that the user named. Both are absolute."""
    settings, layout = settings_for(file.parent), Layout.around(file)
    if settings and settings.dags and file.is_relative_to(settings.dags):
        layout = Layout(settings.dags.parent, settings.dags)
    extra = [*map(absolute, paths), *(settings.paths if settings else ())]
    tops = [settings.folder] if settings else []
    if layout.dags is None:
        tops += [folder for folder in _upwards(file.parent) if folder == given or (folder / ".airflowignore").is_file()]
    if layout.dags:
        # An import path above the DAGs folder is the whole repository, with its documents and tests.
        beside = [layout.root / name for name in HOME_FOLDERS]
        folders = [layout.dags, *beside, *(path for path in extra if path not in layout.dags.parents)]
    else:
        folders = [*tops, *extra]
    base = Path(os.path.commonpath([layout.root, *tops]))
    extra += [top for top in tops if top not in (file.parent, layout.root)]
    layout = Layout(Path(os.path.commonpath([base, *extra])), layout.dags, tuple(dict.fromkeys(extra)))
    return Project(layout, settings, tuple(filter(Path.is_dir, folders)), repository_of(base) or base)


def _upwards(folder: Path) -> list[Path]:
    top = repository_of(folder)
    return [each for each in (folder, *folder.parents) if top is None or each.is_relative_to(top)]


def settings_for(folder: Path) -> Settings | None:
    return next(filter(None, map(_settings_in, _upwards(folder))), None)


@functools.cache
def _settings_in(folder: Path) -> Settings | None:
    file = folder / "pyproject.toml"
    if not os.access(file, os.R_OK) or b"tool.kubedag" not in file.read_bytes():
        return None
    import tomllib

    try:
        table = tomllib.loads(file.read_text(encoding="utf-8-sig")).get("tool", {}).get("kubedag")
    except ValueError as error:
        raise BadInput(f"{file}: {error}") from None
    if table is None:
        return None
    if not isinstance(table, dict):
        raise BadInput(f"{file}: [tool.kubedag] must be one table")
    known = Settings._fields[1:]
    for key, value in table.items():
        if key not in known:
            raise BadInput(f"{file}: [tool.kubedag] has no setting {key!r}{did_you_mean(key, known)}")
        if key == "dags" and not isinstance(value, str):
            raise BadInput(f"{file}: [tool.kubedag] dags must be text")
        if key != "dags" and not (isinstance(value, list) and all(isinstance(each, str) for each in value)):
            raise BadInput(f"{file}: [tool.kubedag] {key} must be a list of text")

    def existing(name: str) -> Path:
        if not (folder / name).is_dir():
            raise BadInput(f"{file}: [tool.kubedag] names the folder {name!r}, and there is none")
        return absolute(folder / name)

    dags = existing(table["dags"]) if "dags" in table else None
    paths = tuple(map(existing, table.get("paths", ())))
    return Settings(folder, dags, paths, tuple(table.get("include", ())), tuple(table.get("exclude", ())))
