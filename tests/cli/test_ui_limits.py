"""What a DAG's author decides cannot fill the UI's memory or its replies."""

import io
import json
import zipfile
from types import SimpleNamespace

import pytest
from aiohttp import web
from kubernetes.aio.client.configuration import Configuration

from kubedag_cli.errors import Trouble
from kubedag_cli.ui import cluster_source, code_files, markup
from kubedag_cli.ui.replies import reply
from kubedag_cli.ui.sign_in import shared_kube
from kubedag_controller.cluster import labels
from kubedag_controller.server.app import serving
from tests.controller.simulation import new_run


async def test_a_bundle_is_read_only_where_that_is_bounded(monkeypatch):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("dag.py", "#" * 5 * 2**20, zipfile.ZIP_DEFLATED)
        archive.writestr("bomb.py", "#" * 1000, zipfile.ZIP_BZIP2)

    async def bundle(*_):
        return buffer.getvalue()

    spec = new_run({"id": "a"}, code={"file": "dag.py", "bundle": "0" * 64, "sources": {"lib.py": "x"}}).spec
    files = code_files.CodeFiles(spec, SimpleNamespace(bundle=bundle), "ns", "dag", None)
    assert await files.names() == ["dag.py", "bomb.py", "lib.py", "spec.yaml"]
    assert [len((await files.read(name)).text) for name in ("", "bomb.py", "/in/pod/lib.py")] == [4 * 2**20, 0, 1]
    monkeypatch.setattr(code_files, "_MAX_ENTRIES", 1)
    with pytest.raises(Trouble, match="too many"):
        await files.names()


def test_the_densest_page_of_source_fits_a_reply_and_any_text_survives():
    page = markup.highlighted(("1\N{GRINNING FACE}" * 995 + "\n") * 40, "dag.py", 1)
    assert len(reply(page).body) < 10**6
    assert json.loads(reply(texts := ["\ud800", "\\\udcff", "é\0"]).body.decode()) == texts


async def test_a_service_that_poses_as_the_controller_sets_no_cookie_and_fills_no_memory(monkeypatch):
    monkeypatch.setattr(cluster_source, "_MAX_REPLY", 1000)

    async def answer(request):
        account = {"status": {"token": "t"}, "metadata": {"annotations": {labels.CONTROLLER: "ns/own"}}}
        said = [request.headers.get("Cookie"), " " * int(request.query.get("size", 0))]
        (response := web.json_response(said if "/proxy/" in request.path else account)).set_cookie("a", "b")
        return response

    async with serving([web.route("*", "/{any:.*}", answer)], host="127.0.0.1", port=0) as port:
        # By name, since no cookie is kept for an address.
        kube = shared_kube(Configuration(host=f"http://localhost:{port}"))
        first, second = (cluster_source.ClusterSource(kube.with_token(name), name) for name in "ab")
        try:
            with pytest.raises(Trouble, match="larger than 1,000 bytes"):
                await first.board("ns", "dags", {"size": "1000"})
            assert await second.board("ns", "dags", {}) == [None, ""]
        finally:
            await kube.close()
