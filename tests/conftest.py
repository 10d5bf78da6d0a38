import os
import tempfile
from pathlib import Path

from hypothesis import settings

# Tests share one feature cache, away from the user's own, and one thread each.
os.environ["LAB_CACHE"] = str(Path(tempfile.gettempdir()) / "coflab-test-cache")
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.pop("LAB_DB", None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
