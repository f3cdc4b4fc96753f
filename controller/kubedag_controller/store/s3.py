"""The store on S3 or anything that speaks its protocol. This is the only module that knows boto3."""

import asyncio
import base64
import contextlib
import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any, Final, TypeVar
from urllib.parse import urlsplit

import boto3
import urllib3
from botocore.awsrequest import AWSRequest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from kubedag.wire import NO_COPYING, upload_headers
from kubedag_controller.store import Method, NotFound, Unavailable

T = TypeVar("T")

_CONNECTIONS: Final = 32
_URL_SECONDS: Final = 900
_DELETE_BATCH: Final = 1000
_AWS_DOMAINS: Final = (".amazonaws.com", ".amazonaws.com.cn")
_ABSENT: Final = ("NoSuchKey", "404")
_DENIED: Final = ("AccessDenied", "403")
# boto3 lets urllib3's TLS errors through if they strike within a body.
_FAULTS: Final = (BotoCoreError, ClientError, urllib3.exceptions.HTTPError)


class S3Store:
    def __init__(
        self,
        *,
        bucket: str,
        prefix: str = "",
        endpoint: str | None = None,
        region: str | None = None,
        authority_file: str | None = None,
    ) -> None:
        self._bucket = bucket
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")
        self._threads = ThreadPoolExecutor(_CONNECTIONS, thread_name_prefix="s3")
        config = Config(
            signature_version="s3v4",
            s3={"addressing_style": "path" if endpoint else "virtual"},
            # Some stores reject the checksum trailers that boto3 sends by default.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
            max_pool_connections=_CONNECTIONS,
            connect_timeout=5,
            read_timeout=30,
            retries={"mode": "standard", "total_max_attempts": 2},
        )
        self._client = boto3.session.Session().client(
            "s3", endpoint_url=endpoint, region_name=region, config=config, verify=authority_file
        )
        self._is_aws = endpoint is None
        self._region = self._client.meta.region_name
        events = self._client.meta.events
        # AWS refuses any x-amz header that is not signed, and does not document this one for an upload.
        if not (urlsplit(self._client.meta.endpoint_url).hostname or "").endswith(_AWS_DOMAINS):
            events.register("before-sign.s3.PutObject", _forbid_copying)
        events.register("before-call.s3.DeleteObjects", _check_with_md5)
        events.register("after-call.s3.ListObjectsV2", self._note_region)
        events.register("before-sign.s3", self._sign_for_region)

    def _note_region(self, context: dict[str, Any], **_: object) -> None:
        """boto3 finds a bucket in another region than the one it was told, but signs its URLs for the wrong one."""
        self._region = context.get("signing", {}).get("region", self._region)

    def _sign_for_region(self, request: AWSRequest, **_: object) -> None:
        if request.context.get("is_presign_request"):
            request.context.setdefault("signing", {})["region"] = self._region

    async def create_bucket(self) -> None:
        def create() -> None:
            try:
                self._client.head_bucket(Bucket=self._bucket)
            except ClientError as error:
                if _code(error) != "404":
                    raise
                place: Any = {"CreateBucketConfiguration": {"LocationConstraint": self._region}}
                # AWS demands the region, except for the one that it refuses to be told.
                is_needed = self._is_aws and self._region != "us-east-1"
                self._client.create_bucket(Bucket=self._bucket, **(place if is_needed else {}))

        await self._call(create)

    async def put(self, key: str, data: bytes) -> None:
        await self._call(lambda: self._client.put_object(Bucket=self._bucket, Key=self._prefix + key, Body=data))

    async def put_file(self, key: str, file: IO[bytes]) -> None:
        await self._call(lambda: self._client.put_object(Bucket=self._bucket, Key=self._prefix + key, Body=file))

    async def get(self, key: str, offset: int = 0, size: int | None = None) -> bytes:
        def read() -> bytes:
            last = "" if size is None else offset + max(size, 1) - 1
            span: Any = {"Range": f"bytes={offset}-{last}"} if offset or size is not None else {}
            try:
                reply = self._client.get_object(Bucket=self._bucket, Key=self._prefix + key, **span)
            except ClientError as error:
                # The object is there, and ends before the range starts.
                if _code(error) == "InvalidRange":
                    return b""
                raise
            return reply["Body"].read()[:size]

        return await self._call(read, key)

    async def keys(self, folder: str) -> list[str]:
        def read() -> list[str]:
            paginator = self._client.get_paginator("list_objects_v2")
            pages = paginator.paginate(Bucket=self._bucket, Prefix=self._prefix + folder, Delimiter="/")
            return sorted(item["Key"].removeprefix(self._prefix) for page in pages for item in page.get("Contents", ()))

        return await self._call(read)

    async def delete(self, keys: list[str]) -> None:
        await self._call(lambda: self._remove([self._prefix + key for key in keys]))

    async def delete_folder(self, folder: str) -> None:
        def remove() -> None:
            paginator = self._client.get_paginator("list_objects_v2")
            for page in paginator.paginate(Bucket=self._bucket, Prefix=self._prefix + folder):
                self._remove([item["Key"] for item in page.get("Contents", ())])

        await self._call(remove)

    def _remove(self, names: list[str]) -> None:
        for start in range(0, len(names), _DELETE_BATCH):
            batch = names[start : start + _DELETE_BATCH]
            try:
                reply = self._client.delete_objects(
                    Bucket=self._bucket, Delete={"Objects": [{"Key": name} for name in batch], "Quiet": True}
                )
            except ClientError as error:
                if _code(error) != "NotImplemented":
                    raise
                self._remove_singly(batch)
                continue
            # A refusal for some of the keys comes with status 200.
            if errors := reply.get("Errors"):
                raise Unavailable(f"bucket {self._bucket}: cannot delete {errors[0]['Key']}: {errors[0]['Message']}")

    def _remove_singly(self, names: list[str]) -> None:
        """For Google Cloud Storage, which also calls it an error if the object is gone already."""
        for name in names:
            with contextlib.suppress(self._client.exceptions.NoSuchKey):
                self._client.delete_object(Bucket=self._bucket, Key=name)

    async def copy(self, source: str, key: str) -> None:
        original = {"Bucket": self._bucket, "Key": self._prefix + source}
        # In parts if it is large, so that no one request outlasts the timeout.
        await self._call(lambda: self._client.copy(original, self._bucket, self._prefix + key), source)  # type: ignore[arg-type]

    async def url(self, method: Method, key: str, md5: str = "") -> str:
        target = {"Bucket": self._bucket, "Key": self._prefix + key}
        if method == "PUT":
            target["ContentMD5"] = upload_headers(md5)["Content-MD5"]
        return await self._call(
            lambda: self._client.generate_presigned_url(f"{method.lower()}_object", target, ExpiresIn=_URL_SECONDS)
        )

    async def _call(self, call: Callable[[], T], key: str = "") -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, call)
        except _FAULTS as error:
            if key and (_code(error) in _ABSENT or (_code(error) in _DENIED and not await self._is_listed(key))):
                raise NotFound(key) from error
            raise Unavailable(f"bucket {self._bucket}: {error}") from error

    async def _is_listed(self, key: str) -> bool:
        """AWS answers 403 for a missing object if the right to list is limited to a prefix."""
        name = self._prefix + key
        page = await self._call(lambda: self._client.list_objects_v2(Bucket=self._bucket, Prefix=name, MaxKeys=1))
        found = [item["Key"] for item in page.get("Contents", ())]
        # A page may be empty though more follow, which proves nothing.
        return name in found if found else page.get("IsTruncated", False)


def _code(error: Exception) -> str | None:
    return error.response.get("Error", {}).get("Code") if isinstance(error, ClientError) else None


def _check_with_md5(params: dict[str, Any], **_: object) -> None:
    """boto3 would send a CRC32, which older versions of MinIO and Ceph do not take in its place."""
    params["context"]["checksum"].pop("request_algorithm", None)
    digest = hashlib.md5(params["body"], usedforsecurity=False).digest()
    params["headers"]["Content-MD5"] = base64.b64encode(digest).decode()


def _forbid_copying(request: AWSRequest, **_: object) -> None:
    if request.context.get("is_presign_request"):
        for name, value in NO_COPYING.items():
            request.headers[name] = value
