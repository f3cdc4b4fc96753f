"""Replies that AWS and other stores give, and the stores of the cluster tests do not."""

import asyncio
import base64
import hashlib
from urllib.parse import unquote

import pytest
from aiohttp import web

from kubedag_controller.server.app import serving
from kubedag_controller.store import NotFound, Unavailable
from kubedag_controller.store.s3 import S3Store
from kubedag_runner.client import Client

EMPTY = 200, "<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>"


def error(status, code, more=""):
    return status, f"<Error><Code>{code}</Code>{more}</Error>"


class Bucket:
    def __init__(self):
        self.replies, self.requests = [], []

    async def answer(self, request):
        self.requests.append((request, await request.read()))
        status, text = self.replies.pop(0)
        return web.Response(status=status, text=text)


@pytest.fixture
async def bucket(monkeypatch):
    bucket = Bucket()
    async with serving([web.route("*", "/{any:.*}", bucket.answer)], host="127.0.0.1", port=0) as port:
        bucket.url = f"http://127.0.0.1:{port}"
        settings = {"ACCESS_KEY_ID": "a", "SECRET_ACCESS_KEY": "b", "EC2_METADATA_DISABLED": "true"}
        for name, value in (settings | {"ENDPOINT_URL": bucket.url}).items():
            monkeypatch.setenv(f"AWS_{name}", value)
        bucket.store = S3Store(bucket="bucket", region="eu-west-1")
        yield bucket
    assert not bucket.replies


async def test_a_bucket_is_made_in_its_region_and_urls_are_signed_for_where_it_is(bucket):
    bucket.replies += [(404, ""), (200, "")]
    await bucket.store.create_bucket()
    assert b"<LocationConstraint>eu-west-1<" in bucket.requests[1][1]
    bucket.replies += [error(400, "AuthorizationHeaderMalformed", "<Region>ap-south-1</Region>"), EMPTY]
    assert await bucket.store.keys("epochs/") == []
    for url in (await bucket.store.url("GET", "key"), await bucket.store.url("PUT", "key", "0" * 32)):
        assert "/ap-south-1/s3/" in unquote(url)


async def test_what_is_missing_empty_or_forbidden_is_told_apart(bucket):
    store, denied = bucket.store, error(403, "AccessDenied")
    bucket.replies += [error(416, "InvalidRange"), (206, "a"), (206, "bc")]
    assert [await store.get("key", 0, 9), await store.get("key", 0, 0), await store.get("key", 1)] == [b"", b"", b"bc"]
    assert [request.headers["Range"] for request, _ in bucket.requests] == ["bytes=0-8", "bytes=0-0", "bytes=1-"]
    bucket.replies += [denied, EMPTY]
    with pytest.raises(NotFound):
        await store.get("key")
    bucket.replies += [denied, (200, "<ListBucketResult><Contents><Key>key</Key></Contents></ListBucketResult>")]
    with pytest.raises(Unavailable, match="AccessDenied"):
        await store.get("key")
    bucket.replies += [(200, "Sign in to this proxy"), error(200, "InternalError")]
    with pytest.raises(Unavailable, match="InternalError"):
        await store.keys("epochs/")


async def test_deleting_suits_stores_that_want_an_md5_or_take_one_key_at_a_time(bucket):
    bucket.replies += [error(400, "NotImplemented"), error(404, "NoSuchKey"), (204, None)]
    await bucket.store.delete(["a", "b"])
    (batch, body), *singles = bucket.requests
    assert base64.b64decode(batch.headers["Content-MD5"]) == hashlib.md5(body).digest()
    assert not [name for name in batch.headers if "checksum" in name.lower()]
    assert [(each.method, each.path) for each, _ in singles] == [("DELETE", "/bucket/a"), ("DELETE", "/bucket/b")]
    bucket.replies += [(200, "<DeleteResult><Error><Key>a</Key><Message>locked</Message></Error></DeleteResult>")]
    with pytest.raises(Unavailable, match="cannot delete a: locked"):
        await bucket.store.delete(["a"])


async def test_a_runner_repeats_an_upload_that_stalled_was_slowed_or_outlived_its_credentials(bucket):
    signed = 200, f'{{"url": "{bucket.url}/value"}}'
    for reply in (error(400, "RequestTimeout"), error(503, "SlowDown"), error(400, "ExpiredToken"), (200, "")):
        bucket.replies += [signed, reply]
    client = Client(bucket.url, str)
    await asyncio.to_thread(client.write, "value", [b"data"])
    client.close()
    assert [body for request, body in bucket.requests if request.method == "PUT"] == [b"data"] * 4
