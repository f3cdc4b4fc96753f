from playwright.sync_api import expect


def test_a_run(page, run):
    page.goto(f"#/local/runs/{run('shop.py')}")
    expect(page.get_by_role("heading", level=1)).to_have_text(run("shop.py"))
    expect(page.get_by_role("table", name="Tasks").get_by_role("row").last).to_contain_text("Upstream failed")
