"""What a replica does when its Lease or its certificate is tampered with."""

import asyncio
import subprocess

import aiohttp
import pytest
from aiohttp import web

from kubedag_controller.cluster import lease
from kubedag_controller.cluster.tls import Certificates
from kubedag_controller.resources.problems import Invalid
from kubedag_controller.server.app import serving
from kubedag_controller.store.folder import FolderStore


class Api:
    """Shows this Lease once, and then none. Each look takes five seconds of its own clock."""

    def __init__(self, holder):
        self.now = 0
        self._found = [{"metadata": {"resourceVersion": "1"}, "spec": {"holderIdentity": holder}}] if holder else []

    async def find(self, url):
        self.now += 5
        return self._found.pop() if self._found else None

    async def call(self, *_, **__):
        pass


@pytest.mark.parametrize("holder", ["other", None])
async def test_the_holder_of_a_deleted_lease_is_waited_for(tmp_path, monkeypatch, holder):
    api, sleep = Api(holder), asyncio.sleep
    monkeypatch.setattr(lease, "_now", lambda: api.now)
    monkeypatch.setattr(asyncio, "sleep", lambda _: sleep(0))
    await lease.Lease(api, namespace="ns", name="n", identity="me", address="a").acquire(FolderStore(tmp_path))
    assert (api.now > lease.DURATION) == bool(holder)
    # The bucket now tells of a leader, though this replica has never seen the Lease.
    began = api.now
    await lease.Lease(api, namespace="ns", name="n", identity="next", address="b").acquire(FolderStore(tmp_path))
    assert api.now - began > lease.DURATION


async def test_a_renewal_whose_key_does_not_match_leaves_the_old_certificate_in_use(tmp_path):
    def issue(key):
        subject = ["-subj", "/CN=kubedag", "-addext", "subjectAltName=IP:127.0.0.1"]
        files = ["-keyout", tmp_path / key, "-out", tmp_path / "tls.crt"]
        command = ["openssl", "req", "-x509", "-nodes", "-newkey", "ed25519", *subject, *files]
        subprocess.run(command, check=True, capture_output=True)
        (tmp_path / "ca.crt").write_bytes((tmp_path / "tls.crt").read_bytes())

    async def answer(_):
        return web.Response(text="ok")

    issue("tls.key")
    certificates = Certificates(tmp_path)
    issue("other.key")
    with pytest.raises(Invalid):
        certificates.load()
    async with (
        serving([web.get("/", answer)], host="127.0.0.1", port=0, tls=certificates.server) as port,
        aiohttp.ClientSession() as session,
        session.get(f"https://127.0.0.1:{port}/", ssl=certificates.client) as reply,
    ):
        assert await reply.text() == "ok"
