"""Imports a DAG file and collects its DAGs."""

import importlib.util
import os
import re
import sys
import traceback
import zlib
from collections.abc import Iterator
from contextlib import chdir, contextmanager, nullcontext
from importlib.machinery import FileFinder, PathFinder, SourceFileLoader
from pathlib import Path
from typing import TYPE_CHECKING

from kubedag.airflow_compat import install
from kubedag.definitions import scope
from kubedag.definitions.dag import DAG
from kubedag.exceptions import AirflowException
from kubedag.layout import Layout
from kubedag.names import slug
from kubedag.tracebacks import format_traceback, summarize
from kubedag.xcom import trust_folder

if TYPE_CHECKING:
    from _typeshed.importlib import PathEntryFinderProtocol

_added_folders: list[str] = []


class LoadError(Exception):
    """A DAG file could not be loaded. The cause is in `__cause__`."""

    def __init__(self, file: str, line: int | None, message: str, traceback: str) -> None:
        super().__init__(file, line, message, traceback)
        self.file = file
        self.line = line
        self.message = message
        self.traceback = traceback

    def __str__(self) -> str:
        return f"{self.file}{'' if self.line is None else f':{self.line}'}: {self.message}"


def files_in(top: Path) -> Iterator[Path]:
    """The files under a folder, in order, but for hidden ones and those of virtual environments."""
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = sorted(
            name for name in subfolders if name[0] != "." and not Path(folder, name, "pyvenv.cfg").exists()
        )
        yield from (Path(folder, name) for name in sorted(names) if name[0] != ".")


def mentions_dags(path: Path) -> bool:
    """Whether a Python file is worth running to look for DAGs."""
    return re.search(rb"\b(airflow|kubedag)\b", path.read_bytes()) is not None


def load_file(path: Path, layout: Layout | None = None) -> list[DAG]:
    """The file's DAGs, checked."""
    dags = import_dags(path, layout)
    for dag in dags:
        line = dag.built_at if dag.built_in == dag.fileloc else None
        with _as_load_error(path.absolute(), path.absolute().parent, line):
            dag.validate()
    return dags


def import_dags(path: Path, layout: Layout | None = None) -> list[DAG]:
    """The file's DAGs, unchecked: a runner's file was checked when it was compiled, and checking takes slow imports.

    With a layout, this process becomes that project's: it gets its AIRFLOW_HOME, and is there while the file runs.
    """
    path = path.absolute()
    home = layout and layout.home
    if layout and home:
        _move_in(layout)
    layout = layout or Layout.around(path)
    install()
    entered: list[DAG] = []
    scope.collectors.append(entered)
    open_groups = len(scope.groups)
    try:
        with _as_load_error(path, layout.root), chdir(home) if home else nullcontext():
            names = _execute(path, layout)
            dags = list(dict.fromkeys([*entered, *(each for each in names.values() if isinstance(each, DAG))]))
            seen = set()
            for dag in dags:
                if dag.dag_id in seen:
                    raise AirflowException(f"Two DAGs have the id {dag.dag_id!r}")
                seen.add(dag.dag_id)
                dag.fileloc, dag.layout = str(path), layout
    finally:
        scope.collectors.pop()
        del scope.groups[open_groups:]
    return dags


def _move_in(layout: Layout) -> None:
    os.environ.update(layout.environment())

    def relocating(entry: str) -> "PathEntryFinderProtocol":
        """For code that puts a folder such as /opt/airflow/lib on `sys.path`. Python asks only if it is absent."""
        if (own := layout.relocated(entry)) is None:
            raise ImportError
        return FileFinder(str(own), (SourceFileLoader, [".py"]))

    sys.path_hooks.append(relocating)


def _execute(path: Path, layout: Layout) -> dict[str, object]:
    # Compiled afresh: cached bytecode would litter the user's folder, and miss an edit made within the same second.
    source = path.read_bytes()
    if b"\0" in source:
        raise SyntaxError("The file holds null bytes. If it is saved as UTF-16, save it as UTF-8")
    code = compile(source, str(path), "exec", dont_inherit=True)
    folders = layout.import_folders(path)
    _add_folders([str(folder) for folder in folders])
    name = _module_name(path)
    if re.search(rb"(?m)^\s*from +\.", source):
        name = _dotted_name(path, folders) or name
    spec = importlib.util.spec_from_file_location(name, path, loader=SourceFileLoader(name, str(path)))
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        exec(code, vars(module))
    except BaseException:
        sys.modules.pop(name, None)
        raise
    return vars(module)


def _add_folders(own: list[str]) -> None:
    """Make the folders' modules importable: after installed packages, but in place of other DAG folders' namesakes."""
    others = [each for each in _added_folders if each not in own and each in sys.path]
    for folder in own:
        trust_folder(folder)
        if folder not in sys.path:
            _added_folders.append(folder)
            sys.path.append(folder)
    for other in others:
        sys.path.remove(other)
        sys.path.append(other)
    # Forget what the folders held. importlib.invalidate_caches() would import importlib.metadata in every task.
    for path in [path for path in sys.path_importer_cache if path.startswith(tuple(own))]:
        del sys.path_importer_cache[path]
    if not others:
        return
    prefixes = tuple(f"{other}/" for other in others)
    for name, module in list(sys.modules.items()):
        file = str(getattr(module, "__dict__", {}).get("__file__"))
        if file.startswith(prefixes) and "/site-packages/" not in file:
            ours = PathFinder.find_spec(name.partition(".")[0], own)
            if ours and not file.startswith(tuple(ours.submodule_search_locations or [str(ours.origin)])):
                del sys.modules[name]


def _dotted_name(path: Path, folders: list[Path]) -> str | None:
    """Its name as part of a package, which its relative imports need."""
    inner = next((path.relative_to(folder) for folder in folders if folder in path.parent.parents), None)
    return ".".join(inner.with_suffix("").parts).removesuffix(".__init__") if inner else None


def _module_name(path: Path) -> str:
    """The same in every process, since stored values name their classes by module."""
    stem = path.stem
    if stem.isidentifier():
        if stem in sys.modules:
            origin = getattr(sys.modules[stem], "__file__", None)
        else:
            origin = spec.origin if (spec := importlib.util.find_spec(stem)) else str(path)
        if origin and Path(origin).resolve() == path.resolve():
            return stem
    return f"dag_file_{slug(stem, 40).replace('-', '_')}_{zlib.crc32(bytes(Path(path.name))):08x}"


@contextmanager
def _as_load_error(path: Path, root: Path, usual_line: int | None = None) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        file, line = place_of(error, path, root)
        if isinstance(error, SystemExit):
            message = f"The file called sys.exit({error.code!r}) while it was being loaded"
        else:
            message = f"{type(error).__name__}: {error.msg}" if isinstance(error, SyntaxError) else summarize(error)
        raise LoadError(file, line or usual_line, message, format_traceback(error)) from error


def place_of(error: BaseException, path: Path, root: Path) -> tuple[str, int | None]:
    """The last line of the project that led to the error."""
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno))
    sdk = Path(__file__).parent
    for file, line in reversed(places):
        is_library = "/site-packages/" in file or Path(file).is_relative_to(sdk)
        if file == str(path) or (Path(file).is_relative_to(root) and not is_library):
            return file, line
    return str(path), None
