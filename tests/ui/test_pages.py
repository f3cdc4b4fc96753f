"""The list of DAGs, the grid, a run's overview, assets, the trigger form and the keys."""

import re
import shlex

from playwright.sync_api import expect

GOOD = "shop.py", '--conf={"limit": 1}'
HOSTILE = "<img src=x onerror=alert(1)>"


def test_from_the_front_page_to_a_failure(page, run):
    # No other test makes the second, so it is the newest.
    good, bad = run(*GOOD), run("shop.py", "--logical-date=2026-01-02")
    page.goto("#/")
    page.get_by_label("Tag").select_option(HOSTILE)
    page.get_by_label("Search DAGs").fill("ORDERS sales")
    page.wait_for_url(re.compile("search=ORDERS"))
    row = page.get_by_role("table", name="DAGs").locator("tbody tr")
    expect(row).to_have_text([re.compile(re.escape(f"Prices the orders {HOSTILE}"))])
    row.get_by_role("link", name="price[1] ValueError").click()
    expect(page.get_by_text('raise ValueError(f"no price for').last).to_be_in_viewport()

    page.goto("#/local/dags/shop")
    grid = page.get_by_role("table", name="Runs by tasks")
    expect(grid.get_by_role("rowheader")).to_have_text(["orders", "price", "publish", "report"])
    expect(grid.get_by_label(f"price: Success {good}")).to_be_visible()
    grid.get_by_role("button", name="publish").click()
    expect(grid.get_by_role("rowheader")).to_have_text(["orders", "price", "publish"])
    grid.get_by_label(f"publish: Upstream failed {bad}").press("ArrowUp")
    expect(grid.get_by_label(f"price: Failed, Success {bad}")).to_be_focused()
    page.get_by_role("button", name="With failures").click()
    expect(grid.get_by_role("rowheader")).to_have_text(["price"])

    grid.get_by_role("columnheader").get_by_role("link", name=bad).click()
    failure = page.get_by_role("link", name=f"price[1] ValueError: no price for {HOSTILE}")
    expect(page.get_by_role("heading", level=1)).to_have_text(bad)
    expect(failure).to_have_attribute("href", f"#/local/runs/{bad}/tasks/price?index=1&tab=log")
    page.get_by_role("button", name="Upstream failed").click()
    expect(page.get_by_role("table", name="Tasks").get_by_role("link")).to_have_text(["publish.report"])

    page.keyboard.press("a")
    page.get_by_role("link", name="javascript:alert(1)").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("javascript:alert(1)")
    expect(page.get_by_role("link", name="shop · orders")).to_be_visible()


def test_the_form_gives_back_exact_values_and_the_servers_objection(page, run):
    page.goto("#/local/runs/" + run(*GOOD))
    page.get_by_role("button", name="New run").press("t")
    form = page.get_by_role("dialog")
    expect(form.get_by_label("limit")).to_have_value("1")
    form.get_by_label("limit").fill("0")
    form.get_by_label("limit").press("Enter")
    expect(form.get_by_role("alert")).to_have_text("Param 'limit': 0 is less than the minimum of 1")
    assert "400" in page.problems.pop()

    form.get_by_label("limit").fill("3")
    form.get_by_label("region").select_option(label="America")
    form.get_by_label("pad").check()
    form.get_by_label("dry").check()
    form.get_by_label("Logical date").fill("2026-01-02T06:00")
    form.get_by_role("button", name="Copy the command").click()
    conf = '"region": "us", "kinds": ["pen", "pad"], "note": null, "dry": true'
    assert shlex.split(form.locator("pre").inner_text()) == [
        *("kubedag", "run", "dags/shop.py", "--dag=shop"),
        f'--conf={{"limit": 3, {conf}, "exact": {{"id": 18446744073709551617, "rate": 1.0}}}}',
        "--logical-date=2026-01-02T06:00",
    ]
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="New run")).to_be_focused()


def test_keys_theme_and_what_is_not_there(page, run):
    run(*GOOD)
    page.goto("#/local?search=shop")
    page.get_by_role("link", name="shop", exact=True).wait_for()
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Search DAGs")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog", include_hidden=True)).to_have_count(0)
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    page.wait_for_url("**/#/local/dags/shop")

    page.get_by_label("Light or dark").click()
    page.goto("#/local/runs/..%2F..")
    expect(page.get_by_role("alert")).to_contain_text("There is no local run named '../..'")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.goto("#/default")
    expect(page.get_by_role("alert")).to_contain_text("without --local")
    assert all("404" in problem for problem in page.problems)
    page.problems.clear()
