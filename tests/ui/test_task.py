import json
import re
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from kubedag.xcom.files import load
from tests.support import KUBEDAG

HOSTILE = '<img src=x onerror="alert(1)"> <a href="javascript:alert(1)">x</a>'
DAG = Path(__file__).with_name("dags") / "inspected.py"


@pytest.fixture
def visit(page, run):
    return lambda task: page.goto(f"#/local/runs/{run(DAG.name)}/tasks/{task}")


def saved(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.path()


def test_a_failure_opens_at_its_line_and_each_try_keeps_its_log(page, run, visit):
    visit("convert")
    expect(page.locator(".line.raised")).to_have_text(f"KeyError: '{HOSTILE}'")
    expect(page.locator(".line.raised")).to_be_in_viewport()
    line = next(at for at, text in enumerate(DAG.read_text().splitlines(), 1) if "[currency]" in text)
    source = f"#/local/runs/{run(DAG.name)}/source?file=dags%2Finspected.py&line={line}"
    expect(page.locator(".line.frame a")).to_have_attribute("href", source)
    expect(page.get_by_label("Failure").get_by_role("link")).to_have_attribute("href", source)
    page.get_by_role("navigation", name="Tries").get_by_role("link").first.click()
    link = f"http://127.0.0.1:8642/#/local/runs/{run(DAG.name)}/tasks/convert?try=1"
    expect(page.get_by_role("log")).to_contain_text(f"try 1 at {link}")

    visit("export?tab=rendered")
    expect(page.get_by_label("bash_command").locator("pre")).to_have_text("echo export; exit 3")
    expect(page.get_by_label("env").locator("pre")).to_have_text('{"API_TOKEN": "***"}')
    visit("unchosen")
    expect(page.locator(".notice")).to_contain_text("choose did not choose it")


def test_a_long_log_is_read_as_a_terminal_shows_it_in_a_bounded_window(page, run, env, visit):
    visit("noisy")
    lines = page.locator(".line")
    expect(lines.get_by_text("bad \ufffd byte")).to_be_in_viewport()
    expect(lines.filter(has_text="green")).to_have_text("green plain")
    expect(lines.get_by_text("green", exact=True)).to_have_css("font-weight", "700")
    expect(lines.filter(has_text="%")).to_have_text("100%")
    page.get_by_role("button", name="more characters").click()
    expect(lines.filter(has_text="onerror")).to_have_text("x" * 50_000 + " " + HOSTILE)

    def numbers():
        texts = [text for text in lines.all_text_contents() if "€" in text]
        found = [int(re.fullmatch(r"(\d+) €{40}", text)[1]) for text in texts]
        assert found == list(range(found[0], found[-1] + 1)) and len(found) <= 2400
        return found

    # Past the start of the last chunk.
    while (first := numbers()[0]) > 16_000:
        page.get_by_role("log").evaluate("log => log.scrollTop = 0")
        expect(lines.get_by_text(re.compile(f"^{first - 100} "))).to_be_attached()
        expect(lines.get_by_text(re.compile(f"^{first} "))).to_be_in_viewport()
    page.keyboard.press("[")
    expect(lines.get_by_text(re.compile("^0 "))).to_be_in_viewport()
    whole = subprocess.check_output([KUBEDAG, "logs", run(DAG.name), "noisy"], env=env)
    assert saved(page, "Download").read_bytes() == whole


def test_values_are_previewed_masked_and_downloaded_whole(page, visit):
    visit("values?tab=xcom")
    expect(page.locator(".value pre")).to_have_text('{"on": "2026-01-02", "url": "https://example.invalid/?key=***"}')
    assert json.loads(saved(page, "Download .json").read_text())["url"].endswith("=hunter2hunter2")
    page.get_by_role("link", name="frame").click()
    expect(page.get_by_role("row").nth(1).get_by_role("cell")).to_have_text(["0", HOSTILE, "0"])
    expect(page.locator(".value")).to_contain_text("25 of 1,000 rows, 2 columns")
    assert load(saved(page, "Download .xcom"))["sold"].sum() == 499_500
    page.get_by_role("link", name="bytes").click()
    assert saved(page, "Download .bin").read_bytes() == b"\x00\xffraw"
    page.get_by_role("link", name="rows").click()
    expect(page.locator(".value")).to_contain_text("dict of 11 items")
    rows = {'a",b': list(range(700_000)), "then": "x", **{f"k{n}": [n] for n in range(9)}}
    assert json.loads(saved(page, "Download .json").read_text()) == rows


def test_mapped_instances_are_paged_and_filtered_and_reached_from_what_they_block(page, visit):
    visit("count")
    rows = page.locator("tbody tr")
    expect(rows.first).to_contain_text(HOSTILE)
    page.get_by_role("link", name="Next").click()
    expect(rows).to_have_count(10)
    page.get_by_label("Label or index").fill("shop-2")
    expect(rows).to_have_count(11)
    visit("report")
    expect(page.locator(".notice")).to_contain_text("all_success")
    page.get_by_role("link", name="count").click()
    expect(rows.locator("td:first-child")).to_have_text(["7", "57", "107"])
    rows.nth(1).click()
    expect(page.locator(".line.raised")).to_have_text("ValueError: shop 57 sent no file")
    page.get_by_role("link", name="Rendered fields").click()
    expect(page.locator(".value pre")).to_have_text('{"number": 57}')


def test_a_running_task_is_followed(page, env, write, tmp_path):
    path = write(f"""
        import os, time
        from airflow.sdk import DAG, task

        with DAG("followed"):
            @task
            def slow(day):
                os.write(1, b"half a character: \\xe2\\x82")
                open("{tmp_path}/started", "w").close()
                while not os.path.exists("{tmp_path}/go"):
                    time.sleep(0.05)
                os.write(1, b"\\xac and the rest\\n")
            slow("{{{{ dag.dag_id }}}}")
    """)
    with subprocess.Popen(
        [KUBEDAG, "run", path], env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        try:
            while not (tmp_path / "started").exists():
                assert process.poll() is None
                page.wait_for_timeout(50)
            (folder,) = Path(env["KUBEDAG_HOME"]).glob("namespaces/local/runs/followed-*")
            page.goto(f"#/local/runs/{folder.name}/tasks/slow?tab=rendered")
            expect(page.locator(".value pre")).to_have_text('["followed"]')
            page.get_by_role("link", name="Log", exact=True).click()
            line = page.locator(".line", has_text="half")
            expect(line).to_have_text("half a character: ")
            expect(page.get_by_text("Live")).to_be_visible()
        finally:
            (tmp_path / "go").touch()
    expect(line).to_have_text("half a character: € and the rest")
    expect(page.get_by_text("Live")).to_be_hidden()
