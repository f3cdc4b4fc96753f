"""A sensor that waits for a file in the task's own file system, such as on a mounted volume."""

import glob
from collections.abc import Collection
from pathlib import Path
from typing import Any

from kubedag.definitions.context import Context
from kubedag.operators.hooks import FSHook
from kubedag.sensors.base import BaseSensorOperator


class FileSensor(BaseSensorOperator):
    """Waits until the pattern matches a file, or a folder with a file in it, under the connection's `path`."""

    template_fields: Collection[str] = ("filepath", "fs_conn_id")

    def __init__(
        self,
        *,
        filepath: str | Path,
        fs_conn_id: str = FSHook.default_conn_name,
        recursive: bool = False,
        deferrable: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if deferrable:
            self.mode = "reschedule"
        self.filepath = filepath
        self.fs_conn_id = fs_conn_id
        self.recursive = recursive

    @property
    def path(self) -> str:
        return str(Path(FSHook(self.fs_conn_id).get_path(), self.filepath))

    def poke(self, context: Context) -> bool:
        self.log.info("Looking for %s", self.path)
        matches = map(Path, glob.iglob(self.path, recursive=self.recursive))  # noqa: PTH207 - it may be absolute
        return any(each.is_file() for match in matches for each in (match, *match.rglob("*")))
