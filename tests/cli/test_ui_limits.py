"""What a DAG's author decides cannot fill the UI's memory or its replies."""

import io
import json
import zipfile
from types import SimpleNamespace

import pytest

from kubedag_cli.errors import Trouble
from kubedag_cli.ui import code_files, markup
from kubedag_cli.ui.replies import reply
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
