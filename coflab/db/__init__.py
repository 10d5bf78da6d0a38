"""The campaign file: the only SQL."""

import sys
from importlib import import_module

# sqlite-utils loads pandas for a column type that we never store, which is a tenth of `lab propose`'s time.
if "pandas" not in sys.modules:
    sys.modules["pandas"] = None  # type: ignore[assignment]
    try:
        import_module("sqlite_utils")
    finally:
        del sys.modules["pandas"]
