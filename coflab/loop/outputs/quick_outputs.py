"""The results of the steps about quick tests: their tiers, their plates, and results that come back."""

from dataclasses import dataclass

from coflab.domain.plates import PlateMap
from coflab.loop.outputs.common import Scale
from coflab.loop.outputs.record_outputs import Imported
from coflab.plain_values import Hidden, Inline


@dataclass(frozen=True)
class Pair:
    """A candidate that has both a quick and a full value."""

    number: int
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


@dataclass(frozen=True)
class Workload:
    """What one tier has waiting at the bench."""

    tier: str
    unit: str
    pending: int
    unplated: int  # How many of the pending tests are on no plate yet.
    waiting: dict[int, int]  # How many tests are still to be read, by plate.
    plates: list[int]  # The numbers of all its plates.


@dataclass(frozen=True)
class Plates:
    """The result of `plate`: the plates that were laid out or asked for."""

    plates: list[PlateMap]
    new: bool  # Whether this call laid them out.
    dry_run: bool
    written: str | None  # The path of the workbook, if one was asked for.
    notes: list[str]
    scale: Inline[Scale]


@dataclass(frozen=True, kw_only=True)
class TestsImported(Imported):
    """The result of importing quick tests. `blank` counts the tests that the file has no result for."""

    tier: str
    plates: list[int]  # The numbers of those that the file is about.
