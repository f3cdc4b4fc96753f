"""The store as a folder, for local runs. It serves its own signed URLs, so runners treat it as they do a bucket."""

import asyncio
import contextlib
import hashlib
import hmac
import os
import secrets
import shutil
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import IO

from aiohttp import web

from kubedag_controller.store import Method, NotFound


class FolderStore:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.base_url = ""
        """Where `routes` are served."""
        self._secret = secrets.token_bytes(32)

    async def put(self, key: str, data: bytes) -> None:
        async with self._writing(key) as file:
            file.write(data)

    async def put_file(self, key: str, file: IO[bytes]) -> None:
        async with self._writing(key) as target:
            await asyncio.to_thread(shutil.copyfileobj, file, target)

    async def get(self, key: str, offset: int = 0, size: int | None = None) -> bytes:
        try:
            with (self.root / key).open("rb") as file:
                file.seek(offset)
                return file.read(size)
        except FileNotFoundError:
            raise NotFound(key) from None

    async def keys(self, folder: str) -> list[str]:
        return sorted(folder + path.name for path in (self.root / folder).glob("[!.]*") if path.is_file())

    async def delete(self, keys: list[str]) -> None:
        for key in keys:
            (self.root / key).unlink(missing_ok=True)

    async def delete_folder(self, folder: str) -> None:
        await asyncio.to_thread(shutil.rmtree, self.root / folder, ignore_errors=True)

    async def copy(self, source: str, key: str) -> None:
        try:
            with (self.root / source).open("rb") as original:
                await self.put_file(key, original)
        except FileNotFoundError:
            raise NotFound(source) from None

    async def url(self, method: Method, key: str, md5: str = "") -> str:
        return f"{self.base_url}/objects/{self._signature(method, key, md5)}/{key}?md5={md5}"

    def routes(self) -> list[web.RouteDef]:
        path = "/objects/{signature}/{key:.+}"
        return [web.get(path, self._download), web.put(path, self._upload)]

    def _signature(self, method: str, key: str, md5: str) -> str:
        return hmac.new(self._secret, ascii((method, key, md5)).encode(), "sha256").hexdigest()

    def _signed_key(self, request: web.Request) -> str:
        key, signature = request.match_info["key"], request.match_info["signature"]
        expected = self._signature(request.method, key, request.query.get("md5", ""))
        if not hmac.compare_digest(signature.encode(errors="replace"), expected.encode()):
            raise web.HTTPForbidden
        return key

    async def _download(self, request: web.Request) -> web.StreamResponse:
        return web.FileResponse(self.root / self._signed_key(request))

    async def _upload(self, request: web.Request) -> web.StreamResponse:
        async with self._writing(self._signed_key(request)) as file:
            digest = hashlib.md5(usedforsecurity=False)
            async for chunk in request.content.iter_any():
                digest.update(chunk)
                file.write(chunk)
            if digest.hexdigest() != request.query.get("md5"):
                raise web.HTTPBadRequest(text="this is not the content that the URL was signed for")
        return web.Response()

    @contextlib.asynccontextmanager
    async def _writing(self, key: str) -> AsyncIterator[IO[bytes]]:
        path = self.root / key
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as file:
            try:
                yield file
                await asyncio.to_thread(publish, file, path)
            finally:
                Path(file.name).unlink(missing_ok=True)


def publish(file: IO[bytes], path: Path) -> None:
    """Durably gives a file that was just written its real name."""
    file.flush()
    os.fsync(file.fileno())
    Path(file.name).replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
