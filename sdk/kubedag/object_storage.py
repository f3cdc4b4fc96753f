"""ObjectStoragePath: a path in a bucket or on a disk. fsspec does the work, and is imported only once there is some."""

from __future__ import annotations

import glob
import os
import shutil
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from pathlib import PurePosixPath
from typing import IO, Any, Self

from kubedag.exceptions import Unsupported
from kubedag.module_loading import import_string


class ObjectStoragePath:
    """Like `pathlib.Path`. The connection is `conn_id`, or stands before the bucket: `s3://aws_default@bucket/key`."""

    __version__ = 1

    def __init__(
        self,
        first: str | os.PathLike[str] | ObjectStoragePath,
        /,
        *more: str,
        protocol: str | None = None,
        conn_id: str | None = None,
        **storage_options: Any,
    ) -> None:
        scheme, is_url, rest = str(first).partition("://")
        if not is_url:
            scheme, rest = "", scheme
        elif "@" in rest.partition("/")[0]:
            named, _, rest = rest.partition("@")
            conn_id = conn_id or named
        if isinstance(first, ObjectStoragePath):
            storage_options = first.storage_options | storage_options
        self.protocol = protocol or scheme
        self.conn_id = conn_id or None
        self.storage_options: dict[str, Any] = storage_options
        self._pure = PurePosixPath(rest, *more)

    path = property(lambda self: str(self._pure))
    name = property(lambda self: self._pure.name)
    stem = property(lambda self: self._pure.stem)
    suffix = property(lambda self: self._pure.suffix)
    suffixes = property(lambda self: self._pure.suffixes)
    parts = property(lambda self: self._pure.parts)
    bucket = container = property(lambda self: "" if self._is_local else self._pure.parts[0])
    key = property(lambda self: self.path.removeprefix(self.bucket).lstrip("/"))
    namespace = property(lambda self: f"{self.protocol}://{self.bucket}" if self.bucket else self.protocol)

    @property
    def parent(self) -> Self:
        return self._at(self._pure.parent) if self._is_local or self.key else self

    def joinpath(self, *parts: str | os.PathLike[str]) -> Self:
        return self._at(self._pure.joinpath(*parts) if self._is_local else "/".join(map(str, (self._pure, *parts))))

    __truediv__ = joinpath

    def with_name(self, name: str) -> Self:
        return self._at(self._pure.with_name(name))

    def with_suffix(self, suffix: str) -> Self:
        return self._at(self._pure.with_suffix(suffix))

    def relative_to(self, other: ObjectStoragePath | str) -> PurePosixPath:
        return self._pure.relative_to(ObjectStoragePath(other).path)

    @cached_property
    def fs(self) -> Any:
        """The fsspec filesystem. A provider that offers the scheme sets it up from the connection."""
        from kubedag.providers import ProvidersManager

        for module in map(import_module, () if self._is_local else ProvidersManager().filesystem_module_names):
            if self.protocol in module.schemes:
                return module.get_fs(self.conn_id, self.storage_options)
        if self.conn_id and not self._is_local:
            raise Unsupported(
                f"No installed provider opens {self.protocol}:// with a connection: install one that does, such as "
                "apache-airflow-providers-amazon for s3:// or apache-airflow-providers-google for gs://"
            )
        return import_string("fsspec.filesystem")(self.protocol or "file", **self.storage_options)

    def open(self, mode: str = "r", **options: Any) -> IO[Any]:
        file: IO[Any] = self.fs.open(self.path, mode, **options)
        return file

    def read_bytes(self) -> bytes:
        return bytes(self.fs.cat_file(self.path))

    def read_text(self, encoding: str = "utf-8") -> str:
        with self.open(encoding=encoding) as file:
            return str(file.read())

    def write_bytes(self, data: bytes) -> int:
        self.fs.pipe_file(self.path, data)
        return len(data)

    def write_text(self, data: str, encoding: str = "utf-8") -> int:
        self.write_bytes(data.encode(encoding))
        return len(data)

    def exists(self) -> bool:
        return bool(self.fs.exists(self.path))

    def is_file(self) -> bool:
        return bool(self.fs.isfile(self.path))

    def is_dir(self) -> bool:
        return bool(self.fs.isdir(self.path))

    def size(self) -> int:
        return int(self.fs.size(self.path))

    def stat(self) -> _Details:
        return _Details(self.fs.info(self.path), st_mtime=self.fs.modified(self.path).timestamp())

    def sign(self, expiration: int = 100, **options: Any) -> str:
        return str(self.fs.sign(self.path, expiration=expiration, **options))

    def iterdir(self) -> Iterator[Self]:
        # A bucket may list a folder's own marker among its files.
        return (each for each in map(self._at, sorted(self.fs.ls(self.path, detail=False))) if each != self)

    def glob(self, pattern: str) -> Iterator[Self]:
        return map(self._at, self.fs.glob(f"{glob.escape(self.path)}/{pattern}"))

    def rglob(self, pattern: str) -> Iterator[Self]:
        return self.glob(f"**/{pattern}")

    def mkdir(self, mode: int = 0o777, parents: bool = False, exist_ok: bool = False) -> None:
        if not (exist_ok and self.is_dir()):
            self.fs.mkdir(self.path, create_parents=parents)

    def touch(self) -> None:
        if not self.exists():
            self.write_bytes(b"")

    def unlink(self, missing_ok: bool = False) -> None:
        if self.exists():
            self.fs.rm_file(self.path)
        elif not missing_ok:
            raise FileNotFoundError(str(self))

    def rmdir(self, recursive: bool = True) -> None:
        if not recursive and any(self.iterdir()):
            raise OSError(f"{self} is not empty")
        self._remove()

    def copy(self, dst: str | ObjectStoragePath, recursive: bool = False) -> None:
        """Also from one store to another. A file that is copied to a folder goes into it."""
        target = ObjectStoragePath(dst)
        if not self.is_dir():
            self._copy_file(target / self.name if target.is_dir() else target)
            return
        if not recursive:
            raise IsADirectoryError(f"{self} is a folder: pass recursive=True")
        for file in map(self._at, self.fs.find(self.path)):
            file._copy_file(target / file._pure.relative_to(self.fs.info(self.path)["name"]))

    def move(self, path: str | ObjectStoragePath, recursive: bool = False) -> None:
        target = ObjectStoragePath(path)
        ends_at = target / self.name if target.is_dir() and not self.is_dir() else target
        # Two connections may lead to one bucket, and deleting the source would then delete the copy too.
        if ends_at._place.is_relative_to(self._place):
            raise shutil.SameFileError(f"{self} cannot be moved onto or into itself")
        if self.is_dir() and self._place.is_relative_to(target._place):
            raise shutil.SameFileError(f"{self} cannot be moved to a folder that holds it: copy it, then remove it")
        self.copy(target, recursive)
        self._remove()

    def serialize(self) -> dict[str, Any]:
        return {"path": str(self), "kwargs": self.storage_options}

    @classmethod
    def deserialize(cls, data: dict[str, Any], version: int) -> Self:
        return cls(data["path"], **data["kwargs"])

    def _copy_file(self, target: ObjectStoragePath) -> None:
        if self._is_local and self._place == target._place:  # Opening the target would empty it.
            raise shutil.SameFileError(f"{self} cannot be copied onto itself")
        if target._is_local:
            target.parent.mkdir(parents=True, exist_ok=True)
        with self.open("rb") as source, target.open("wb") as sink:
            shutil.copyfileobj(source, sink)

    def _remove(self) -> None:
        # A bucket's `rm` takes its path as a pattern, so that a[12].csv would delete a1.csv.
        self.fs.rm(self.path if self._is_local else glob.escape(self.path), recursive=True)

    @property
    def _is_local(self) -> bool:
        return self.protocol in ("", "file", "local")

    @property
    def _place(self) -> PurePosixPath:
        return PurePosixPath(os.path.realpath(self.path) if self._is_local else f"{self.protocol}:{self.path}")

    def _at(self, path: str | PurePosixPath) -> Self:
        other = type(self)(path, protocol=self.protocol, conn_id=self.conn_id, **self.storage_options)
        if "fs" in vars(self):
            other.fs = self.fs
        return other

    def __str__(self) -> str:
        if not self.protocol:
            return str(self._pure)
        return f"{self.protocol}://{f'{self.conn_id}@' if self.conn_id else ''}{self._pure}"

    def __repr__(self) -> str:
        return f"ObjectStoragePath({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ObjectStoragePath) and str(self) == str(other)

    def __lt__(self, other: ObjectStoragePath) -> bool:
        return str(self) < str(other)

    def __hash__(self) -> int:
        return hash(str(self))


class _Details(dict[str, Any]):
    """What the store says of a file, with the two usual fields of `os.stat`."""

    st_size = property(lambda self: self["size"])
    st_mtime = property(lambda self: self["st_mtime"])
