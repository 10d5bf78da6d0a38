"""Chromium, with no way out to the network, and ways to act in it that wait for what follows."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

# The headless shell comes first, since it opens a tab with a sixth of the work.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
PATIENCE = 120  # Seconds. Only a failure waits this long, and a loaded machine may be many times slower.
UNFINISHED = ".working, .htmx-request, .chart:not(:has(canvas))"
# Chromium says this when a page comes in place of a progress page, since htmx has focused its field already.
ALREADY_FOCUSED = "Autofocus processing was blocked because a document already has a focused element"
expect.set_options(timeout=1000 * PATIENCE)


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not program and not os.environ.get("LAB_REQUIRE_BROWSER"):
        pytest.skip("no Chromium on PATH")
    assert program, "Install Chromium, and put it on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


def watched(browser, **options):
    """A tab that notes its console's messages, its script errors and what it asks for."""
    page = browser.new_page(**options)
    page.context.set_default_timeout(1000 * PATIENCE)
    page.problems, page.requested = [], []

    def note(message):
        if not message.text.startswith(ALREADY_FOCUSED):
            page.problems.append(message.text)

    page.on("console", note)
    page.on("pageerror", lambda error: page.problems.append(str(error)))
    page.on("request", lambda request: page.requested.append(request.url))
    return page


def settle(tab):
    """Wait until a page has its scripts, and all that it fetches or draws by itself."""
    tab.wait_for_load_state()
    expect(tab.locator(UNFINISHED)).to_have_count(0)
    tab.wait_for_load_state()  # A progress page may have led to another.


def visit(tab, address):
    tab.goto(address)
    settle(tab)


@contextmanager
def next_page(tab):
    """Wait for the page that the block leads to, until it has settled."""
    with tab.expect_navigation():
        yield
    settle(tab)


@contextmanager
def held(tab, pattern):
    """Hold back the requests that match until the block ends. Yields a way to wait for the first."""
    routes = []

    def wait_until_asked():
        for _ in range(100 * PATIENCE):
            if routes:
                return
            tab.wait_for_timeout(10)
        pytest.fail(f"Nothing asked for {pattern}.")

    def hold(route):
        routes.append(route)

    tab.route(pattern, hold)
    yield wait_until_asked
    wait_until_asked()
    tab.route(pattern, lambda route: route.continue_())  # The latest rule comes first.
    for route in routes:
        route.continue_()


def press(within, name, *, exact=False):
    """Press a button or a link, on a page or on a part of one, and wait for the next page."""
    button, link = (within.get_by_role(role, name=name, exact=exact) for role in ("button", "link"))
    with next_page(button.page):
        button.or_(link).first.click()
