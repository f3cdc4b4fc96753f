"""The files of one version of a DAG, wherever they are kept."""

import asyncio
import io
import zipfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Final, NamedTuple, TypeVar

from kubedag_cli.errors import Trouble
from kubedag_cli.runs import local_runs
from kubedag_cli.source import kube_yaml
from kubedag_cli.ui.source import Missing, Source
from kubedag_controller.resources.code import Code
from kubedag_controller.resources.dag import DagSpec

_MAX_BYTES: Final = 4 * 2**20
_MAX_ENTRIES: Final = 100_000
_ENTRY: Final = b"PK\x01\x02"
_SPEC: Final = "spec.yaml"

# Each takes up to 64 MiB, in a Pod that all visitors share.
_bundles_in_memory: Final = asyncio.Semaphore(2)

Found = TypeVar("Found")


class File(NamedTuple):
    name: str
    text: str
    note: str = ""
    language: str = ""
    """A file name of its kind, if its own does not tell."""


class CodeFiles:
    def __init__(self, spec: DagSpec, source: Source, namespace: str, dag: str | None, run: str | None) -> None:
        self._spec = spec
        self._source = source
        self._namespace = namespace
        self._dag = dag
        self._run = run

    async def names(self) -> list[str]:
        """The DAG's own file first."""
        if (code := self._spec.code) is None:
            return [_SPEC, *self._functions()]
        bundled = await self._in_bundle(code.bundle, zipfile.ZipFile.namelist) if code.bundle else []
        return [code.file, *sorted({*code.sources, *bundled} - {code.file}), _SPEC]

    async def read(self, asked: str) -> File:
        """`asked` may be a longer path, as a traceback gives it."""
        code = self._spec.code
        if code is None and asked in (functions := self._functions()):
            return File(asked, functions[asked], language="task.py")
        if asked == _SPEC or (code is None and not asked):
            spec = {name: value for name, value in self._spec.dump().items() if name != "code"}
            note = "The DAG's spec, with its defaults and edges spelt out."
            return File(_SPEC, await asyncio.to_thread(kube_yaml.dump, [spec]), note)
        if code and (file := await self._from_code(code, asked or code.file)):
            return file
        raise Missing(f"this version of the DAG has no file {asked!r}")

    def _functions(self) -> dict[str, str]:
        """By the names that tracebacks give them."""
        return {f"<task {task.id}>": task.python for task in self._spec.tasks if task.python}

    async def _from_code(self, code: Code, asked: str) -> File | None:
        if code.folder is not None:
            return await self._from_folder(code, Path(code.folder), asked)

        def find(archive: zipfile.ZipFile | None) -> File | None:
            if (name := _best(asked, [*code.sources, *(archive.namelist() if archive else ())])) is None:
                return None
            return File(name, code.sources[name]) if name in code.sources or not archive else _member(archive, name)

        return await self._in_bundle(code.bundle, find) if code.bundle and asked not in code.sources else find(None)

    async def _from_folder(self, code: Code, folder: Path, asked: str) -> File | None:
        if not self._source.local:
            return File(code.file, "", f"The code is in the image, in {folder}, and kubedag holds no copy of it.")
        path = (folder / asked).resolve()
        is_own = path == (folder / code.file).resolve()
        if is_own and (kept := local_runs.own_file(self._run or local_runs.names(self._dag)[0])).is_file():
            return _decoded(code.file, kept.read_bytes())
        if path.suffix != ".py" or not path.is_relative_to(folder.resolve()) or not path.is_file():
            return None
        with path.open("rb") as opened:
            file = _decoded(str(path.relative_to(folder.resolve())), opened.read(_MAX_BYTES + 1))
        return file._replace(note=file.note or "As it is on disk now, which may differ from what ran.")

    async def _in_bundle(self, digest: str, look: Callable[[zipfile.ZipFile], Found]) -> Found:
        async with _bundles_in_memory:
            data = await self._source.bundle(self._namespace, digest)
            # Opening it makes an object for each entry, whatever number its header gives.
            if data.count(_ENTRY) > _MAX_ENTRIES:
                raise Trouble(f"the code bundle has more than {_MAX_ENTRIES:,} files, which is too many to show")
            try:
                return await asyncio.to_thread(lambda: look(zipfile.ZipFile(io.BytesIO(data))))
            except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
                raise Trouble(f"the code bundle is damaged: {error}") from None


def _member(archive: zipfile.ZipFile, name: str) -> File:
    # With any other method, a read expands all that it takes in, and a kilobyte can hold a gigabyte.
    if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return File(name, "", "This file is compressed in a way that the UI does not read.")
    with archive.open(name) as member:
        return _decoded(name, member.read(_MAX_BYTES + 1))


def _best(asked: str, names: Iterable[str]) -> str | None:
    return max((name for name in names if f"/{asked}".endswith(f"/{name}")), key=len, default=None)


def _decoded(name: str, data: bytes) -> File:
    if b"\0" in data:
        return File(name, "", "This file is not text.")
    note = f"Only its first {_MAX_BYTES >> 20} MiB are shown." * (len(data) > _MAX_BYTES)
    return File(name, data[:_MAX_BYTES].decode(errors="replace"), note)
