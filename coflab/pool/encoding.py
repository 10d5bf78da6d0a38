"""A pool as the arrays that the surrogate takes, and what is known of candidates without a model."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coflab.arrays import Cuts, Rows, Space
from coflab.db.rows import Monomer
from coflab.domain.conditions import Conditions
from coflab.domain.records import BandEdges, Measurement, Sample
from coflab.plain import Inline
from coflab.progress import Track, untracked


@dataclass(frozen=True)
class Stoichiometry:
    linkage: str
    net: str
    formula: str
    mass: float
    ratio: tuple[int, ...]  # Of each monomer in the repeat unit. One that was drawn has none.


@dataclass(frozen=True)
class ByBand:
    cb: float
    vb: float
    gap: float


@dataclass(frozen=True)
class Couple:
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
    repeat_unit: str
    stoichiometry: Inline[Stoichiometry]
    logp_per_atom: float
    charge_disparity: float
    levels: Inline[ByBand]
    bands: BandAccount


NONE_MADE = np.zeros(0, dtype=int)


@dataclass(frozen=True)
class Known:
    """What the arrays must have room for, besides the pool's candidates under the standard conditions."""

    standard: Conditions
    measurements: Sequence[Measurement] = ()
    bands: Sequence[BandEdges] = ()
    asked: Sequence[tuple[Sample, Conditions]] = ()
    track: Track = untracked
    routes: Collection[str] = ()  # Whose candidates are wanted, besides imines and their kin.


class Trend(NamedTuple):
    """A property that published work links to good results."""

    key: str
    label: str
    direction: int
    praise: str
    name: str  # In a sentence, where `label` is for an axis.


class Encoding(ABC):
    """The defaults are those of a pool that nothing is known about beforehand."""

    space: Space
    properties: Sequence[str] = ()  # The keys of the columns of `Rows.properties`.
    trends: Sequence[Trend] = ()

    @abstractmethod
    def rows(self, numbers: np.ndarray) -> Rows:
        """Candidates of the pool, under the standard conditions."""

    @abstractmethod
    def sample_rows(self, samples: Sequence[Sample], conditions: Sequence[Conditions]) -> Rows: ...

    @abstractmethod
    def feasibility(self, numbers: np.ndarray, made: np.ndarray = NONE_MADE) -> np.ndarray:
        """(n,) from 0 to 1: the chance of getting a candidate, once its molecules are at hand.

        `made` are the candidates that this lab has got already.
        """

    @abstractmethod
    def ease(self) -> np.ndarray:
        """(m,) from 0 to 1: how easily each of the pool's molecules is had, where no stock list says."""

    def monomer_rows(self, numbers: np.ndarray) -> Rows:
        """Rows in which a molecule is the same part whatever its partner, for counting its uses."""
        return self.rows(numbers)

    def structure(self, sample: Sample) -> Hashable:
        """Equal for samples of one material, whoever made it."""
        return sample.candidate

    def cuts(self, samples: Sequence[Sample]) -> Cuts | None:
        return None

    def promise(self, numbers: np.ndarray, rows: Rows) -> np.ndarray:
        """(n,) what the `trends` make of each candidate, with a spread of about one."""
        return np.zeros(len(numbers))

    def favoured_families(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n, roles) a number for each molecule's family if published work favours it, or else -1."""
        return np.full((len(numbers), 1), -1)

    def trait(self, name: str, numbers: np.ndarray) -> np.ndarray:
        """(n, roles) a computed trait of each candidate's molecules, such as "donor"."""
        return np.zeros((len(numbers), 1))

    def family(self, monomer: Monomer) -> str:
        return ""

    def pairing(self, number: int) -> str:
        """What the candidate's molecules do for each other, in a few words."""
        return ""

    def chemistry(self, sample: Sample) -> Chemistry | None:
        return None

    @property
    def band_scale(self) -> str | None:
        return None

    def column(self, rows: Rows, key: str) -> np.ndarray:
        return rows.properties[:, self.properties.index(key)]
