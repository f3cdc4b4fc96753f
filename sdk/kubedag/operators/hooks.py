"""The standard provider's hooks, which custom operators build on."""

from collections.abc import Mapping, Sequence

from kubedag.connections import Connection
from kubedag.exceptions import AirflowNotFoundException
from kubedag.hooks import BaseHook
from kubedag.operators.process import Exit, run_process


class FSHook(BaseHook):
    """A folder, named by the `path` in a connection's extra. The default connection need not be defined."""

    default_conn_name = "fs_default"

    def __init__(self, fs_conn_id: str = default_conn_name) -> None:
        super().__init__()
        self.conn_id = fs_conn_id

    def get_path(self) -> str:
        try:
            return str(Connection.get(self.conn_id).extra_dejson.get("path", ""))
        except AirflowNotFoundException:
            if self.conn_id != self.default_conn_name:
                raise
            return "/"


class SubprocessHook(BaseHook):
    def run_command(
        self,
        command: Sequence[str],
        env: Mapping[str, str] | None = None,
        output_encoding: str = "utf-8",
        cwd: str | None = None,
    ) -> Exit:
        return run_process(command, env=env, cwd=cwd, encoding=output_encoding)

    def send_sigterm(self) -> None:
        """`run_command` itself ends the process when the task is stopped."""
