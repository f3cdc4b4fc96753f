"""A headless Chromium, and `kubedag ui` as users start it."""

import contextlib
import os
import re
import shutil
import subprocess
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from tests.support import KUBEDAG

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
]
PATIENCE = 60_000

expect.set_options(timeout=PATIENCE)


@contextlib.contextmanager
def chromium():
    if not (program := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("the UI's tests need chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@contextlib.contextmanager
def serving(*flags, env=None, program=KUBEDAG):
    """Gives the link that lets a browser in."""
    command = [program, "ui", "--no-browser", "--port=0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


@contextlib.contextmanager
def tab(browser, link, *, relayed=True, **options):
    """A page in a fresh profile. A console error, which includes a CSP violation, fails the test.

    A test that expects a refused request takes it out of `page.problems`.
    """
    base, _, key = link.partition("#key=")
    storage = {"origins": [{"origin": base.rstrip("/"), "localStorage": [{"name": "kubedag.key", "value": key}]}]}
    options = {"viewport": {"width": 1360, "height": 800}, "storage_state": storage if key else None} | options
    with browser.new_context(base_url=base, **options) as context:
        context.set_default_timeout(PATIENCE)
        if relayed:
            context.route(re.compile("^http:"), _relay)
        page = context.new_page()
        page.problems = problems = []
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.stack))
        yield page
        context.unroute_all(behavior="ignoreErrors")
        assert not problems


def _relay(route):
    """Chromium drops its connections whenever a Pod's or a build's interface appears, so Playwright makes them."""
    with contextlib.suppress(Error):  # The page has left.
        url, headers = route.request.url, route.request.headers | {"host": urlsplit(route.request.url).netloc}
        route.fulfill(response=route.fetch(url=by_address(url), headers=headers, max_redirects=0, timeout=PATIENCE))


def by_address(link):
    """Only browsers are sure to know the names below localhost."""
    return re.sub(r"^http://[\w-]+\.localhost:", "http://127.0.0.1:", link)
