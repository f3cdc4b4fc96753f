"""Where journals, XComs and logs are kept: a bucket on a cluster, a folder for local runs."""

from typing import IO, Literal, Protocol

Method = Literal["GET", "PUT"]


class Unavailable(Exception):
    """The store did not answer, or refused. Asking again may work."""


class NotFound(Exception):
    pass


class Store(Protocol):
    async def put(self, key: str, data: bytes) -> None:
        """Write an object whole or not at all. It is durable when this returns."""

    async def put_file(self, key: str, file: IO[bytes]) -> None:
        """The same, without holding it in memory."""

    async def get(self, key: str, offset: int = 0, size: int | None = None) -> bytes:
        """An object, or as much of a range as it holds."""

    async def keys(self, folder: str) -> list[str]:
        """The keys directly in a folder, which ends with a slash, sorted."""

    async def delete(self, keys: list[str]) -> None: ...

    async def delete_folder(self, folder: str) -> None:
        """Everything in it, at any depth."""

    async def copy(self, source: str, key: str) -> None: ...

    async def url(self, method: Method, key: str, md5: str = "") -> str:
        """A short-lived address at which a runner can do this one thing without credentials.

        A PUT needs its `upload_headers`, and stores only content with that digest.
        """
