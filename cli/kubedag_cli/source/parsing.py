"""Imports Python DAG files, each in its own process, and gives what was found as plain data."""

import ast
import contextlib
import importlib
import inspect
import os
import re
import signal
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Final, NamedTuple, NotRequired, TypedDict

from kubedag.airflow_compat import install
from kubedag.compiler import compile_dag
from kubedag.compiler.reading import tree_of
from kubedag.compiler.sources import needs_of, written_needs
from kubedag.definitions.dag import DAG
from kubedag.exceptions import Unsupported
from kubedag.layout import Layout
from kubedag.loading import LoadError, load_file, place_of
from kubedag.masking import masked_output, redact
from kubedag.tracebacks import format_traceback, summarize
from kubedag_cli.errors import BadInput
from kubedag_cli.settings.asking import Gap, NotKnown, stopped_by
from kubedag_cli.settings.leaks import SecretInManifest, mask_unread, refuse_secrets
from kubedag_cli.source.isolation import Died, in_forks
from kubedag_cli.source.options import Depth
from kubedag_cli.source.problems import Problem, problem_for

TIMEOUT: Final = "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT"
_TOO_SLOW: Final = f"Move slow work into tasks, or raise {TIMEOUT}"
_GRACE: Final = 5
_SHARED_BY: Final = 2
"""A library is imported ahead once this many files have done so and come to no harm."""


class Job(NamedTuple):
    file: Path
    layout: Layout
    boundary: Path


class ParsedDag(TypedDict):
    dag_id: str
    built_in: str
    line: int | None
    spec: dict[str, Any]
    warnings: list[str]
    refusals: list[str]
    sure: list[str]
    likely: list[str]
    open_ended: bool


class Parsed(TypedDict):
    dags: list[ParsedDag]
    problems: list[dict[str, Any]]
    libraries: NotRequired[list[str]]
    unset: NotRequired[list[str]]
    stopped: NotRequired[bool]
    """By a gap in the settings."""


class _Overdue(BaseException):
    """No `Exception`, so that a loop which retries on any error does not swallow it."""


def parse_all(jobs: Sequence[Job], depth: Depth, gaps: Sequence[Gap] = ()) -> list[Parsed]:
    try:
        seconds = float(os.environ.get(TIMEOUT, 30))
    except ValueError:
        raise BadInput(f"{TIMEOUT} must be a number of seconds") from None
    results: dict[Job, Parsed] = {}
    for home in dict.fromkeys(job.layout.home for job in jobs):
        # Those with requirements go first, before any library that they may replace is loaded.
        together = sorted((job for job in jobs if job.layout.home == home), key=lambda job: not _may_require(job.file))
        if len(together) > _SHARED_BY:
            (found,) = in_forks([partial(_parse_many, together, depth, seconds, gaps)])
        else:
            found = in_forks(partial(_parse, job, depth, seconds, gaps) for job in together)
        results.update(
            zip(together, map(_or_death, [found] * len(together) if isinstance(found, Died) else found), strict=True)
        )
    return [results[job] for job in jobs]


def _parse_many(jobs: list[Job], depth: Depth, seconds: float, gaps: Sequence[Gap]) -> list[Parsed]:
    """Does ahead of each fork what the files have in common: importing libraries, and reading their modules."""
    os.environ.update(jobs[0].layout.environment())
    install()
    if depth == "migration":
        importlib.import_module("kubedag_cli.source.obstacles")
    # The first function whose source is read would compile the tokenizer's large pattern, in every fork.
    inspect.getblock(["def f(): pass\n"])
    uses: Counter[str] = Counter()
    shared: list[str] = []

    def prepared(job: Job) -> Callable[[], Parsed]:
        while shared and not _may_require(job.file):
            with contextlib.suppress(Exception):
                importlib.import_module(shared.pop(0))
        with contextlib.suppress(Exception):  # The fork meets the same error, and reports it.
            if depth != "graph":
                written_needs(job.file, job.layout)
        return partial(_parse, job, depth, seconds, gaps)

    results = []
    for result in map(_or_death, in_forks(map(prepared, jobs))):
        uses.update(libraries := result.pop("libraries", []))
        shared += (name for name in libraries if uses[name] == _SHARED_BY)
        results.append(result)
    return results


def _or_death(result: Parsed | Died) -> Parsed:
    return _of_death(result) if isinstance(result, Died) else result


def _of_death(death: Died) -> Parsed:
    how = f"was killed by {signal.Signals(-death.code).name}" if death.code < 0 else f"exited with code {death.code}"
    message = (
        f"Loading took too long. {_TOO_SLOW}"
        if death.code == -signal.SIGALRM
        else f"The process that was loading the file {how}"
    )
    return {"dags": [], "problems": [vars(Problem(message))]}


