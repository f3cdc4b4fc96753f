"""Code bundles, in and out. A bundle's name is its SHA-256, so one that a run has pinned can never change."""

import asyncio
import hashlib
import tempfile
from typing import IO, Final

from aiohttp import web
from aiohttp.typedefs import Handler

from kubedag_controller.resources.code import MAX_BUNDLE
from kubedag_controller.server.user_api import MAX_READ, TOKEN_HEADER, Authorize
from kubedag_controller.store import NotFound, Store

_AT_ONCE: Final = 4
_SILENCE_SECONDS: Final = 60


def bundle_key(namespace: str, digest: str) -> str:
    return f"namespaces/{namespace}/bundles/{digest}"


async def has_bundle(store: Store, namespace: str, digest: str) -> bool:
    try:
        await store.get(bundle_key(namespace, digest), 0, 1)
    except NotFound:
        return False
    return True


def bundle_parts(store: Store, authorize: Authorize) -> Handler:
    """Serves GET on a bundle's path and /{part}, for the source view. A part that is not full is the last."""

    async def give(request: web.Request) -> web.StreamResponse:
        await authorize(request.headers.get(TOKEN_HEADER, ""), namespace := request.match_info["namespace"])
        key, part = bundle_key(namespace, request.match_info["digest"]), int(request.match_info["part"])
        # With the byte before it, since a store refuses a range that starts at an object's end.
        before = min(part, 1)
        return web.Response(body=(await store.get(key, part * MAX_READ - before, MAX_READ + before))[before:])

    return give


class BundleApi:
    def __init__(self, store: Store, authorize: Authorize) -> None:
        self._store = store
        self._authorize = authorize
        self._room = asyncio.Semaphore(_AT_ONCE)

    async def find(self, request: web.Request) -> web.StreamResponse:
        """Serves GET /api/v1/namespaces/{namespace}/bundles/{digest}."""
        return web.json_response({"stored": await has_bundle(self._store, *await self._subject(request))})

    async def take(self, request: web.Request) -> web.StreamResponse:
        """Serves PUT on the same path."""
        namespace, digest = await self._subject(request)
        _check_size(request.content_length or 0)
        async with self._room:
            # On disk, since nothing may reach the bucket before its digest is known.
            with tempfile.TemporaryFile() as file:
                if (actual := await _receive(request, file)) != digest:
                    raise web.HTTPBadRequest(text=f"the bundle's SHA-256 is {actual}, and not {digest}")
                file.seek(0)
                await self._store.put_file(bundle_key(namespace, digest), file)
        return web.json_response({"stored": True})

    async def _subject(self, request: web.Request) -> tuple[str, str]:
        namespace = request.match_info["namespace"]
        await self._authorize(request.headers.get(TOKEN_HEADER, ""), namespace)
        return namespace, request.match_info["digest"]


async def _receive(request: web.Request, file: IO[bytes]) -> str:
    digest = hashlib.sha256()
    try:
        while chunk := await asyncio.wait_for(request.content.readany(), _SILENCE_SECONDS):
            _check_size(file.tell() + len(chunk))
            digest.update(chunk)
            file.write(chunk)
    except (TimeoutError, ConnectionError):
        raise web.HTTPRequestTimeout(text="the upload stopped before its end") from None
    if not file.tell():
        raise web.HTTPBadRequest(text="the bundle is empty")
    return digest.hexdigest()


def _check_size(size: int) -> None:
    if size > MAX_BUNDLE:
        raise web.HTTPRequestEntityTooLarge(MAX_BUNDLE, size, text=f"a bundle holds at most {MAX_BUNDLE >> 20} MiB")
