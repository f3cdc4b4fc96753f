"""Workers as processes. Each gets a working and a temporary folder of its own, as a Pod would."""

import abc
import asyncio
import contextlib
import itertools
import os
import secrets
import sys
import tempfile
from pathlib import Path

from aiohttp import web

from kubedag_controller.engine.instance import Instance
from kubedag_controller.runs.conductor import Conductor
from kubedag_controller.runs.live import Worker
from kubedag_controller.runs.run import Run


class LocalLauncher(abc.ABC):
    """The part that any kind of local worker needs: a name and a token."""

    def __init__(self, conductor: Conductor, url: str) -> None:
        self._conductor = conductor
        self._url = url
        self._numbers = itertools.count(1)
        self._workers: dict[str, Worker | None] = {}

    def name(self, run: Run, instance: Instance) -> str:
        return f"worker-{next(self._numbers)}"

    async def identify(self, token: str) -> Worker | None:
        if token not in self._workers:
            raise web.HTTPUnauthorized
        return self._workers[token]

    async def launch(self, worker: Worker, instance: Instance) -> None:
        if worker.launch:
            error = "it runs a container, which needs a cluster: use `kubedag run --cluster`"
            self._conductor.lost(worker, {"outcome": "aborted", "died": True, "error": error})
            if "object" in worker.launch:  # It may hold secrets.
                await self._conductor.store.delete([worker.live.run.folder + worker.launch["object"]])
            return
        token = secrets.token_urlsafe()
        self._workers[token] = worker
        try:
            await self._serve(worker, token)
        finally:
            self._workers[token] = None

    @abc.abstractmethod
    async def remove(self, worker: Worker) -> None: ...

    @abc.abstractmethod
    async def _serve(self, worker: Worker, token: str) -> None:
        """Run the worker to its end."""


class ProcessLauncher(LocalLauncher):
    def __init__(self, conductor: Conductor, url: str) -> None:
        super().__init__(conductor, url)
        self._processes: dict[Worker, asyncio.subprocess.Process] = {}

    async def remove(self, worker: Worker) -> None:
        if process := self._processes.get(worker):
            with contextlib.suppress(ProcessLookupError):
                process.terminate()

    async def _serve(self, worker: Worker, token: str) -> None:
        try:
            with tempfile.TemporaryDirectory(prefix="kubedag-", ignore_cleanup_errors=True) as folder:
                Path(folder, "token").write_text(token)
                error, log = await self._run_process(worker, Path(folder))
        except (OSError, ValueError) as refusal:  # For a variable that no process can have, or for lack of room.
            error, log = f"its runner could not be started: {refusal}", ""
        self._conductor.lost(worker, {"outcome": "failed", "died": True, "error": error, "log": log})

    async def _run_process(self, worker: Worker, folder: Path) -> tuple[str, str]:
        """How it ended, and the end of its standard error."""
        for name in ("work", "tmp"):
            (folder / name).mkdir()
        own = {
            "KUBEDAG_URL": self._url,
            "KUBEDAG_TOKEN_FILE": str(folder / "token"),
            # Unlike a cluster's controller, this one does not come back once it is gone.
            "KUBEDAG_PATIENCE": "2",
            "TMPDIR": str(folder / "tmp"),
        }
        with (folder / "errors").open("w+b") as errors:
            process = self._processes[worker] = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", "kubedag_runner"),
                cwd=folder / "work",
                env=os.environ | task_environment(worker) | own,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.DEVNULL,
                stderr=errors,
                # Ctrl-C reaches only the command, which then stops its workers in order.
                start_new_session=True,
            )
            if worker.slot is None:
                await self.remove(worker)
            code = await process.wait()
            del self._processes[worker]
            errors.seek(max(0, errors.seek(0, os.SEEK_END) - 4096))
            return f"its runner ended with exit code {code}", errors.read().decode(errors="surrogateescape")


def task_environment(worker: Worker) -> dict[str, str]:
    """The task's `env`. A variable that would come from a Secret or ConfigMap is left to the user's shell."""
    layers = [options for options in (worker.live.run.spec.defaults, worker.node.spec) if options]
    last = {var.name: var for options in layers for var in options.env}
    return {name: var.value or "" for name, var in last.items() if var.value_from is None}
