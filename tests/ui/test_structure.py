"""The graph, timeline, source and docs."""

import asyncio
import io
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

from playwright.sync_api import expect

from kubedag_cli.ui import markup
from kubedag_cli.ui.code_files import CodeFiles
from kubedag_controller.resources.dag import DagSpec
from tests.support import Report, kubedag


def test_the_graph(page, run):
    page.goto(f"#/local/runs/{run('regions.py')}/graph")
    graph = page.get_by_role("group", name="Graph")
    expect(graph.get_by_label("load.fetch: 3 success")).to_contain_text("× 3")  # noqa: RUF001
    assert {"names → region", "year", "<b>has rows</b>"} <= set(graph.locator(".arrow text").all_text_contents())
    graph.get_by_label("load", exact=True).click()
    expect(graph.get_by_label("load: 4 success")).to_be_focused()
    page.keyboard.press("ArrowRight")
    expect(graph.get_by_label("decide")).to_be_focused()
    before = graph.locator("> g").get_attribute("transform")
    page.keyboard.press("+")
    expect(graph.locator("> g")).not_to_have_attribute("transform", before)
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("/tasks/decide"))


def test_a_large_graph_nests_its_groups_and_has_text_wherever_the_view_goes(page, run):
    page.goto(f"#/local/runs/{run('tables.py')}/graph?groups=open")
    graph = page.get_by_role("group", name="Graph")
    expect(graph.get_by_label("start:")).to_have_text(re.compile("start$"))
    expect(graph.locator(".arrow text")).to_have_text(["last"])
    far = graph.get_by_label("table_31.checks.step__1:")
    expect(far.locator("text")).to_have_count(0)
    page.get_by_label("Find a task").fill("31.checks.step__1")
    page.keyboard.press("Enter")
    expect(far).to_be_focused()
    expect(far.locator(".name")).to_be_in_viewport()

    frames = [graph.get_by_label(name, exact=True).locator("..") for name in ("table_31", "table_31.checks")]
    boxes = [each.bounding_box() for each in (*frames, far)]
    for outer, inner in pairwise(boxes):
        for at, size in (("x", "width"), ("y", "height")):
            assert outer[at] < inner[at] < inner[at] + inner[size] < outer[at] + outer[size]
    page.set_viewport_size({"width": 420, "height": 1000})
    expect(far.locator(".name")).to_be_in_viewport()


def test_the_timeline_and_docs(page, run):
    page.goto(f"#/local/runs/{run('regions.py')}/timeline")
    tries = page.get_by_role("row").filter(has_text="load.merge").locator(".bar")
    expect(tries).to_have_class(
        [
            re.compile(each)
            for each in ["waiting", "starting", "running.*failed", "waiting", "starting", "running.*success"]
        ]
    )
    page.get_by_role("link", name="load.fetch").click()
    expect(page.get_by_role("rowheader")).to_have_text([re.compile(rf"\[{number}\]") for number in range(3)])

    page.get_by_role("link", name="Docs", exact=True).click()
    own, task = page.get_by_role("article").first, page.get_by_role("article").last
    expect(own).to_contain_text("<img src=x onerror=alert(1)> [click](javascript:alert(1))")
    assert [each.get_attribute("href")[:8] for each in own.get_by_role("link").all()] == ["https://"] * 2
    expect(task.locator("li em")).to_have_text("idempotent")


def test_the_source_is_that_of_the_run_and_takes_a_tracebacks_path(page, env, tmp_path):
    text = "from kubedag import DAG, task\n\nwith DAG('edited'):\n    task(lambda: '<script>', task_id='a')()\n"
    (file := tmp_path / "edited.py").write_text(text)
    (tmp_path / ".env").write_text("KEY=secret")
    name = Report(kubedag("run", file, "--json", env=env)).whole["run"]
    file.write_text("# changed")
    page.goto(f"#/local/runs/{name}/source?file={file}&line=4")
    expect(page.locator(".listing [aria-current]")).to_contain_text("'<script>'")
    for other in (".env", Path(__file__)):
        page.goto(f"#/local/runs/{name}/source?file={other}")
        expect(page.get_by_role("alert")).to_contain_text(f"has no file '{other}'")
    page.problems[:] = [problem for problem in page.problems if "404" not in problem]


def test_the_files_of_a_bundle_and_of_a_yaml_dag():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in {"lib/util.py": b"deep", "util.py": b"top", "model.bin": b"\0"}.items():
            archive.writestr(name, content)

    async def bundle(*_):
        return data.getvalue()

    async def read(*asked, **spec):
        files = CodeFiles(DagSpec.model_validate(spec), SimpleNamespace(bundle=bundle), "ns", "dag", None)
        return await files.names(), [(await files.read(name)).text for name in asked]

    code = {"file": "dag.py", "sources": {"dag.py": "own"}, "bundle": "0" * 64}
    with ThreadPoolExecutor() as thread:
        bundled = thread.submit(asyncio.run, read("", "/code/lib/util.py", "model.bin", tasks=[], code=code)).result()
        written = thread.submit(asyncio.run, read("<task a>", "", tasks=[{"id": "a", "python": "pass"}])).result()
    assert bundled == (["dag.py", "lib/util.py", "model.bin", "util.py", "spec.yaml"], ["own", "deep", ""])
    assert written == (["spec.yaml", "<task a>"], ["pass", "tasks:\n  - id: a\n    python: pass\n"])


def test_a_long_file_comes_in_pages_with_pythons_line_numbers():
    page = markup.highlighted("".join(f"x = {number}\x0c\r\n" for number in range(1, 4501)), "a.py", 4001)
    assert (page["first"], page["total"], len(page["lines"])) == (4001, 4500, 500)
    assert page["lines"][0][1] == ("n", "4001")
