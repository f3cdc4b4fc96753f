"""What a worker's attempts have in common: the run's DAG, put on disk and imported at most once per process."""

import contextlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kubedag.wire import RunInfo
from kubedag_runner.client import Client
from kubedag_runner.nearby import Nearby

if TYPE_CHECKING:
    from kubedag import DAG


class Code:
    def __init__(self, client: Client, run: RunInfo, folder: Path) -> None:
        self.run = run
        self._client = client
        self._folder = folder
        self._dag: DAG | None = None
        self.nearby = Nearby()
        self._code: dict[str, Any] = run["spec"].get("code") or {}
        self._is_shipped = bool(self._code) and "folder" not in self._code
        if self._is_shipped:
            self._code["folder"] = str(folder)

    def load(self) -> "DAG":
        """Called by the attempt, so that whatever goes wrong here is its error and stands in its log."""
        dag = self._import()
        if dag.layout and dag.layout.dags:
            _link_into_working_folder(dag.layout.dags)
        return dag

    def preload(self) -> None:
        """Import before forking, so that forks need not. If that fails, each fails the same way into its own log."""
        with contextlib.suppress(Exception):
            self._import()

    def unload(self) -> None:
        self._dag = None

    def _import(self) -> "DAG":
        from kubedag.execution import load_dag

        if self._dag is None:
            if self._is_shipped:
                self._put_on_disk()
            if lines := self.run["spec"].get("requirements"):
                from kubedag.requirements import activate

                start = Path(self._code["folder"], self._code["file"]).parent if self._code else Path.cwd()
                activate(lines, start, spare=self._folder.parent)
            self._dag = load_dag(self.run)
        return self._dag

    def _put_on_disk(self) -> None:
        if (digest := self._code.get("bundle")) and not self._folder.exists():
            from kubedag_runner.bundle import fetch

            fetch(self._client.copy(), digest, self._folder)
        for name, text in self._code.get("sources", {}).items():
            path = self._folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
            if text.startswith("#!"):
                path.chmod(0o755)


def _link_into_working_folder(dags: Path) -> None:
    """Airflow's images run tasks in AIRFLOW_HOME, so projects open paths such as include/rates.csv."""
    from kubedag.layout import HOME_FOLDERS

    # A working folder that holds files is the image's own.
    with contextlib.suppress(OSError):
        if all(name[0] == "." for name in os.listdir()):  # noqa: PTH208
            for folder in filter(Path.is_dir, (dags, *(dags.parent / name for name in HOME_FOLDERS))):
                Path(folder.name).symlink_to(folder)
