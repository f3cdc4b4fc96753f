"""The web UI in a browser: with a kubeconfig, and served by the chart."""

import re

import pytest
from playwright.sync_api import expect

from tests.e2e import dags
from tests.e2e.dags import ended, python, start
from tests.e2e.kubectl import eventually
from tests.e2e.kubectl import run as command
from tests.ui.browsing import chromium, serving, tab

SQUARE = """
    def square(number, ti):
        print("squaring", number)
        if number == 2 and ti.try_number == 1:
            raise ValueError("<b>two</b> is not ready")
        return {"square": number * number}
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def confirm(page, verb):
    page.get_by_role("button", name=verb, exact=True).click()
    page.get_by_role("dialog").get_by_role("button", name=verb, exact=True).click()


def test_a_run_is_triggered_watched_looked_into_and_retried(release, kubectl, browser):
    numbers = python("numbers", "def numbers(n): return list(range(n))", args={"n": {"fromParam": "count"}})
    square = python("square", SQUARE, expand={"number": {"fromTask": "numbers"}})
    count = {"name": "count", "default": 1, "schema": {"type": "integer"}}
    dag = dags.deploy(kubectl, numbers, square, params=[count], defaults={"reusePods": True})
    kubectl.wait(f"dag/{dag}", "Ready")
    with serving("-n", kubectl.namespace) as link, tab(browser, link) as page:
        page.goto(front := f"#/{kubectl.namespace}?search={dag}")
        page.get_by_role("button", name="Trigger").click()
        page.get_by_role("dialog").get_by_label("count").fill("4")
        page.get_by_role("dialog").get_by_role("button", name="Trigger").click()
        state = page.locator(".page-head .badge")
        expect(state).to_have_text("Failed")
        run = page.get_by_role("heading", level=1).inner_text()

        page.goto(front)
        page.get_by_role("link", name="two</b> is not ready").click()
        expect(page.locator(".line.raised")).to_have_text("ValueError: <b>two</b> is not ready")

        page.goto(f"#/{kubectl.namespace}/runs/{run}")
        confirm(page, "Retry")
        expect(state).to_have_text("Success")

        page.get_by_role("link", name="square", exact=True).click()
        page.get_by_role("link", name="3", exact=True).click()
        expect(page.get_by_role("log")).to_contain_text("squaring 3")
        page.get_by_role("link", name="XCom").click()
        expect(page.locator(".value pre")).to_have_text('{"square": 9}')
    tries = {title: tries for title, (_, tries) in dags.instances(release, run).items()}
    assert tries == {"numbers": 1, "square[0]": 1, "square[1]": 1, "square[2]": 2, "square[3]": 1}


@pytest.fixture
def served(release):
    release.upgrade({"ui": {"enabled": True}})
    with release.system.proxy(service := f"{release.name}-ui:http") as url:
        # The API server learns a moment later that the Pod is ready.
        front = f"/api/v1/namespaces/{release.name}/services/{service}/proxy/"
        eventually(lambda: command("kubectl", "get", "--raw", front, check=False).returncode == 0)
        yield url
    release.upgrade({"ui": {"enabled": False}})


def holder(release, kubectl, role):
    """The token of a new ServiceAccount that has one of the chart's roles in its namespace."""
    kubectl("create", "serviceaccount", name := dags.unique(role))
    account = f"{kubectl.namespace}:{name}"
    kubectl("create", "rolebinding", name, f"--clusterrole={release.name}-{role}", f"--serviceaccount={account}")
    eventually(lambda: kubectl.can(f"system:serviceaccount:{account}", "list", "dags"))
    return kubectl("create", "token", name).strip()


def sign_in(page, token):
    page.get_by_label("Kubernetes token").fill(token)
    page.get_by_role("button", name="Sign in").click()


def test_the_charts_ui_lets_each_visitor_do_only_what_their_token_may(release, kubectl, browser, served):
    run = start(kubectl, python("talk", "def talk():\n print('private words')\n 1 / 0"))
    viewer, editor = holder(release, kubectl, "viewer"), holder(release, kubectl, "editor")
    stranger = holder(release, release.system, "editor")
    ended(kubectl, run)
    api, task = f"api/{kubectl.namespace}", f"#/{kubectl.namespace}/runs/{run}/tasks/talk"
    changes = {
        f"{api}/runs/{run}/retry": {},
        f"{api}/runs/{run}/mark": {"task": "talk", "state": "success"},
        f"{api}/dags/{run}/trigger": {"conf": "{}"},
        f"{api}/dags/{run}/pause": {"paused": True},
    }
    with tab(browser, served) as page:
        read = set()
        page.on("request", lambda request: f"/{api}/" in request.url and read.add(request.url))

        def statuses(token, urls, method="GET"):
            headers = {"X-Kubedag-Key": token}
            return {page.request.fetch(url, method=method, headers=headers, data=urls[url]).status for url in urls}

        page.goto(task)
        sign_in(page, "made-up")
        expect(page.get_by_role("alert")).to_contain_text("does not accept this token")
        sign_in(page, viewer)
        expect(page.get_by_role("log")).to_contain_text("private words")
        expect(page.get_by_role("button", name="Clear")).to_be_disabled()
        assert statuses(viewer, changes, "POST") == {403}
        for view in ("", f"/dags/{run}", f"/runs/{run}", f"/runs/{run}/graph", f"/runs/{run}/source"):
            page.goto(f"#/{kubectl.namespace}{view}{'' if view else f'?search={run}'}")
            expect(page.locator("main")).to_contain_text(re.compile("talk" if view else run))

        page.get_by_role("button", name="Sign out").click()
        sign_in(page, stranger)
        expect(page.get_by_role("heading", name="Not allowed")).to_be_visible()
        # All that the viewer's pages asked for. One reply is about the asker alone.
        private = dict.fromkeys(url for url in read if "/rights" not in url)
        assert (statuses(viewer, private), statuses(stranger, private), statuses("", private)) == ({200}, {403}, {401})
        assert statuses(stranger, changes, "POST") == {403}
        offered = [page.request.get("api/namespaces", headers={"X-Kubedag-Key": each}) for each in (viewer, stranger)]
        assert [reply.json() for reply in offered] == [[kubectl.namespace], []]
        assert dags.instances(release, run) == {"talk": ("failed", 1)}

        page.get_by_role("button", name="Sign out").click()
        sign_in(page, editor)
        page.goto(task)
        confirm(page, "Mark success")
        expect(page.locator(".page-head .badge")).to_have_text("Success")
        page.problems[:] = [each for each in page.problems if not re.search("status of 40[13]", each)]
