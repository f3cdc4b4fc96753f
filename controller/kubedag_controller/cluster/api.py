"""The Kubernetes API as plain JSON. The client library supplies only credentials and connections.

Its typed calls would cost a second to import, and would refuse Pod fields that are newer than the library.
"""

import asyncio
import contextlib
import copy
import json
import logging
import time
from collections.abc import AsyncIterator
from functools import partial
from typing import Any, Final, NamedTuple, Self

import aiohttp
from kubernetes.aio import config
from kubernetes.aio.client.api_client import ApiClient
from kubernetes.aio.client.configuration import Configuration

from kubedag_controller.backoff import persist
from kubedag_controller.cluster.kubeconfig import Context
from kubedag_controller.resources.base import API_VERSION

logger = logging.getLogger(__name__)

Body = dict[str, Any]

_APIS: Final = {
    **dict.fromkeys(("dags", "dagruns", "dagactions", "pools"), API_VERSION),
    "leases": "coordination.k8s.io/v1",
}
_PAGE: Final = 500
# Through the API server's proxy, any Service can answer.
_MAX_REFUSAL: Final = 4 * 2**20
_READY: Final = "/readyz"
_METADATA_ONLY: Final = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"


class Unreachable(Exception):
    """No answer, or one that says to ask again."""


class Refused(Exception):
    def __init__(self, status: int, body: bytes) -> None:
        self.status, self.reason, message = status, "", body.decode(errors="replace")
        with contextlib.suppress(ValueError, LookupError, TypeError):
            details = json.loads(body)
            message, self.reason = details["message"], details["reason"]
        super().__init__(message)


class Listing(NamedTuple):
    items: list[Body]
    refused: set[str]

    def covers(self, namespace: str) -> bool:
        """Whether an object of this namespace that is not among the items is really gone."""
        return self.refused.isdisjoint(("", namespace))


def path(plural: str, namespace: str, name: str = "") -> str:
    """Of a collection, in one namespace or all, or of one object in it."""
    api = _APIS.get(plural)
    parts = [f"/apis/{api}" if api else "/api/v1", f"namespaces/{namespace}" if namespace else "", plural, name]
    return "/".join(filter(None, parts))


async def read_past(response: aiohttp.ClientResponse, limit: float) -> bytes:
    """All of its body, or just enough to be longer than the limit."""
    content = bytearray()
    while len(content) <= limit and (block := await response.content.readany()):
        content += block
    return bytes(content)


