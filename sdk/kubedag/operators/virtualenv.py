"""Operators that run a function in another Python: one that exists, or a virtual environment made for it.

The function's source and arguments cross over in a temporary folder, so it must import all that it uses.
"""

import ast
import fcntl
import hashlib
import inspect
import json
import shutil
import site
import sys
import tempfile
from collections.abc import Container, Iterable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from kubedag.definitions.arguments import as_list
from kubedag.definitions.context import Context
from kubedag.exceptions import AirflowException, AirflowSkipException
from kubedag.operators.bash import environment
from kubedag.operators.portable import portable
from kubedag.operators.process import run_process
from kubedag.operators.python import BranchPythonOperator, PythonOperator
from kubedag.operators.source import definition_of

# Old syntax only, and nothing of kubedag's: the other Python may be any version, with nothing installed.
_CHILD = """
import __future__, importlib, inspect, json, sys
with open("call.json") as file:
    job = json.load(file)
serializer = importlib.import_module(job["serializer"])
sys.path.append(job["folder"])
virtualenv_string_args = job["string_args"]
exec(compile(job["source"], job["file"], "exec", __future__.annotations.compiler_flag))
with open("arguments", "rb") as file:
    args, kwargs = serializer.load(file)
with open("result", "wb") as file:
    result = globals()[job["name"]](*args, **kwargs)
    if inspect.iscoroutine(result):
        result = importlib.import_module("asyncio").run(result)
    serializer.dump(result, file)
"""
_STAYS_BEHIND = frozenset(
    {"ti", "task_instance", "task", "dag", "dag_run", "var", "conn", "macros", "inlets", "outlets"}
    | {"inlet_events", "outlet_events", "triggering_asset_events", "triggering_dataset_events"}
)


