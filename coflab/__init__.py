"""coflab picks which covalent organic framework to make next, and keeps the record of what was made.

Start at `Campaign`, in `campaign.py`.
"""

from typing import TYPE_CHECKING, Any

from coflab.errors import LabError
from coflab.version import __version__

if TYPE_CHECKING:
    from coflab.campaign import Campaign

__all__ = ["Campaign", "LabError", "__version__"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that importing one module of coflab does not load the whole loop.
    if name == "Campaign":
        from coflab.campaign import Campaign

        return Campaign
    raise AttributeError(f"module 'coflab' has no attribute {name!r}")
