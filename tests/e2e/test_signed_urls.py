"""A URL outlives the attempt that it was signed for, so it must be able to do one thing only, on either store."""

import hashlib
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from kubedag.wire import upload_headers
from kubedag_controller.store.s3 import S3Store


def put(url, data, headers):
    try:
        with build_opener(ProxyHandler({})).open(Request(url, data, headers, method="PUT")) as reply:
            return reply.status
    except HTTPError as error:
        return error.code


async def check_uploads(release, monkeypatch):
    for name, value in zip(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), release.store_keys(), strict=True):
        monkeypatch.setenv(name, value)
    with release.s3() as s3:
        store = S3Store(bucket=release.bucket, endpoint=s3.meta.endpoint_url, region=s3.meta.region_name)
        await store.put("signed/secret", b"of another run")
        md5, other_md5 = (hashlib.md5(data).hexdigest() for data in (b"value", b"other"))
        url = await store.url("PUT", "signed/value", md5)
        headers = upload_headers(md5, url)
        copy = {"x-amz-copy-source": f"/{release.bucket}/signed/secret"}
        assert [put(url, b"value", headers), put(url, b"value", headers)] == [200, 200]
        misuses = [
            (b"other", headers),
            (b"other", upload_headers(other_md5, url)),
            (b"other", {}),
            (b"", headers | copy),
        ]
        misuses += [(b"", copy | {"Content-MD5": headers["Content-MD5"]})]
        assert {put(url, *misuse) // 100 for misuse in misuses} == {4}
        assert await store.get("signed/value") == b"value"


async def test_an_upload_can_neither_change_a_value_nor_copy_another_object(release, monkeypatch):
    await check_uploads(release, monkeypatch)
