"""Loads one DAG file in this process, and describes its DAGs or what went wrong."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from kubedag.airflow_compat import install
from kubedag.compiler import compile_dag
from kubedag.compiler.sources import needs_of
from kubedag.definitions.dag import DAG
from kubedag.exceptions import Unsupported
from kubedag.loading import LoadError, load_file, place_of
from kubedag.masking import masked_output, redact
from kubedag.tracebacks import format_traceback, summarize
from kubedag_cli.settings.asking import Gap, NotKnown, stopped_by
from kubedag_cli.settings.leaks import SecretInManifest, mask_unread, refuse_secrets
from kubedag_cli.source.options import Depth
from kubedag_cli.source.parsed import Job, Parsed, ParsedDag
from kubedag_cli.source.problems import Problem, problem_for
from kubedag_cli.source.time_limit import TOO_SLOW, Overdue, time_limit
from kubedag_cli.source.watch import Watch, file_of, is_library
from kubedag_cli.source.written_requirements import install_written_requirements


def parse_file(job: Job, depth: Depth, seconds: float, gaps: Sequence[Gap]) -> Parsed:
    dags: list[ParsedDag] = []
    problems: list[Problem] = []
    watch = Watch(job, opens=depth != "graph")
    loaded: list[DAG] = []
    installed = False
    try:
        installed = install_written_requirements(job.file)
        mask_unread()
        with time_limit(seconds), masked_output(), stopped_by(gaps):
            loaded = load_file(job.file, job.layout)
    except NotKnown as error:
        problem = problem_for(error, str(error), job.file, *place_of(error, job.file, job.layout.root))
        return {"dags": [], "problems": [vars(problem) | {"kind": "missing-setting"}], "stopped": True}
    except LoadError as error:
        assert error.__cause__
        cause = _explained(error.__cause__, job)
        message = error.message if cause is error.__cause__ else str(cause)
        problems.append(problem_for(cause, message, job.file, error.file, error.line, error.traceback))
    except Overdue as error:
        message = f"Loading took more than {seconds:g} s. {TOO_SLOW}"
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
        is_uninstalled = any(dag.requirements for dag in loaded) and not installed
        problems, unset = _for_migration(job, watch, dags, problems, is_uninstalled=is_uninstalled)
    libraries = [] if installed else watch.libraries()
    return {"dags": dags, "problems": [vars(problem) for problem in problems], "libraries": libraries, "unset": unset}


def _for_migration(
    job: Job, watch: Watch, dags: list[ParsedDag], problems: list[Problem], *, is_uninstalled: bool
) -> tuple[list[Problem], list[str]]:
    """All of the file's problems, and the settings that it would miss. The first DAG gets more warnings."""
    from kubedag_cli.source.forecast import fixed_paths, unset_settings
    from kubedag_cli.source.obstacles import obstacles

    install()  # A file whose requirements failed was never loaded, and would seem to lack Airflow.
    own_image = any(
        "image" in each for dag in dags for each in (dag["spec"].get("defaults", {}), *dag["spec"]["tasks"])
    )
    own_image |= is_uninstalled
    folders = [*watch.added, *job.layout.import_folders(job.file)]
    problems = obstacles(job.file, folders, problems, own_image=own_image)
    needed = {job.file, *(Path(each) for dag in dags for each in dag["sure"])}
    code = {each for each in needed if each.suffix in (".py", ".sql", ".sh") and os.access(each, os.R_OK)}
    unset = [name for name in unset_settings(code) if all(name != each.about for each in problems)]
    for first in dags[:1]:
        first["warnings"] += fixed_paths(code, job.layout)
    return problems, unset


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
    places = getattr(sys.modules[package], "__path__", [file_of(package)]) if package in sys.modules else [""]
    # A folder such as dbt/ or docker/ imports too, and hides that the package of that name is missing.
    is_code = any(each.endswith(".py") or any(Path(each).glob("*.py")) for each in places)
    return is_code and all(Path(each).is_relative_to(job.layout.root) and not is_library(each) for each in places)


def _line_of(dag: DAG) -> int | None:
    return dag.built_at if dag.built_in == dag.fileloc else None


def _described(dag: DAG, watch: Watch | None) -> ParsedDag:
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
