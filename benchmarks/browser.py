"""Timing one view of the UI in headless Chromium."""

import shutil
import statistics
import time
from typing import NamedTuple

from playwright.sync_api import Browser, Page, Response, sync_playwright

from benchmarks.commands import Failed
from tests.ui.browsing import FLAGS, serving, tab

# Resolves once the element exists and the frame that holds it has been drawn.
_SHOWN = """(selector) => new Promise(function look(resolve) {
  requestAnimationFrame(() => document.querySelector(selector) ? setTimeout(resolve) : look(resolve));
  setTimeout(resolve, 60000);
}).then(() => document.querySelector(selector) !== null)"""


class Timing(NamedTuple):
    cold: float
    warm: float
    largest: int
    """Of all replies, scripts included, before any compression."""


def timed(flags: list[str], route: str, selector: str, rounds: range) -> Timing:
    """Cold is the first load, with a new `kubedag ui` and an empty profile. Warm is the median of later loads."""
    if not (program := shutil.which("chromium")):
        raise Failed("this row needs chromium on the PATH")
    with serving(*flags) as link, sync_playwright() as playwright:
        browser: Browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        with tab(browser, link, relayed=False) as page:
            replies: list[Response] = []
            page.on("requestfinished", lambda request: replies.append(request.response()))
            cold = _load(page, route, selector)
            largest = max(len(reply.body()) for reply in list(replies))
            return Timing(cold, statistics.median(_load(page, route, selector) for _ in rounds), largest)


def _load(page: Page, route: str, selector: str) -> float:
    page.goto("about:blank")
    began = time.monotonic()
    page.goto(route, wait_until="commit")
    if not page.evaluate(_SHOWN, selector):
        raise Failed(f"{route} never showed {selector}: {page.inner_text('body')[:500]}")
    return time.monotonic() - began
