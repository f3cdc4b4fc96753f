"""Decides which files travel with a DAG, and how: as text in its resource, or in a bundle."""

import functools
import hashlib
import io
import os
import zipfile
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Final

from kubedag.compiler.imports import with_imports
from kubedag.compiler.reading import content_of
from kubedag.compiler.sources import Needs
from kubedag.layout import Layout
from kubedag_cli.errors import BadInput
from kubedag_cli.source import withholding
from kubedag_cli.source.discovery import is_dag_file, walk
from kubedag_cli.source.layouts import Project, Settings, absolute
from kubedag_controller.resources.code import MAX_BUNDLE

# kubectl apply copies the whole object into an annotation, and those may take 256 KiB in all.
MAX_SOURCE_BYTES: Final = 128 * 1024
MAX_SOURCE_FILES: Final = 100
MAX_BYTES: Final = MAX_BUNDLE
MAX_FILES: Final = 50_000

_content = functools.cache(content_of)
_size = functools.cache(os.path.getsize)


@dataclass
class Selection:
    project: Project
    files: set[Path] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
    size: int = 0

    def add(self, path: Path, *, named: bool = False) -> None:
        """A file, or all of a folder. What stays behind as a matter of course is mentioned only if it was named."""
        for file in walk(path, self._stays) if path.is_dir() else [path]:
            if file not in self.files and file.is_file() and not self._stays(file, named=named and file == path):
                self._count(file)

    def join(self, other: "Selection") -> None:
        self.warnings += other.warnings
        for file in other.files - self.files:
            self._take(file)

    def require(self, file: Path, *, chosen: bool) -> None:
        """A file that the user has chosen by name may be one that Git ignores."""
        reason = withholding.by_place(file, self.project)
        if reason is None or (chosen and reason == withholding.IGNORED):
            reason = self._take(file)
        if reason == withholding.ENV_FILE:  # Code that loads one goes on without it.
            self.warnings.append(f"{_shown(file)} is not shipped: {reason}")
        elif reason:
            raise BadInput(f"it needs {_shown(file)}, which is not shipped: {reason}")

    def _stays(self, path: Path, *, named: bool = False) -> bool:
        reason = withholding.by_place(path, self.project)
        if reason and (named or reason not in (withholding.IGNORED, withholding.EXCLUDED)):
            self.warnings.append(f"{_shown(path)} is not shipped: {reason}")
        return reason is not None

    def _count(self, file: Path) -> None:
        if reason := self._take(file):
            self.warnings.append(f"{_shown(file)} is not shipped: {reason}")

    def _take(self, file: Path) -> str | None:
        size = _size(file)
        if self.size + size > MAX_BYTES or len(self.files) >= MAX_FILES:
            largest = max([file, *self.files], key=_size)
            raise BadInput(
                f"its files pass the limit of {MAX_BYTES // 2**20} MiB and {MAX_FILES:,} files; the largest so far is "
                f"{_shown(largest)} ({_size(largest) / 2**20:.1f} MiB). Leave data out with .gitignore or "
                "`exclude` under [tool.kubedag], or put the project in the image and give --code-in-image"
            )
        if (reason := _secret_in(file)) is None:
            self.files.add(file)
            self.size += size
        return reason


@functools.cache
def _secret_in(file: Path) -> str | None:
    try:
        return withholding.by_content(file, _content(file))
    except OSError as error:
        return f"it cannot be read ({error.strerror})"


def select(project: Project, needs: Needs, dag_files: Collection[Path]) -> Selection:
    """Other DAG files stay out unless this one imports them, so that an edit to one changes no other's manifest."""
    selection = Selection(project)
    for each in sorted(needs.sure):
        selection.require(each, chosen=each in dag_files)
    for each in sorted(needs.likely):
        if not each.is_dir():
            selection.add(each, named=True)
    folders = [each for each in sorted(needs.likely) if each.is_dir()]
    if needs.open_ended:
        folders += project.folders
    for folder in folders:
        selection.join(_support_in(folder, project))
    for each in _included(project.settings) if project.settings else ():
        selection.add(each, named=True)
    selection.warnings = list(dict.fromkeys(selection.warnings))
    return selection


