"""How a slow loop reports its progress, without knowing who is watching."""

from collections.abc import Callable, Iterable
from typing import Any

Track = Callable[[Iterable[Any], str], Iterable[Any]]


def untracked(steps: Iterable[Any], description: str) -> Iterable[Any]:
    return steps
