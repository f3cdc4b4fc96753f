"""HTTP to the controller and the bucket, with the standard library alone. Outages are waited out."""

import http.client
import json
import ssl
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, Final, TypeVar
from urllib.parse import urlsplit

from kubedag.wire import MAX_OBJECT, PROTOCOL, SMALL_READ, upload_headers

T = TypeVar("T")

_TIMEOUT: Final = 60
# A connection that is begun while a Service changes its Pod may never be answered, though the next one would be.
_CONNECT_TIMEOUT: Final = 5
# More than the controller lets an idle worker wait, and no more than it takes to replace a frozen leader.
_EXCHANGE_TIMEOUT: Final = 15
_BUCKET_PATIENCE: Final = 600
# A kubelet that was away replaces an expired token within about a minute of its return.
_TOKEN_PATIENCE: Final = 120
# A socket's timeout is for the whole of one send, however steadily that goes.
_SEND_BYTES: Final = 2**20


class Dismissed(Exception):
    """The controller no longer wants this worker."""


class Refused(Exception):
    """Asking again would not help."""


class _TryAgain(Exception):
    pass


class _BadToken(_TryAgain):
    pass


class Client:
    """Not to be shared between threads or across a fork: take a `copy`."""

    def __init__(
        self,
        url: str,
        token: Callable[[], str],
        *,
        patience: float = float("inf"),
        authority: str | None = None,
        store_authority: str | None = None,
    ) -> None:
        """`authority` has signed the controller's certificate and `store_authority` the bucket's. Both are PEM."""
        self._authority = authority
        self._store_authority = store_authority
        self._url = url
        self._token = token
        self._patience = patience
        self._connections: dict[str, http.client.HTTPConnection] = {}

    def copy(self) -> "Client":
        return Client(
            self._url,
            self._token,
            patience=self._patience,
            authority=self._authority,
            store_authority=self._store_authority,
        )

    def close(self) -> None:
        while self._connections:
            self._connections.popitem()[1].close()

    def call(self, name: str, body: Any) -> Any:
        return json.loads(self._post(name, body))

    def read(self, name: str, offset: int, size: int) -> bytes:
        if size == 0:
            return b""
        if size <= SMALL_READ:
            data = self.read_some(name, offset, size)
        else:
            data = self._bucket("GET", name, {"Range": f"bytes={offset}-{offset + size - 1}"}, None)
        if len(data) != size:
            raise Refused(f"{name} is shorter than when it was stored")
        return data

    def read_some(self, name: str, offset: int, size: int) -> bytes:
        """A small range, or as much of it as the object holds."""
        return self._post("read", {"object": name, "offset": offset, "size": size})

    def write(self, name: str, parts: Sequence[bytes | memoryview]) -> str:
        """Gives the object's name, in which `{md5}` is filled in."""
        import hashlib

        views = [memoryview(part).cast("B") for part in parts if memoryview(part).nbytes]
        size = sum(map(len, views))
        if size > MAX_OBJECT:
            raise Refused(f"a value may take up to 5 GiB, and this one takes {size / 2**30:.1f} GiB")
        digest = hashlib.md5(usedforsecurity=False)
        for part in parts:
            digest.update(part)
        name = name.format(md5=(md5 := digest.hexdigest()))
        pieces = [view[at : at + _SEND_BYTES] for view in views for at in range(0, len(view), _SEND_BYTES)]
        self._bucket("PUT", name, {"Content-Length": str(size)}, pieces, md5=md5)
        return name

    def bundle(self) -> bytes:
        """The run's code bundle."""
        return self._signed("GET", "the bundle", lambda: self.call("bundle", {}), {}, None)

    def _post(self, name: str, body: Any) -> bytes:
        data = json.dumps(body).encode()

        def once() -> bytes:
            headers = {"Authorization": f"Bearer {self._token()}", "Content-Type": "application/json"}
            status, reply = self._request("POST", f"{self._url}/runner/v{PROTOCOL}/{name}", headers, data)
            if status == 200:
                return reply
            kind = {401: _BadToken, 410: Dismissed, 429: _TryAgain}.get(status, _TryAgain if status >= 500 else Refused)
            raise kind(f"the controller answered {status}: {reply[:500].decode(errors='replace')}")

        return self._persist(once, self._patience)

    def _bucket(self, method: str, name: str, headers: dict[str, str], body: Any, **more: str) -> bytes:
        request = {"method": method, "object": name, **more}
        return self._signed(method, name, lambda: self.call("sign", request), headers, body, **more)

    def _signed(
        self, method: str, name: str, sign: Callable[[], Any], headers: dict[str, str], body: Any, md5: str = ""
    ) -> bytes:
        def once() -> bytes:
            url = sign()["url"]
            status, reply = self._request(method, url, headers | (upload_headers(md5, url) if md5 else {}), body)
            if status in (200, 206):
                return reply
            # A URL also expires with the temporary credentials that signed it. The next try gets a new one.
            has_expired = status in (400, 403) and b"expired" in reply.lower()
            # AWS answers an upload that stalled with 400.
            is_passing = status >= 500 or status in (408, 409, 429) or b"<Code>RequestTimeout<" in reply
            kind = _TryAgain if is_passing or has_expired else Refused
            raise kind(f"the bucket answered {status} for {name}: {reply[:500].decode(errors='replace')}")

        return self._persist(once, min(self._patience, _BUCKET_PATIENCE))

    def _request(self, method: str, url: str, headers: dict[str, str], body: Any) -> tuple[int, bytes]:
        parts = urlsplit(url)
        if (connection := self._connections.get(parts.netloc)) is None:
            connection = self._connections[parts.netloc] = self._connect(url)
        try:
            if connection.sock is None:
                connection.timeout = _CONNECT_TIMEOUT
                connection.connect()
            connection.sock.settimeout(_EXCHANGE_TIMEOUT if parts.path.endswith("/exchange") else _TIMEOUT)
            connection.request(method, f"{parts.path}?{parts.query}".removesuffix("?"), body, headers)
            response = connection.getresponse()
            return response.status, response.read()
        except BaseException as error:
            # A timeout of the task can also strike here, and leaves the connection halfway through a reply.
            self.close()
            if isinstance(error, ssl.SSLCertVerificationError):
                raise Refused(f"the certificate of {parts.netloc} is not trusted: {error.verify_message}") from None
            if isinstance(error, OSError | http.client.HTTPException):
                raise _TryAgain(f"{parts.netloc} cannot be reached: {error!r}") from error
            raise

    def _connect(self, url: str) -> http.client.HTTPConnection:
        parts = urlsplit(url)
        if parts.scheme == "http":
            return http.client.HTTPConnection(parts.netloc)
        authority = self._authority if url.startswith(self._url) else self._store_authority
        return http.client.HTTPSConnection(parts.netloc, context=ssl.create_default_context(cadata=authority))

    def _persist(self, once: Callable[[], T], patience: float) -> T:
        # From the first failure of each kind, so that a long transfer or outage does not use up the patience.
        began: dict[type, float] = {}
        pause, told = 0.0, False
        while True:
            try:
                return once()
            except _TryAgain as error:
                # A new connection may reach another replica, or the new leader.
                self.close()
                waited = time.monotonic() - began.setdefault(type(error), time.monotonic())
                if waited > patience or (isinstance(error, _BadToken) and waited > _TOKEN_PATIENCE):
                    raise Refused(f"{error} (gave up after {waited:.0f} s)") from error
                if waited > 5 and not told:
                    told = True
                    print(f"kubedag: {error}; trying again", file=sys.stderr, flush=True)
            time.sleep(pause)
            pause = min(pause * 2 + 0.05, 1)