def _parse(job: Job, depth: Depth, seconds: float, gaps: Sequence[Gap]) -> Parsed:
    dags: list[ParsedDag] = []
    problems: list[Problem] = []
    watch = _Watch(job, opens=depth != "graph")
    loaded: list[DAG] = []
    installed = False
    try:
        installed = _install_written_requirements(job.file)
        mask_unread()
        with _time_limit(seconds), masked_output(), stopped_by(gaps):
            loaded = load_file(job.file, job.layout)
    except NotKnown as error:
        problem = problem_for(error, str(error), job.file, *place_of(error, job.file, job.layout.root))
        return {"dags": [], "problems": [vars(problem) | {"kind": "missing-setting"}], "stopped": True}
    except LoadError as error:
        assert error.__cause__
        cause = _explained(error.__cause__, job)
        message = error.message if cause is error.__cause__ else str(cause)
        problems.append(problem_for(cause, message, job.file, error.file, error.line, error.traceback))
    except _Overdue as error:
        message = f"Loading took more than {seconds:g} s. {_TOO_SLOW}"
        problems.append(problem_for(error, message, job.file, *place_of(error, job.file, job.layout.root)))
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        problems.append(problem_for(error, summarize(error), job.file, *place_of(error, job.file, job.layout.root)))
    watch.stop()
    for dag in loaded:
        try:
            dags.append(_described(dag, None if depth == "graph" else watch))
        except SecretInManifest as error:
            problems.append(Problem(redact(f"DAG {dag.dag_id!r}: {error}"), _line_of(dag)))
        except Exception as error:
            message = f"DAG {dag.dag_id!r}: {summarize(error)}"
            problems.append(
                problem_for(error, message, job.file, str(job.file), _line_of(dag), format_traceback(error))
            )
    unset: list[str] = []
    if depth == "migration" and os.access(job.file, os.R_OK):
        from kubedag_cli.source.forecast import fixed_paths, unset_settings
        from kubedag_cli.source.obstacles import obstacles

        own_image = any(
            "image" in each for dag in dags for each in (dag["spec"].get("defaults", {}), *dag["spec"]["tasks"])
        )
        own_image |= any(dag.requirements for dag in loaded) and not installed
        folders = [*watch.added, *job.layout.import_folders(job.file)]
        problems = obstacles(job.file, folders, problems, own_image=own_image)
        needed = {job.file, *(Path(each) for dag in dags for each in dag["sure"])}
        code = {each for each in needed if each.suffix in (".py", ".sql", ".sh") and os.access(each, os.R_OK)}
        unset = [name for name in unset_settings(code) if all(name != each.about for each in problems)]
        for first in dags[:1]:
            first["warnings"] += fixed_paths(code, job.layout)
    libraries = [] if installed else watch.libraries()
    return {"dags": dags, "problems": [vars(problem) for problem in problems], "libraries": libraries, "unset": unset}


def _explained(error: BaseException, job: Job) -> BaseException:
    """Another error, for those that would be taken for the wrong kind."""
    better: Exception
    match error:
        case ModuleNotFoundError(name=str(name)) if "." in name and _is_own(name.partition(".")[0], job):
            better = ImportError(f"The project has no module {name!r}")
        case FileNotFoundError(filename=str(name)) if job.layout.relocated(name):
            better = Unsupported(f"The project is not at {name} here. Start the path at AIRFLOW_HOME or __file__")
        case _:
            return error
    return better.with_traceback(error.__traceback__)


def _is_own(package: str, job: Job) -> bool:
    places = getattr(sys.modules[package], "__path__", [_file_of(package)]) if package in sys.modules else [""]
    # A folder such as dbt/ or docker/ imports too, and hides that the package of that name is missing.
    is_code = any(each.endswith(".py") or any(Path(each).glob("*.py")) for each in places)
    return is_code and all(Path(each).is_relative_to(job.layout.root) and not _is_library(each) for each in places)


def _line_of(dag: DAG) -> int | None:
    return dag.built_at if dag.built_in == dag.fileloc else None


