"""Where a DAG file's project keeps its modules and files, on whichever machine it has been put."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Final, NamedTuple

HOME_FOLDERS: Final = ("plugins", "include", "config")
"""What Airflow and Astronomer keep beside the DAGs folder."""
USUAL_HOMES: Final = (
    "/opt/airflow",
    "/usr/local/airflow",
    "/home/airflow/gcs",
    "/root/airflow",
    "/opt/bitnami/airflow",
)


class Layout(NamedTuple):
    root: Path
    dags: Path | None = None
    """Airflow's DAGs folder. A file that stands alone has none."""
    paths: tuple[Path, ...] = ()
    """More folders to import from."""

    @classmethod
    def around(cls, file: Path) -> "Layout":
        """Going by the names of folders alone."""
        found = cls(file.parent)
        for folder in file.parents:
            if folder.name == "dags":
                found = cls(folder.parent, folder)
            if os.path.lexists(folder / ".git"):
                break
        return found

    @classmethod
    def of_code(cls, code: Mapping[str, Any]) -> "Layout":
        root = Path(code["folder"])
        paths = tuple(root / each for each in code.get("paths", ()))
        return cls(root, root / code["dags"] if "dags" in code else None, paths)

    def as_code(self, file: Path) -> dict[str, Any]:
        """The fields of a spec's `code` that hold wherever the root is."""
        code: dict[str, Any] = {"file": file.relative_to(self.root).as_posix()}
        if self.dags:
            code["dags"] = self.dags.relative_to(self.root).as_posix()
        if self.paths:
            code["paths"] = [each.relative_to(self.root).as_posix() for each in self.paths]
        return code

    @property
    def home(self) -> Path | None:
        """What AIRFLOW_HOME stands for."""
        return self.dags and self.dags.parent

    def import_folders(self, file: Path) -> list[Path]:
        """In a project Airflow's own order comes first, so that an import finds what it found there."""
        if self.dags is None:
            return list(dict.fromkeys([file.parent, *self.paths]))
        home = self.dags.parent
        folders = [*self.paths, self.dags, home / "config", home / "plugins", file.parent, home, home / "include"]
        return list(dict.fromkeys(folders))

    def environment(self) -> dict[str, str]:
        if self.dags is None:
            return {}
        return {
            "AIRFLOW_HOME": str(self.home),
            "AIRFLOW__CORE__DAGS_FOLDER": str(self.dags),
            "AIRFLOW__CORE__PLUGINS_FOLDER": str(self.dags.parent / "plugins"),
        }

    def relocated(self, path: str | Path) -> Path | None:
        """The project's own counterpart of a path such as /opt/airflow/dags/sql, if it has one."""
        for usual in USUAL_HOMES if str(path).startswith(USUAL_HOMES) else ():
            if self.dags and Path(path).is_relative_to(usual):
                inner = Path(path).relative_to(usual)
                own = self.dags.joinpath(*inner.parts[1:]) if inner.parts[:1] == ("dags",) else self.dags.parent / inner
                return own if os.path.exists(own) else None  # noqa: PTH110 (Path's raises for a name that is too long.)
        return None
