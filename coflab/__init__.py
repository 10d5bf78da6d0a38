"""coflab picks which covalent organic framework to make next, and keeps the record of what was made."""

from coflab.errors import LabError

__version__ = "0.1.0"
__all__ = ["LabError", "__version__"]