def _described(dag: DAG, watch: "_Watch | None") -> ParsedDag:
    compiled = compile_dag(dag)
    found: ParsedDag = {
        "dag_id": dag.dag_id,
        "built_in": dag.built_in,
        "line": _line_of(dag),
        "spec": compiled.spec,
        "warnings": redact(compiled.warnings),
        "refusals": compiled.refusals,
        "sure": [],
        "likely": [],
        "open_ended": False,
    }
    packages: list[Path] = []
    if dag.requirements:
        from kubedag.requirements import lines_of, local_paths

        found["spec"]["requirements"] = lines = list(lines_of(dag.requirements, Path(dag.folder)))
        packages = local_paths(lines, Path(dag.folder))
        for missing in (path for path in packages if not path.exists()):
            raise FileNotFoundError(f"its requirements name {missing}, which does not exist")
    if watch:
        refuse_secrets({"dagId": dag.dag_id} | found["spec"], [Path(dag.fileloc), *watch.modules])
        needs = needs_of(dag, watch.modules, watch.added)
        sure = needs.sure | watch.opened | set(filter(Path.is_file, packages))
        found["sure"] = sorted(str(path) for path in sure if watch.is_own(path))
        found["likely"] = sorted(str(path) for path in {*needs.likely, *packages} - sure if watch.is_own(path))
        found["open_ended"] = needs.open_ended
        found["warnings"] += (
            f"there is no template file {name[-200:]!r} in the project" for name in sorted(needs.absent)
        )
        for path in sorted(each for each in sure | needs.likely if each.exists() and not watch.is_own(each)):
            found["warnings"].append(f"{path} is outside the project, so it must be in the image")
    return found


class _Watch:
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
        self.added = [folder for folder in folders if folder not in usual and not _is_library(folder)]
        starts = tuple(f"{folder}/" for folder in (*self.added, *usual))
        for name in sys.modules.keys() - self._modules:
            if (file := _file_of(name)).startswith(starts) and not _is_library(file) and Path(file).is_file():
                self.modules.add(Path(file))
        for path in map(Path, seen):
            if path.suffix not in (".py", ".pyc") and path.is_file() and self.is_own(path):
                self.opened.add(path)

    def libraries(self) -> list[str]:
        new = (name for name in list(sys.modules) if name not in self._modules)
        return [name for name in new if (file := _file_of(name)) and _is_library(file)]

    def is_own(self, path: Path) -> bool:
        """A folder that the file has put on `sys.path` counts if it is near enough to be found from `__file__`."""
        near = self._job.boundary.parent
        added = (each for each in self.added if each.is_relative_to(near) and near.parent != near)
        homes = filter(path.is_relative_to, (self._job.boundary, *self._job.layout.paths, *added))
        # A file may lie in the user's home, and tools keep their settings in hidden folders there.
        is_plain = any("/." not in f"/{path.relative_to(home)}".rpartition("/")[0] for home in homes)
        return (is_plain or (path.suffix == ".py" and path.is_relative_to(self._job.layout.root))) and not _is_library(
            path
        )


def _file_of(module: str) -> str:
    file = getattr(sys.modules[module], "__dict__", {}).get("__file__")
    return os.path.normpath(file) if isinstance(file, str) else ""


def _is_library(path: Path | str) -> bool:
    starts = (f"{sys.prefix}/lib/python", f"{sys.base_prefix}/lib/python", *sys.modules["kubedag"].__path__)
    return str(path).startswith(starts) or re.search("/(site|dist)-packages(/|$)", str(path)) is not None


def _may_require(file: Path) -> bool:
    return os.access(file, os.R_OK) and b"requirements" in file.read_bytes()


def _install_written_requirements(file: Path) -> bool:
    """Whether there were any. The file may import them before it gets to its DAG, so they are read from its text."""
    if not _may_require(file):
        return False
    from kubedag.requirements import activate, lines_of

    tree, installed = tree_of(file), False
    constants = {ast.unparse(each.targets[0]): each.value for each in tree.body if isinstance(each, ast.Assign)}
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Name("DAG" | "dag") | ast.Attribute(attr="DAG" | "dag"), keywords=keywords):
                for value in (keyword.value for keyword in keywords if keyword.arg == "requirements"):
                    try:
                        given = ast.literal_eval(constants.get(ast.unparse(value), value))
                    except ValueError:
                        continue
                    given = given if isinstance(given, list | tuple) else filter(None, [given])
                    if lines := list(lines_of(map(str, given), file.parent)):
                        activate(lines, file.parent)
                        installed = True
    return installed


@contextlib.contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise _Overdue

    timer = threading.Timer(seconds, signal.pthread_kill, (threading.get_ident(), signal.SIGUSR1))
    if seconds > 0:
        signal.signal(signal.SIGUSR1, interrupt)
        timer.start()
        # This one ends the process, for code that swallows the interruption or never sees it.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, seconds + _GRACE)
    try:
        yield
    finally:
        timer.cancel()
        signal.setitimer(signal.ITIMER_REAL, 0)
