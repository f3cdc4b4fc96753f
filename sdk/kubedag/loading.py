"""Imports a DAG file and collects its DAGs."""

import importlib.util
import os
import re
import sys
import traceback
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path

from kubedag.airflow_compat import install
from kubedag.definitions import scope
from kubedag.definitions.dag import DAG
from kubedag.exceptions import AirflowException
from kubedag.names import slug
from kubedag.tracebacks import format_traceback, summarize
from kubedag.xcom import trust_folder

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


def load_file(path: Path) -> list[DAG]:
    """The file's DAGs, checked."""
    dags = import_dags(path)
    with _as_load_error(path.absolute()):
        for dag in dags:
            dag.validate()
    return dags


def import_dags(path: Path) -> list[DAG]:
    """The file's DAGs, unchecked: a runner's file was checked when it was compiled, and checking takes slow imports."""
    path = path.absolute()
    install()
    entered: list[DAG] = []
    scope.collectors.append(entered)
    open_groups = len(scope.groups)
    try:
        with _as_load_error(path):
            names = _execute(path)
            dags = list(dict.fromkeys([*entered, *(each for each in names.values() if isinstance(each, DAG))]))
            seen = set()
            for dag in dags:
                if dag.dag_id in seen:
                    raise AirflowException(f"Two DAGs have the id {dag.dag_id!r}")
                seen.add(dag.dag_id)
                dag.fileloc = str(path)
    finally:
        scope.collectors.pop()
        del scope.groups[open_groups:]
    return dags


def _execute(path: Path) -> dict[str, object]:
    # Compiled afresh: cached bytecode would litter the user's folder, and miss an edit made within the same second.
    code = compile(path.read_bytes(), str(path), "exec", dont_inherit=True)
    _add_folder(path.parent)
    name = _module_name(path)
    spec = importlib.util.spec_from_file_location(name, path, loader=SourceFileLoader(name, str(path)))
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        exec(code, vars(module))
    except BaseException:
        sys.modules.pop(name, None)
        raise
    return vars(module)


def _add_folder(folder: Path) -> None:
    """Make the folder's modules importable: after installed packages, but in place of other DAG folders' namesakes."""
    own = str(folder)
    trust_folder(own)
    others = [each for each in _added_folders if each != own and each in sys.path]
    if own not in sys.path:
        _added_folders.append(own)
        sys.path.append(own)
    for other in others:
        sys.path.remove(other)
        sys.path.append(other)
    importlib.invalidate_caches()
    if not others:
        return
    prefixes = tuple(f"{other}/" for other in others)
    for name, module in list(sys.modules.items()):
        file = str(getattr(module, "__dict__", {}).get("__file__"))
        is_theirs = file.startswith(prefixes) and not file.startswith(f"{own}/") and "/site-packages/" not in file
        if is_theirs and PathFinder.find_spec(name.partition(".")[0], [own]):
            del sys.modules[name]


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
def _as_load_error(path: Path) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        file, line = _place(error, path)
        if isinstance(error, SystemExit):
            message = f"The file called sys.exit({error.code!r}) while it was being loaded"
        else:
            message = f"{type(error).__name__}: {error.msg}" if isinstance(error, SyntaxError) else summarize(error)
        raise LoadError(file, line, message, format_traceback(error)) from error


def _place(error: BaseException, path: Path) -> tuple[str, int | None]:
    """The last line in the DAG's folder that led to the error."""
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno))
    sdk = Path(__file__).parent
    for file, line in reversed(places):
        is_library = "/site-packages/" in file or Path(file).is_relative_to(sdk)
        if file == str(path) or (Path(file).is_relative_to(path.parent) and not is_library):
            return file, line
    return str(path), None
