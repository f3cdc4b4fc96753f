"""Where the Python of a DAG is, and what it needs installed."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from pydantic import Field

from kubedag_controller.resources.base import Model

MAX_BUNDLE = 64 * 2**20

# A password, or a token in place of the user. pip fills in ${NAME} from the environment.
_LOGIN = re.compile(r"https?://(?![^/\s@]*\$\{\w+\}@)[^/\s]+@")


class Code(Model):
    file: str = Field(description="The Python file that defines the DAG, relative to the project's root.")
    dags: str | None = Field(
        None, description="Airflow's DAGs folder. Its parent is AIRFLOW_HOME, with plugins, include and config."
    )
    paths: list[str] = Field([], description="More folders to import from, relative to the project's root.")
    sources: dict[str, str] = Field({}, description="The text of that file and those it needs, by relative path.")
    bundle: str | None = Field(
        None, pattern="^[0-9a-f]{64}$", description="The SHA-256 of a zip file in the bucket, with more of the files."
    )
    folder: str | None = Field(None, description="Instead of sources: the folder in the image that holds the files.")

    def problems(self) -> Iterator[str]:
        for name in (self.file, self.dags or ".", *self.paths, *self.sources):
            if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
                yield f"code: {name!r} must be a relative path that stays inside its folder"
        if self.folder is not None and self.bundle:
            yield "code: give a folder or a bundle, not both"
        if self.folder is None and self.bundle is None and self.file not in self.sources:
            yield f"code: {self.file!r} is not among the sources"


class Packaging(Model):
    requirements: list[str] = Field(
        [], description="Lines of a pip requirements file, which each Pod installs before it loads the DAG."
    )

    def requirement_problems(self) -> Iterator[str]:
        for number, line in enumerate(self.requirements, 1):
            if _LOGIN.search(line):
                yield f"requirement {number} holds a login: write ${{NAME}} for it, or set PIP_INDEX_URL from a Secret"
