"""Journals of every format must always open. The files under stored/ are never rewritten."""

from pathlib import Path

from kubedag_controller.runs.reader import RunReader
from kubedag_controller.runs.run import Run
from kubedag_controller.store.folder import FolderStore


async def test_format_1():
    store = FolderStore(Path(__file__).with_name("stored") / "1")
    run = await Run.load(store, "ns", "uid")
    reader = RunReader(run, store)
    instances = await reader.instances(0, 10)
    assert [(each["task"], each["index"], each["state"], each["tries"]) for each in instances] == [
        ("list", [], "success", 1),
        ("each", [0], "success", 1),
        ("each", [1], "running", 2),
        ("each", [2], "queued", 0),
        ("sum", [], "pending", 0),
    ]
    assert instances[0]["xcom"] == {"return_value": {"format": "json/1", "text": "[1,2,3]"}}
    assert [chunk async for chunk in reader.log("list", [])] == [b"listed\n"]
    assert run.header.conf == {"who": "ada"}
