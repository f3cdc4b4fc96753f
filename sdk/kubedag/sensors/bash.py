"""A sensor that asks a Bash script."""

from collections.abc import Collection
from typing import Any

from kubedag.definitions.context import Context
from kubedag.exceptions import AirflowFailException
from kubedag.operators.bash import BashScript
from kubedag.sensors.base import BaseSensorOperator


class BashSensor(BashScript, BaseSensorOperator):
    """Waits until the script exits 0. With `retry_exit_code`, any other failing code fails the task."""

    template_fields: Collection[str] = ("bash_command", "env")

    def __init__(self, *, bash_command: str, retry_exit_code: int | None = None, **kwargs: Any) -> None:
        super().__init__(bash_command=bash_command, **kwargs)
        self.retry_exit_code = retry_exit_code

    def poke(self, context: Context) -> bool:
        code = self._run_bash_command(context).exit_code
        if self.retry_exit_code is not None and code not in (0, self.retry_exit_code):
            raise AirflowFailException(f"The script exited with code {code}")
        return code == 0
