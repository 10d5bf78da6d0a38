"""What is worked out for one framework: its repeat unit, descriptors and bands."""

from dataclasses import dataclass

from coflab.plain import Inline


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
