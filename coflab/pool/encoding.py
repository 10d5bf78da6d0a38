"""A pool as the arrays that the surrogate takes, and what is known of candidates without a model."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coflab.arguments import Track, untracked
from coflab.arrays import Cuts, Rows, Space
from coflab.db.rows import Monomer
from coflab.domain.conditions import Conditions
from coflab.domain.records import BandEdges, Measurement, Sample
from coflab.plain_values import Inline

NONE_MADE = np.zeros(0, dtype=int)  # No candidate has been made yet.


@dataclass(frozen=True)
class Stoichiometry:
    """The composition of a COF's repeat unit."""

    linkage: str
    net: str
    formula: str
    mass: float
    ratio: tuple[int, ...]  # Of each monomer in the repeat unit. One that was drawn has none.


@dataclass(frozen=True)
class ByBand:
    """One number for each of the conduction band, the valence band and the gap."""

    cb: float
    vb: float
    gap: float


@dataclass(frozen=True)
class Couple:
    """A redox couple, with a verdict on whether the band edge in question can drive it."""

    name: str
    potential: float
    band: str
    verdict: str


@dataclass(frozen=True)
class BandAccount:
    """Where each band comes from, and what the edges allow at the pH where they hold."""

    origin: dict[str, str]
    error: ByBand
    scale: str
    method: str
    ph: float
    ph_assumed: bool
    couples: list[Couple]
    outside_training: list[str]  # Why the estimates may be further off than `error`.


@dataclass(frozen=True)
class Chemistry:
    """What can be computed for a COF without any measured rate."""

    repeat_unit: str
    stoichiometry: Inline[Stoichiometry]
    logp_per_atom: float
    charge_disparity: float
    levels: Inline[ByBand]
    bands: BandAccount


@dataclass(frozen=True)
class Known:
    """What the arrays must have room for, besides the pool's candidates under the standard conditions."""

    standard: Conditions
    measurements: Sequence[Measurement] = ()
    bands: Sequence[BandEdges] = ()
    asked: Sequence[tuple[Sample, Conditions]] = ()
    track: Track = untracked
    routes: Collection[str] = ()  # Those whose candidates are needed, besides imines and their kin.


class Trend(NamedTuple):
    """A property that published work links to good results."""

    key: str
    label: str
    direction: int  # 1 if more of it is better, and -1 if less is.
    praise: str  # How a reason describes a candidate that is good in this respect.
    name: str  # In a sentence, where `label` is for an axis.


class Encoding(ABC):
    """Turns candidates and samples into the rows that the surrogate takes.

    It also holds the prior knowledge of the candidates. The defaults suit a pool that has none.
    """

    space: Space
    properties: Sequence[str] = ()  # The keys of the columns of `Rows.properties`.
    trends: Sequence[Trend] = ()

    @abstractmethod
    def rows(self, numbers: np.ndarray) -> Rows:
        """Return the rows of these candidates of the pool, under the standard conditions."""

    @abstractmethod
    def sample_rows(self, samples: Sequence[Sample], conditions: Sequence[Conditions]) -> Rows:
        """Return the rows of these samples, each under its own conditions."""

    @abstractmethod
    def feasibility(self, numbers: np.ndarray, made: np.ndarray = NONE_MADE) -> np.ndarray:
        """Return (n,) the chance of getting each candidate, once its molecules are at hand.

        `made` are the candidates that this lab has got already.
        """

    @abstractmethod
    def ease(self) -> np.ndarray:
        """Return (m,) how easy each of the pool's molecules is to get, from 0 to 1, without a stock list."""

    def monomer_rows(self, numbers: np.ndarray) -> Rows:
        """Return rows in which a molecule is the same part whatever its partner, for counting its uses."""
        return self.rows(numbers)

    def structure(self, sample: Sample) -> Hashable:
        """Return a key that is equal for samples of one material, whoever made it."""
        return sample.candidate

    def cuts(self, samples: Sequence[Sample]) -> Cuts | None:
        """Return the other cuts of each sample's repeat unit, on which the networks also train."""
        return None

    def promise(self, numbers: np.ndarray, rows: Rows) -> np.ndarray:
        """Return (n,) a prior score for each candidate from the `trends`, with a spread of about one."""
        return np.zeros(len(numbers))

    def favoured_families(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n, roles) a number for each molecule's family if published work favours it, or else -1."""
        return np.full((len(numbers), 1), -1)

    def trait(self, name: str, numbers: np.ndarray) -> np.ndarray:
        """Return (n, roles) a computed trait of each candidate's molecules, such as "donor"."""
        return np.zeros((len(numbers), 1))

    def family(self, monomer: Monomer) -> str:
        """Return the chemical family of a monomer's core, or a blank."""
        return ""

    def pairing(self, number: int) -> str:
        """Say in a few words what the candidate's molecules do for each other, or return a blank."""
        return ""

    def chemistry(self, sample: Sample) -> Chemistry | None:
        """Return the formula, descriptors and bands of a COF, or None for any other candidate."""
        return None

    @property
    def band_scale(self) -> str | None:
        """The scale on which the bands are estimated, or None if the pool has no bands."""
        return None

    def column(self, rows: Rows, key: str) -> np.ndarray:
        """Return (n,) the one of the `properties` that has this key."""
        return rows.properties[:, self.properties.index(key)]
