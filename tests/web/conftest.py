import pytest
from web.visitors import Visitor, in_process


@pytest.fixture
def link(empty):
    with in_process() as address:
        yield address


@pytest.fixture
def ana(link):
    """Someone at the server of this folder, which has whichever campaign the test's other fixtures make."""
    return Visitor(link, "Ana")
