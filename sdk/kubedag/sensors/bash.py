"""A sensor that asks a Bash script."""

from collections.abc import Collection, Mapping
from typing import Any

from kubedag.definitions.context import Context
from kubedag.exceptions import AirflowFailException
from kubedag.operators.bash import environment, run_bash
from kubedag.sensors.base import BaseSensorOperator


class BashSensor(BaseSensorOperator):
    """Waits until the script exits 0. With `retry_exit_code`, any other failing code fails the task."""

    template_fields: Collection[str] = ("bash_command", "env")

    def __init__(
        self,
        *,
        bash_command: str,
        env: Mapping[str, Any] | None = None,
        append_env: bool = False,
        output_encoding: str = "utf-8",
        retry_exit_code: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.bash_command = bash_command
        self.env = env
        self.append_env = append_env
        self.output_encoding = output_encoding
        self.retry_exit_code = retry_exit_code

    def poke(self, context: Context) -> bool:
        env = environment(self.env, inherit=self.append_env)
        code = run_bash(self.bash_command, env, None, self.output_encoding).exit_code
        if self.retry_exit_code is not None and code not in (0, self.retry_exit_code):
            raise AirflowFailException(f"The script exited with code {code}")
        return code == 0
