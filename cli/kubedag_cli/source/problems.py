"""What is wrong with a file, sorted by what the user must do about it."""

import os
from dataclasses import dataclass
from pathlib import Path
from traceback import walk_tb
from typing import Final, Literal

from kubedag.setting_names import CONNECTION, VARIABLE, name_of

Kind = Literal["missing-package", "missing-setting", "unsupported", "error"]

_PACKAGES: Final = {
    "bs4": "beautifulsoup4",
    "Crypto": "pycryptodome",
    "cv2": "opencv-python",
    "cosmos": "astronomer-cosmos",
    "dagfactory": "dag-factory",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "git": "GitPython",
    "googleapiclient": "google-api-python-client",
    "jwt": "PyJWT",
    "MySQLdb": "mysqlclient",
    "PIL": "pillow",
    "psycopg2": "psycopg2-binary",
    "sklearn": "scikit-learn",
    "snowflake": "snowflake-connector-python",
    "yaml": "PyYAML",
}
"""Those that are not installed under the name that they are imported by."""


@dataclass
class Problem:
    message: str
    line: int | None = None
    kind: Kind = "error"
    traceback: str = ""
    about: str = ""
    """The package or setting, so that each is reported once."""


def problem_for(
    error: BaseException, message: str, file: Path, place: str, line: int | None, traceback: str = ""
) -> Problem:
    """`place` and `line` are where it happened, which may be in a module that `file` imports."""
    problem = classified(error) or Problem(message, traceback=traceback)
    if Path(place) == file:
        problem.line = line
        return problem
    problem.message = f"{place}:{line}: {problem.message}"
    frame = error.__traceback__
    while frame:
        if frame.tb_frame.f_code.co_filename == str(file):
            problem.line = frame.tb_lineno
        frame = frame.tb_next
    return problem


def classified(error: BaseException) -> Problem | None:
    from kubedag.airflow_compat.finder import ProviderMissing
    from kubedag.connections import ConnectionNotFound
    from kubedag.exceptions import Unsupported
    from kubedag.requirements import RequirementsError
    from kubedag.variables import VariableNotFound

    match error:
        case Unsupported():
            return Problem(str(error), kind="unsupported", about=str(error))
        case AttributeError() if str(error).startswith("kubedag does not provide"):
            return Problem(str(error), kind="unsupported", about=str(error))
        case ProviderMissing():
            return Problem(str(error), kind="missing-package", about=error.package)
        case RequirementsError():
            return Problem(str(error), kind="missing-package")
        case ModuleNotFoundError(name=str(module)):
            return missing_package(module)
        case ModuleNotFoundError():
            return Problem(str(error), kind="missing-package")
        case VariableNotFound():
            return missing_setting("Variable", error.key)
        case ConnectionNotFound():
            return missing_setting("Connection", error.conn_id)
        case KeyError(args=[str(name)]) if _is_from_the_environment(error):
            message = f"Needs the environment variable {name} while it loads. Set it here, and in the tasks' `env`"
            return Problem(message, kind="missing-setting", about=name)
    # As in `raise RuntimeError("Set the bucket") from error`.
    return classified(error.__cause__) if error.__cause__ and not error.__cause__.__cause__ else None


def _is_from_the_environment(error: KeyError) -> bool:
    return any(frame.f_code is os.environ.__getitem__.__code__ for frame, _ in walk_tb(error.__traceback__))


def missing_package(module: str) -> Problem:
    parts = module.split(".")
    package = "-".join(parts[:3]) if parts[0] in ("google", "azure") else _PACKAGES.get(parts[0], parts[0])
    message = (
        f"No module named {module!r}. Install {package} here and in the tasks' image, or name it in the DAG's "
        "requirements. If it is the project's own, add its folder with --path"
    )
    return Problem(message, kind="missing-package", about=package)


def missing_setting(what: Literal["Variable", "Connection"], name: str) -> Problem:
    variable = name_of(VARIABLE if what == "Variable" else CONNECTION, name)
    verb = f"`kubedag {what.lower()}s set` (with --local for local runs)"
    message = f"Needs the {what} {name!r} while it loads. Set {variable}, or use {verb}"
    return Problem(message, kind="missing-setting", about=variable)