class _OtherPythonOperator(PythonOperator):
    def __init__(
        self,
        *,
        serializer: str | None = None,
        use_dill: bool = False,
        string_args: Iterable[str] | None = None,
        expect_airflow: bool = True,
        skip_on_exit_code: int | Container[int] | None = None,
        env_vars: Mapping[str, str] | None = None,
        inherit_env: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.serializer = serializer or ("dill" if use_dill else "pickle")
        if self.serializer not in ("pickle", "cloudpickle", "dill"):
            raise ValueError(f"serializer must be pickle, cloudpickle or dill, not {serializer!r}")
        self.string_args = as_list(string_args)
        self.skip_on_exit_code = as_list(skip_on_exit_code)
        self.env_vars = env_vars
        self.inherit_env = inherit_env

    def _interpreter(self, scratch: Path) -> str:
        raise NotImplementedError

    def _has_pendulum(self) -> bool:
        raise NotImplementedError

    def keyword_arguments(self, context: Context) -> Mapping[str, Any]:
        offered = context.copy()
        for name in _STAYS_BEHIND:
            if name in offered or name in offered.unlisted:
                del offered[name]  # Unlike `pop`, this does not make the value.
        return super().keyword_arguments(offered)

    def execute_callable(self) -> Any:
        serializer = import_module(self.serializer)
        definition = definition_of(self.python_callable)
        job = {
            "source": "\n" * (definition.lineno - 1) + _source_of(self.python_callable, definition),
            "name": definition.name,
            "file": inspect.getfile(inspect.unwrap(self.python_callable)),
            "folder": self.dag.folder,
            "serializer": self.serializer,
            "string_args": [str(each) for each in self.string_args],
        }
        with tempfile.TemporaryDirectory(prefix="kubedag-") as name:
            scratch = Path(name)
            (scratch / "call.json").write_text(json.dumps(job))
            arguments = portable((list(self.op_args), dict(self.op_kwargs)), has_pendulum=self._has_pendulum())
            (scratch / "arguments").write_bytes(serializer.dumps(arguments, protocol=4))
            env = environment(self.env_vars or {}, inherit=self.inherit_env)
            code, line = run_process([self._interpreter(scratch), "-u", "-c", _CHILD], env=env, cwd=name)
            if code in self.skip_on_exit_code:
                raise AirflowSkipException(f"The function's process exited with code {code}")
            if code:
                raise AirflowException(f"The function's process exited with code {code}: {line}")
            result = (scratch / "result").read_bytes()
        return serializer.loads(result) if result else None


def _source_of(function: Any, definition: ast.FunctionDef | ast.AsyncFunctionDef) -> str:
    """The lines as they were written, so that a traceback's line numbers are right."""
    lines, first = inspect.getsourcelines(function)
    header, *body = lines[definition.lineno - first :]
    return header.lstrip() + "".join(body)


class ExternalPythonOperator(_OtherPythonOperator):
    """Runs the function with the interpreter at `python`."""

    template_fields = (*PythonOperator.template_fields, "python")

    def __init__(self, *, python: str, expect_pendulum: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.python = python
        self.expect_pendulum = expect_pendulum

    def _interpreter(self, scratch: Path) -> str:
        return _find(self.python)

    def _has_pendulum(self) -> bool:
        return self.expect_pendulum or self.python == sys.executable


class PythonVirtualenvOperator(_OtherPythonOperator):
    """Makes a virtual environment with `requirements` for each attempt, or keeps one under `venv_cache_path`."""

    template_fields = (*PythonOperator.template_fields, "requirements", "index_urls", "venv_cache_path")
    template_ext: Sequence[str] = (".txt",)

    def __init__(
        self,
        *,
        requirements: str | Iterable[str] | None = None,
        python_version: str | None = None,
        system_site_packages: bool = True,
        pip_install_options: Sequence[str] | None = None,
        index_urls: str | Iterable[str] | None = None,
        venv_cache_path: str | Path | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.requirements = as_list(requirements)
        self.python_version = python_version
        self.system_site_packages = system_site_packages
        self.pip_install_options = as_list(pip_install_options)
        self.index_urls = None if index_urls is None else as_list(index_urls)
        self.venv_cache_path = venv_cache_path

    def _sees_own_packages(self) -> bool:
        own = f"{sys.version_info.major}.{sys.version_info.minor}"
        return self.system_site_packages and str(self.python_version or own) in (own, "3")

    def _has_pendulum(self) -> bool:
        return self._sees_own_packages() or any(each.startswith("pendulum") for each in self.requirements)

    def _interpreter(self, scratch: Path) -> str:
        recipe = [self.requirements, self.python_version, self.system_site_packages, self._pip_options()]
        cache = Path(self.venv_cache_path or scratch).absolute()
        folder = cache / f"venv-{hashlib.sha256(json.dumps(recipe).encode()).hexdigest()[:16]}"
        cache.mkdir(parents=True, exist_ok=True)
        with folder.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / "complete").exists():
                self._create(folder)
                (folder / "complete").touch()
        return str(folder / "bin" / "python")

    def _create(self, folder: Path) -> None:
        shared = self._sees_own_packages()
        wanted = [*self.requirements, *([] if shared or self.serializer == "pickle" else [self.serializer])]
        base = sys.executable if shared or not self.python_version else _find(f"python{self.python_version}")
        flags = ["--system-site-packages"] * self.system_site_packages + ["--without-pip"] * (not wanted)
        _set_up([base, "-m", "venv", "--clear", *flags, str(folder)])
        if shared:
            # The flag shares only the base interpreter's packages, and this one may itself be in an environment.
            (packages,) = folder.glob("lib/python*/site-packages")
            lines = (f"import site; site.addsitedir({each!r})\n" for each in site.getsitepackages())
            (packages / "kubedag.pth").write_text("".join(lines))
        if wanted:
            listing = folder / "requirements.txt"
            listing.write_text("\n".join(wanted))
            _set_up([str(folder / "bin" / "python"), "-m", "pip", "install", *self._pip_options(), "-r", str(listing)])

    def _pip_options(self) -> list[str]:
        if self.index_urls is None:
            return self.pip_install_options
        urls = [f"--{'extra-' * bool(at)}index-url={url}" for at, url in enumerate(self.index_urls)]
        return [*(urls or ["--no-index"]), *self.pip_install_options]


class BranchPythonVirtualenvOperator(BranchPythonOperator, PythonVirtualenvOperator):
    pass


class BranchExternalPythonOperator(BranchPythonOperator, ExternalPythonOperator):
    pass


def _find(program: str) -> str:
    if (found := shutil.which(program)) is None:
        raise AirflowException(f"There is no Python at {str(program)!r}")
    return str(Path(found).absolute())


def _set_up(command: list[str]) -> None:
    code, line = run_process(command)
    if code:
        raise AirflowException(f"Could not make the virtual environment: {line}")
