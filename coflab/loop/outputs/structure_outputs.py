"""The result of the step that builds a crystal structure."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from coflab.pool.candidates import Candidate
from coflab.serialising import Hidden, Inline

if TYPE_CHECKING:
    from coflab.chem.crystal.lattice import Cell, Crystal, Pore


@dataclass(frozen=True)
class Peak:
    """One simulated reflection. `two_theta` is in degrees, and the strongest `intensity` is 100."""

    two_theta: float
    hkl: tuple[int, int, int]
    intensity: float

    @property
    def index(self) -> str:
        """The Miller indices as papers write them, with spaces only where they would run together."""
        is_plain = all(0 <= number <= 9 for number in self.hkl)
        separator = "" if is_plain else " "
        return separator.join(map(str, self.hkl))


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

    def strongest(self, count: int) -> list[Peak]:
        """Return so many of the strongest reflections, by rising angle."""
        kept = sorted(self.peaks, key=lambda peak: -peak.intensity)[:count]
        return sorted(kept, key=lambda peak: peak.two_theta)
