"""Replies that AWS and other stores give, and the stores of the cluster tests do not."""

import asyncio
import base64
import hashlib
import ssl
import subprocess
from urllib.parse import parse_qs, unquote

import pytest
from aiohttp import web

from kubedag.wire import upload_headers
from kubedag_controller.server.app import serving
from kubedag_controller.store import NotFound, Unavailable
from kubedag_controller.store.s3 import S3Store
from kubedag_runner.client import Client, Refused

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


async def test_an_upload_has_the_headers_that_are_signed_and_aws_gets_no_copy_condition(bucket, monkeypatch):
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    aws = S3Store(bucket="bucket", region="eu-west-1")  # Signing makes no request.
    for store, guards in ((bucket.store, ["x-amz-copy-source-if-match"]), (aws, [])):
        url = await store.url("PUT", "x-amz-copy-source-if-match", "0" * 32)
        assert parse_qs(url)["X-Amz-SignedHeaders"] == [";".join(["content-md5", "host", *guards])]
        assert list(upload_headers("0" * 32, url)) == ["Content-MD5", *guards]


async def test_a_private_authority_is_trusted_only_where_it_is_given(bucket, tmp_path):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    command = [
        "openssl",
        "req",
        "-x509",
        "-nodes",
        "-newkey",
        "ed25519",
        "-subj",
        "/CN=bucket",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
    ]
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    async with serving([web.route("*", "/{any:.*}", bucket.answer)], host="127.0.0.1", port=0, tls=tls) as port:
        endpoint = f"https://127.0.0.1:{port}"
        signed = 200, f'{{"url": "{endpoint}/value"}}'
        bucket.replies += [EMPTY, signed, (200, ""), signed]
        assert await S3Store(bucket="bucket", endpoint=endpoint, authority_file=str(certificate)).keys("a/") == []
        client = Client(bucket.url, str, store_authority=certificate.read_text()).copy()
        await asyncio.to_thread(client.write, "value", [b"data"])
        client.close()
        with pytest.raises(Refused, match="is not trusted"):
            await asyncio.to_thread(Client(bucket.url, str, authority=certificate.read_text()).write, "value", [b"a"])
