"""The runs that `kubedag run` has made on this machine, read from their journals."""

import contextlib
import fcntl
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any, Final

from kubedag.names import resource_name
from kubedag_cli.errors import BadInput, Trouble
from kubedag_cli.runs.found import Identity
from kubedag_cli.terminal import note
from kubedag_controller.local.session import NAMESPACE, local_store
from kubedag_controller.resources.base import is_name
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.resources.problems import did_you_mean
from kubedag_controller.resources.status import RunStatus
from kubedag_controller.runs.reader import RunReader
from kubedag_controller.runs.run import Run, run_folder
from kubedag_controller.runs.summary import summarize
from kubedag_controller.store.journal import Damaged

_LOCK: Final = ".lock"


class StoredRun:
    def __init__(self, name: str) -> None:
        self.name = name
        self.abandoned = False
        self.run: Run

    @property
    def identity(self) -> Identity:
        header = self.run.header
        return {
            "run": self.name,
            "namespace": None,
            "dag": header.dag_id,
            "run_id": header.run_id,
            "created": header.created,
            "created_by": "cli",
            "logical_date": header.logical_date,
        }

    @property
    def status(self) -> RunStatus:
        status = summarize(self.run.engine)
        stopped = {"phase": "Failed", "message": "kubedag was stopped before the run had ended"}
        return status.model_copy(update=stopped) if self.abandoned else status

    @property
    def spec(self) -> DagSpec:
        return self.run.spec

    @property
    def conf(self) -> dict[str, Any]:
        return self.run.header.conf

    async def refresh(self) -> None:
        # In this order: the lock is released only after the last write to the journal.
        attended = _is_attended(self.name)
        try:
            run = await Run.load(local_store(), NAMESPACE, self.name, to_read=True)
        except Damaged as error:
            raise Trouble(str(error)) from None
        if run is None:
            raise Trouble(f"the local run {self.name} has no journal")
        self.run, self.abandoned = run, run.engine.ended is None and not attended

    def reader(self) -> RunReader:
        return RunReader(self.run, local_store())


@contextlib.contextmanager
def attending(name: str) -> Iterator[None]:
    """Shows readers that the run is going on. The lock goes with the process, however that ends."""
    local_store().root.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder := _home() / name).mkdir(parents=True, exist_ok=True)
    with (folder / _LOCK).open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def own_file(name: str) -> Path:
    """The copy of the DAG's file as it ran, for the UI."""
    return _home() / name / "dag-file"


def exists(name: str) -> bool:
    return is_name(name) and (_home() / name / "journal").is_dir()


def version(name: str) -> object:
    """What differs after each change to a run, without loading it. None if there is no such run."""
    if not exists(name):
        return None
    return _is_attended(name), frozenset(entry.name for entry in (_home() / name / "journal").iterdir())


def names(dag: str | None = None) -> list[str]:
    """Newest first. A name is the DAG's and a random suffix."""
    wanted = (dag, resource_name(dag)) if dag else ()
    folders = [journal.parent for journal in _home().glob("*/journal")]
    folders = [folder for folder in folders if not wanted or folder.name.rpartition("-")[0] in wanted]
    return [folder.name for folder in sorted(folders, key=_created, reverse=True)]


async def find(name: str) -> StoredRun:
    if not (found := [name] if exists(name) else names(name)):
        known = {*(runs := names()), *(run.rpartition("-")[0] for run in runs)}
        raise BadInput(f"there is no local run named {name!r}, or of a DAG of that name{did_you_mean(name, known)}")
    run = StoredRun(found[0])
    await run.refresh()
    return run


async def load(wanted: list[str]) -> AsyncIterator[StoredRun]:
    """One that is damaged hides no other."""
    for run in map(StoredRun, wanted):
        try:
            await run.refresh()
        except Trouble as error:
            note(f"warning: {error}")
        else:
            yield run


def _home() -> Path:
    return local_store().root / run_folder(NAMESPACE, "")


def _created(folder: Path) -> float:
    return (lock if (lock := folder / _LOCK).exists() else folder).stat().st_mtime


def _is_attended(name: str) -> bool:
    try:
        with (_home() / name / _LOCK).open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
