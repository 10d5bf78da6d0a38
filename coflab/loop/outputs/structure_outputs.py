"""The result of the step that builds a crystal structure."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from coflab.pool.candidates import Candidate
from coflab.serialising import Hidden, Inline

if TYPE_CHECKING:
    from coflab.chem.crystal.lattice import Cell, Crystal, Pore


@dataclass(frozen=True)
class Peak:
    """One reflection of a simulated pattern. `two_theta` is in degrees, and the strongest `intensity` is 100."""

    two_theta: float
    hkl: tuple[int, int, int]
    intensity: float


@dataclass(frozen=True)
class Structure:
    """The result of `structure`: an idealised model of a COF's crystal, and its pattern for Cu Kα."""

    candidate: Inline[Candidate]
    net: str  # The net that was built, where the candidate's may be "sql or kgm".
    other_nets: list[str]  # Those that the same monomers could also form.
    stacking: str
    cell: "Cell"
    cell_formula: str
    layer_spacing: float  # Å
    pore_nm: float  # The widest channel, between van der Waals surfaces.
    first_peak: float  # 2θ of the lowest reflection that is strong enough to see.
    peaks: list[Peak]
    wavelength: float  # Å
    cif: str | None  # The file that was written.
    notes: list[str]
    crystal: Hidden["Crystal"]
    pore: Hidden["Pore"]
