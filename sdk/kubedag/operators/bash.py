"""Operators that run a Bash script. Its last line of output is the task's result."""

import json
import os
from collections.abc import Callable, Collection, Container, Mapping, Sequence
from pathlib import Path
from typing import Any

from kubedag.definitions.arguments import as_list
from kubedag.definitions.context import Context
from kubedag.definitions.operator import BaseOperator
from kubedag.exceptions import AirflowException, AirflowSkipException
from kubedag.operators.process import Exit, run_process
from kubedag.operators.python import FunctionOperator
from kubedag.templating.choices import refuse_chosen_variables


class BashScript(BaseOperator):
    """What the operator and the sensor share. `env` replaces the environment, unless `append_env` is set."""

    def __init__(
        self,
        *,
        bash_command: Any,
        env: Mapping[str, Any] | None = None,
        append_env: bool = False,
        output_encoding: str = "utf-8",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.bash_command = bash_command
        self.env = env
        self.append_env = append_env
        self.output_encoding = output_encoding

    def get_env(self, context: Context) -> dict[str, str]:
        return environment(self.env, inherit=self.append_env)

    def _run_bash_command(self, context: Context, cwd: str | None = None) -> Exit:
        from shutil import which

        # Looked up here, as `env` may have no PATH.
        command = [which("bash") or "bash", "-c", str(self.bash_command)]
        return run_process(command, env=self.get_env(context), cwd=cwd, encoding=self.output_encoding)


class BashOperator(BashScript):
    """Also takes `env`, `append_env` and `output_encoding`. Exit code 99 skips the task."""

    template_fields: Collection[str] = ("bash_command", "env", "cwd")
    template_ext: Sequence[str] = (".sh", ".bash")

    def __init__(
        self,
        *,
        bash_command: Any,
        skip_on_exit_code: int | Container[int] | None = 99,
        cwd: str | None = None,
        output_processor: Callable[[str], Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(bash_command=bash_command, **kwargs)
        self.skip_on_exit_code = as_list(skip_on_exit_code)
        self.cwd = cwd
        self.output_processor = output_processor

    def execute(self, context: Context) -> Any:
        if self.cwd is not None and not Path(self.cwd).is_dir():
            raise AirflowException(f"cwd {self.cwd!r} is not a folder")
        self.log.info("Running: %s", self.bash_command)
        code, line = self._run_bash_command(context, self.cwd)
        if code in self.skip_on_exit_code:
            raise AirflowSkipException(f"The script exited with code {code}")
        if code:
            raise AirflowException(f"The script exited with code {code}" + (f": {line}" if line else ""))
        return self.output_processor(line) if self.output_processor else line


class BashFunctionOperator(FunctionOperator, BashOperator):
    """`@task.bash`: the function gives the script, which is then rendered as a template."""

    template_fields = (*FunctionOperator.template_fields, "env", "cwd")
    template_ext: Sequence[str] = ()

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(bash_command=None, **kwargs)

    def execute(self, context: Context) -> Any:
        script = self.call_function(context)
        if not isinstance(script, str) or not script.strip():
            raise TypeError(f"A @task.bash function must return a script as text, not {script!r}")
        self.template_ext = BashOperator.template_ext
        self.bash_command = script
        self.bash_command = self.render_template(script, context)
        return super().execute(context)


def environment(given: Mapping[str, Any] | None, *, inherit: bool) -> dict[str, str]:
    """Values other than text are written as JSON. The variables that describe the task are always there."""
    refuse_chosen_variables(given or {})
    keep_all = inherit or given is None
    inherited = {name: value for name, value in os.environ.items() if keep_all or name.startswith("AIRFLOW_CTX_")}
    return inherited | {name: as_text(value) for name, value in (given or {}).items()}


def as_text(value: Any) -> str:
    if isinstance(value, Sequence | Mapping | float | int | None) and not isinstance(value, str):
        return json.dumps(value, default=lambda odd: list(odd) if isinstance(odd, Sequence | set) else str(odd))
    return str(value)