class Kube:
    def __init__(self, configuration: Configuration, namespace: str = "default") -> None:
        self.namespace = namespace
        """The one that the user's context names."""
        self.context = ""
        self._visitor: dict[str, str] = {}
        self._login: Context | None = None
        self._logging_in = asyncio.Lock()
        self._opened: list[ApiClient] = []
        self._connect(configuration)

    def _connect(self, configuration: Configuration) -> None:
        # Python 3.13 would refuse the certificate authority of an older EKS cluster, which kubectl accepts.
        configuration.disable_strict_ssl_verification = True
        # aiohttp would mix ~/.netrc with the token, and send the controller's requests to the bucket's proxy.
        configuration.client_session_kwargs = (configuration.client_session_kwargs or {}) | {"trust_env": False}
        self._client = ApiClient(configuration)
        self._unqueued_client: ApiClient | None = None
        self._opened.append(self._client)

    @classmethod
    def in_cluster(cls) -> Self:
        configuration = Configuration()
        config.load_incluster_config(client_configuration=configuration)
        return cls(configuration)

    @classmethod
    async def from_kubeconfig(cls, context: str | None, kubeconfig: str | None = None) -> Self:
        login = Context(context, kubeconfig)
        kube = cls(await login.log_in(), login.namespace)
        kube.context, kube._login = login.name, login
        return kube

    async def close(self) -> None:
        for client in self._opened:
            await client.close()

    async def session(self) -> tuple[str, aiohttp.ClientSession]:
        """The server, and connections to it with the present token, for a library that makes its own requests."""
        configuration = self._client.configuration
        token = await configuration.get_api_key_with_prefix("BearerToken")
        connector = aiohttp.TCPConnector(limit=0, ssl=self._client.rest_client.ssl_context)
        return configuration.host, aiohttp.ClientSession(connector=connector, headers={"Authorization": token or ""})

    def _unqueued(self) -> ApiClient:
        """With no limit on connections, for requests that would use them all up, or that cannot wait for one."""
        if self._unqueued_client is None:
            unlimited = copy.copy(self._client.configuration)
            unlimited.connection_pool_maxsize = 0
            self._unqueued_client = ApiClient(unlimited)
            self._opened.append(self._unqueued_client)
        return self._unqueued_client

    def with_token(self, token: str) -> Self:
        """Shares the connections, and acts as a visitor. It is for a Kube that has no credentials of its own."""
        visitor = copy.copy(self)
        visitor._visitor = {"Authorization": f"Bearer {token}"}
        return visitor

    async def call(self, method: str, url: str, body: Any = None, **options: Any) -> Body:
        data = await self.fetch(method, url, body, **options)
        try:
            reply: Body = json.loads(data)
        except ValueError:
            raise Unreachable(f"something other than the Kubernetes API answered: {data[:100]!r}") from None
        return reply

    async def find(self, url: str, **options: Any) -> Body | None:
        try:
            return await self.call("GET", url, **options)
        except Refused as error:
            if error.status == 404:
                return None
            raise

    async def fetch(self, method: str, url: str, body: Any = None, **options: Any) -> bytes:
        async with self.open(method, url, body, **options) as response:
            return await response.read()

    async def patch(self, url: str, operations: list[Body]) -> None:
        await self.fetch("PATCH", url, operations, headers={"Content-Type": "application/json-patch+json"})

    async def merge(self, url: str, changes: Body, *, manager: str) -> Body:
        headers = {"Content-Type": "application/merge-patch+json"}
        return await self.call("PATCH", url, changes, headers=headers, query={"fieldManager": manager})

    async def apply(self, url: str, manifest: str, *, manager: str, dry_run: bool = False) -> Body:
        """Server-side apply of YAML text, which takes over the fields that it names."""
        # With the charset, the library sends the text as it is. Its JSON escapes emoji in a way that YAML refuses.
        headers = {"Content-Type": "application/apply-patch+yaml; charset=utf-8"}
        query = {"fieldManager": manager, "force": "true", "fieldValidation": "Strict"}
        return await self.call(
            "PATCH", url, manifest, headers=headers, query=query | ({"dryRun": "All"} if dry_run else {})
        )

    async def everywhere(self, plural: str, namespaces: list[str], **options: Any) -> Listing:
        """All objects in these namespaces, or in the cluster if there are none. It waits out an outage."""
        listing = Listing([], set())
        for namespace in namespaces or [""]:
            try:
                items = await persist(partial(self.items, path(plural, namespace), **options), on=Unreachable)
            except Refused as error:
                logger.warning("leaving out namespace %r: %s", namespace, error)
                listing.refused.add(namespace)
            else:
                listing.items.extend(items)
        return listing

    async def items(self, url: str, *, selector: str = "", metadata_only: bool = False) -> list[Body]:
        query = {"limit": _PAGE, "labelSelector": selector}
        headers = {"Accept": _METADATA_ONLY} if metadata_only else {}
        found: list[Body] = []
        while True:
            page = await self.call("GET", url, query=query, headers=headers)
            found += page["items"] or []
            if not (token := page["metadata"].get("continue")):
                return found
            query["continue"] = token

    async def watch(self, url: str, name: str) -> AsyncIterator[Body]:
        """Events of one object, starting with its present state, for up to a few minutes."""
        # With no version, the API server may refuse the watch until some object of this kind changes.
        query = {"watch": "true", "resourceVersion": 0, "fieldSelector": f"metadata.name={name}", "timeoutSeconds": 240}
        async with self.open("GET", url, query=query, timeout=300) as response:
            async for line in response.content:
                yield json.loads(line)

    @contextlib.asynccontextmanager
    async def open(
        self,
        method: str,
        url: str,
        body: Any = None,
        *,
        query: dict[str, Any] | None = None,
        headers: dict[str, str] | None = None,
        timeout: float = 30,
        unqueued: bool = False,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        async def send() -> aiohttp.ClientResponse:
            request = await self._client.param_serialize(
                method,
                url,
                query_params=list((query or {}).items()),
                header_params=self._visitor | (headers or {}),
                body=body,
                auth_settings=["BearerToken"],
            )
            client = self._unqueued() if unqueued else self._client
            reply = await client.call_api(*request, _request_timeout=timeout, _preload_content=False)
            response: aiohttp.ClientResponse = reply.response
            return response

        try:
            deadline, used = time.monotonic() + timeout, self._client
            response = await send()
            while (pause := _retry_after(response)) and time.monotonic() + pause < deadline:
                await read_past(response, _MAX_REFUSAL)
                await asyncio.sleep(pause)
                # The controller asks again by itself, once it has made sure that it still leads.
                if not self._login:
                    break
                response = await send()
            if response.status == 401 and self._login:
                # What a credential plugin gave can expire during a long wait.
                response.release()
                async with self._logging_in:
                    if self._client is used:
                        self._connect(await self._login.log_in())
                response = await send()
            elif response.status in (401, 403) and not self._login and url != _READY:
                # An API server that has just started refuses all until it has loaded its roles and admission rules.
                response.release()
                await self._require_ready()
                response = await send()
            async with response:
                if response.status >= 400:
                    refusal = Refused(response.status, await read_past(response, _MAX_REFUSAL))
                    if response.status >= 500 or response.status in (410, 429):
                        raise Unreachable(f"{method} {url}: {response.status} {refusal}")
                    raise refusal
                yield response
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unreachable(f"the Kubernetes API cannot be reached: {str(error) or 'timed out'}") from error

    async def _require_ready(self) -> None:
        if self._visitor:
            return  # A token that has expired would be refused there too.
        try:
            await self.fetch("GET", _READY, timeout=3)
        except (Refused, Unreachable):
            raise Unreachable("the Kubernetes API is not ready") from None


def _retry_after(response: aiohttp.ClientResponse) -> int:
    """The seconds that a busy API server asks for, if it has left the request undone."""
    seconds = response.headers.get("Retry-After", "")
    return int(seconds) if response.status == 429 and seconds.isdecimal() else 0
