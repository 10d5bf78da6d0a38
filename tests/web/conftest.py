import pytest
from browser import chromium
from web.visitors import Visitor, in_process


@pytest.fixture(scope="module")
def running_browser():
    with chromium() as found:
        yield found


@pytest.fixture
def browser(running_browser):
    """Chromium, in which no tab outlives its test. One that did might go on asking the next test's server."""
    yield running_browser
    for context in running_browser.contexts:
        context.close()


@pytest.fixture
def link(empty):
    with in_process() as address:
        yield address


@pytest.fixture
def ana(link):
    """Someone at the server of this folder, which has whichever campaign the test's other fixtures make."""
    return Visitor(link, "Ana")
