"""The results of the steps that build a crystal structure, or read a powder pattern or a spectrum."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from coflab.domain.diffraction import Profile
from coflab.domain.tauc import TaucPlot
from coflab.loop.outputs.record_outputs import Entry
from coflab.plain_values import Hidden, Inline
from coflab.pool.candidates import Candidate

if TYPE_CHECKING:
    from coflab.chem.crystal.lattice import Cell, Crystal, Pore
    from coflab.chem.crystal.reflections import Reflection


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


@dataclass(frozen=True)
class Simulated:
    """The reflections of one idealised model of a COF, at the wavelength of a measured pattern."""

    net: str
    stacking: str
    lines: list["Reflection"]

    def __str__(self) -> str:
        return f"{self.net} with {self.stacking} stacking"


@dataclass(frozen=True)
class Filed:
    """Which scan a result is of, and what the chemist has confirmed from it."""

    candidate: Inline[Candidate]
    sample: str
    file: str
    record: int | None  # None in a dry run of a new file.
    confirmed: str | None  # The grade or the gap that is on record from this scan, in words.
    entry: Hidden[Entry | None]  # The scan's own record.
    result: Hidden[Entry | None]  # The record of what was confirmed.


@dataclass(frozen=True)
class PatternReading:
    """The result of `pxrd`. Angles are 2θ in degrees, at the pattern's own wavelength."""

    filed: Inline[Filed]
    verdict: str  # A suggestion: "match", "other phase", "amorphous" or "unclear".
    reason: str
    grade: str | None  # What confirming the verdict would record.
    first_peak: float | None
    expected_peak: float | None  # None if the COF's structure is not built.
    width: float | None  # Of the first peak, at half its height.
    spacing: float | None  # Of the first peak's planes, in Å.
    size_nm: float | None  # The Scherrer size of the ordered domains, which is a lower limit.
    net: str | None  # Of the model that fits, as is the stacking.
    stacking: str | None
    wavelength: float  # Å
    wavelength_assumed: bool
    # The measured `curve`, its `background`, their difference `net`, and its `peaks`.
    profile: Hidden[Profile]
    simulated: Hidden[list[Simulated]]
    notes: list[str]
    plot: str | None = None  # The file that was drawn.


@dataclass(frozen=True)
class SpectrumReading:
    """The result of `uvvis`. Energies are in eV."""

    filed: Inline[Filed]
    gap: float | None  # A suggestion. It is None if the spectrum has no edge.
    transition: str
    fit_low: float | None  # The ends of the fitted range.
    fit_high: float | None
    fit_automatic: bool
    r_squared: float | None
    signal: str  # What the readings are, such as "reflectance".
    tauc: Hidden[TaucPlot]
    notes: list[str]
    plot: str | None = None

    @property
    def is_confirmed(self) -> bool:
        """Whether the gap of this very fit is on record."""
        result = self.filed.result
        return bool(result and result.edges and result.edges.gap == self.gap)
