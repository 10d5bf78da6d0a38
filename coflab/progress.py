"""How a slow loop reports its progress, without knowing who is watching."""

from collections.abc import Callable, Iterable
from typing import Any

Track = Callable[[Iterable[Any], str], Iterable[Any]]


def untracked(steps: Iterable[Any], description: str) -> Iterable[Any]:
    """Return the steps as they are. This is the `Track` to use when nobody is watching."""
    return steps
