"""The results of the steps about quick tests: their tiers, their plates, and results that come back."""

from dataclasses import dataclass

from coflab.loop.outputs.common import Scale
from coflab.serialising import Hidden, Inline


@dataclass(frozen=True)
class Pair:
    """A candidate that has both a quick and a full value."""

    id: str
    title: str
    quick: float
    full: float


@dataclass(frozen=True)
class TierSummary:
    """One tier: what a test costs, how many were run, and how well they agree with full experiments."""

    name: str
    cost: float  # As a share of one full experiment's.
    agreement: float | None  # None until it can be told, as are the ends of its interval.
    low: float | None
    high: float | None
    unit: str
    tested: int  # How many candidates have a result.
    no_solid: int  # How many of those gave no solid, and never a value.
    pending: int
    pairs: int
    verdict: str  # One sentence on whether the test is worth doing.
    points: Hidden[list[Pair]]


@dataclass(frozen=True)
class Tiers:
    """The result of `tiers`: the campaign's kinds of quick test."""

    tiers: list[TierSummary]
    notes: list[str]
    scale: Inline[Scale]
