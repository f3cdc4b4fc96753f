"""What a worker's attempts have in common: the run's DAG, put on disk and imported at most once per process."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING

from kubedag.wire import RunInfo
from kubedag_runner.nearby import Nearby

if TYPE_CHECKING:
    from kubedag import DAG


class Code:
    def __init__(self, run: RunInfo, folder: Path) -> None:
        self.run = run
        self._dag: DAG | None = None
        self._preloaded = False
        self.nearby = Nearby()
        code = run["spec"].get("code")
        if code and "folder" not in code:
            code["folder"] = str(folder)
            for name, text in code.pop("sources").items():
                path = folder / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text.encode())

    def load(self) -> "DAG":
        from kubedag.execution import load_dag

        if self._dag is None:
            self._dag = load_dag(self.run)
        return self._dag

    def preload(self) -> None:
        """Import before forking, so that forks need not. If that fails, each fails the same way into its own log."""
        if not self._preloaded:
            self._preloaded = True
            with contextlib.suppress(Exception):
                self.load()
