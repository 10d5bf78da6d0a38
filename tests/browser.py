"""Chromium, with no way out to the network."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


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
    page.problems, page.requested = [], []
    page.on("console", lambda message: page.problems.append(message.text))
    page.on("pageerror", lambda error: page.problems.append(str(error)))
    page.on("request", lambda request: page.requested.append(request.url))
    return page
