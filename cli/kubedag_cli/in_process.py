"""What `dag.test()` calls. The controller runs in a thread, and tasks one by one in the caller's, for debuggers."""

import asyncio
import queue
import tempfile
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kubedag.compiler import compile_dag
from kubedag.xcom import decode
from kubedag_cli.runs.report import task_reports
from kubedag_cli.source.python_files import found_dag
from kubedag_controller.local import session
from kubedag_controller.local.launcher import LocalLauncher
from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.resources.problems import Invalid, parse
from kubedag_controller.runs.conductor import Conductor
from kubedag_controller.runs.live import Worker
from kubedag_controller.runs.run import Run
from kubedag_controller.store.folder import FolderStore
from kubedag_runner.in_process import serve_one

if TYPE_CHECKING:
    from kubedag import DAG

_Calls = queue.SimpleQueue[Callable[[], None] | None]


def run_dag(dag: "DAG", *, conf: dict[str, Any] | None = None, logical_date: datetime | None = None) -> dict[str, Any]:
    if logical_date and logical_date.tzinfo is None:
        logical_date = logical_date.replace(tzinfo=UTC)
    try:
        found = found_dag(dag.dag_id, compile_dag(dag).spec, {"file": "dag.py", "folder": str(Path.cwd())})
        request = parse(RunSpec, {"dag": found.name, "conf": conf or {}, "logicalDate": logical_date}, "the run")
        run = session.new_run(dag.dag_id, found.spec, request)
    except Invalid as error:
        raise ValueError(str(error)) from None
    calls: _Calls = queue.SimpleQueue()
    loop = asyncio.new_event_loop()
    with tempfile.TemporaryDirectory(prefix="kubedag-") as folder, ThreadPoolExecutor(1) as thread:
        controller = loop.create_task(_control(run, dag, Path(folder), calls))
        done = thread.submit(loop.run_until_complete, controller)
        done.add_done_callback(lambda _: calls.put(None))
        try:
            while call := calls.get():
                call()
        finally:
            loop.call_soon_threadsafe(controller.cancel)
            thread.submit(loop.close)
        return done.result()


class _InCallersThread(LocalLauncher):
    def __init__(self, conductor: Conductor, url: str, *, dag: "DAG", calls: _Calls) -> None:
        super().__init__(conductor, url)
        self._dag = dag
        self._calls = calls
        self._dismissed: defaultdict[Worker, asyncio.Event] = defaultdict(asyncio.Event)

    async def remove(self, worker: Worker) -> None:
        self._dismissed[worker].set()

    async def _serve(self, worker: Worker, token: str) -> None:
        self._calls.put(partial(serve_one, self._url, token, self._dag))
        await self._dismissed[worker].wait()


async def _control(run: Run, dag: "DAG", folder: Path, calls: _Calls) -> dict[str, Any]:
    launcher = partial(_InCallersThread, dag=dag, calls=calls)
    async with session.running(run, FolderStore(folder), launcher, max_workers=1) as local:
        async for _ in local.statuses():
            pass
        tasks = await task_reports(local.reader(), decode)
    state = "success" if run.engine.success else "failed"
    return {"dag": dag.dag_id, "run": local.name, "state": state, "tasks": tasks}
