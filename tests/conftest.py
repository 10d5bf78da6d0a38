import gc
import os
import tempfile

import pytest
from bench import Lab, write_monomers
from hypothesis import settings

# Each run starts with a feature cache of its own, so that nothing stale can make it pass.
_cache = tempfile.TemporaryDirectory(prefix="coflab-cache-")
os.environ["LAB_CACHE"] = _cache.name
os.environ["LAB_LEDGER"] = _cache.name + "/ledger"
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.pop("LAB_DB", None)

# A worker holds every library and test at once, and would spend an eighth of its time looking them over.
gc.set_threshold(20_000)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def empty(tmp_path, monkeypatch):
    """The `lab` command, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    return Lab()


@pytest.fixture
def lab(empty):
    """The `lab` command, on a new campaign of 6 amines × 6 aldehydes."""
    empty("init", "--monomers", write_monomers())
    return empty


@pytest.fixture
def trained(lab):
    """The same, with twelve values. COF-10, the best, is not among them."""
    lab.measure(1, 3, 4, 7, 8, 9, 14, 16, 18, 19, 22, 25)
    return lab


@pytest.fixture
def built_in(empty):
    """The `lab` command, on a new campaign of the built-in library."""
    empty("init")
    return empty