def _included(settings: Settings) -> Iterator[Path]:
    for pattern in map(Path, settings.include):
        about = f"[tool.kubedag] includes {str(pattern)!r}"
        if any("**" in part and part != "**" for part in pattern.parts):
            raise BadInput(f"{about}, but ** stands only for whole folders, as in **/*.sql")
        if not pattern.parts:
            yield settings.folder
        elif pattern.is_absolute() or not (found := sorted(settings.folder.glob(str(pattern)))):
            raise BadInput(f"{about}, which matches nothing in the project")
        else:
            yield from map(absolute, found)


@functools.cache
def _support_in(folder: Path, project: Project) -> Selection:
    """The files of a folder, but for DAG files that none of the others imports."""
    found, layout = Selection(project), project.layout
    if not found._stays(folder, named=True):
        found.add(folder)
    files = {
        file for file in found.files if not (file.is_relative_to(layout.dags or layout.root) and is_dag_file(file))
    }
    support = Selection(project, warnings=found.warnings)
    for file in sorted(
        files | with_imports((each for each in files if each.suffix == ".py"), layout.import_folders(folder / "_"))
    ):
        support.add(file)
    return support


def pack(file: Path, selection: Selection) -> tuple[dict[str, Any], bytes | None]:
    """The spec's `code`, and the bundle that it names if it needs one."""
    layout = layout_for(file, selection)
    code, names = layout.as_code(file), names_of(selection.files, layout.root)
    if (sources := _as_sources(names)) is not None:
        return code | {"sources": sources}, None
    # The DAG's own file stays readable, and DAGs that need the same other files then share one bundle.
    own = _as_sources({code["file"]: file}) or {}
    digest, data = bundle_of(tuple((name, path) for name, path in names.items() if name not in own))
    return code | ({"sources": own} if own else {}) | {"bundle": digest}, data


def layout_for(file: Path, selection: Selection) -> Layout:
    """With the lowest root that holds the files, so that it matters little which folder the user named."""
    layout = selection.project.layout
    if layout.dags is None and all(each.is_relative_to(file.parent) for each in selection.files):
        return Layout(file.parent, None, tuple(path for path in layout.paths if file.parent in path.parents))
    outside = (each for each in selection.files if not str(each).startswith(f"{layout.root}/"))
    return layout._replace(root=Path(os.path.commonpath([layout.root, *(each.parent for each in outside)])))


def names_of(files: Iterable[Path], root: Path) -> dict[str, Path]:
    names = dict(sorted((str(file).removeprefix(str(root)).lstrip("/"), file) for file in files))
    for name in names:
        if name.encode(errors="replace").decode() != name:
            raise BadInput(f"the name of the file {name!a} is not UTF-8: rename it")
    return names


def _as_sources(names: dict[str, Path]) -> dict[str, str] | None:
    """None unless they are small, and all text."""
    if (
        len(names) > MAX_SOURCE_FILES
        or sum(len(_content(path)) + len(name) for name, path in names.items()) > MAX_SOURCE_BYTES
    ):
        return None
    try:
        sources = {name: _content(path).decode() for name, path in names.items()}
    except UnicodeError:
        return None
    return None if any("\0" in text for text in sources.values()) else sources


@functools.cache
def bundle_of(files: tuple[tuple[str, Path], ...]) -> tuple[str, bytes]:
    """Its SHA-256 and its bytes, which depend on no date, owner or order."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, path in files:
            member = zipfile.ZipInfo(name)
            is_program = _content(path).startswith((b"#!", b"\x7fELF"))
            member.external_attr = (0o100755 if is_program else 0o100644) << 16
            archive.writestr(member, _content(path), zipfile.ZIP_DEFLATED)
    if buffer.tell() > MAX_BYTES:
        raise BadInput(f"its bundle passes the limit of {MAX_BYTES // 2**20} MiB")
    return hashlib.sha256(buffer.getvalue()).hexdigest(), buffer.getvalue()


def _shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
