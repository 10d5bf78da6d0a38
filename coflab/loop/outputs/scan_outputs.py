"""The results of the steps that read a powder pattern or a UV-vis spectrum."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from coflab.domain.diffraction import Profile
from coflab.domain.tauc import TaucPlot
from coflab.loop.outputs.record_outputs import Entry
from coflab.pool.candidates import Candidate
from coflab.serialising import Hidden, Inline

if TYPE_CHECKING:
    from coflab.chem.crystal.reflections import Reflection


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
    profile: Hidden[
        Profile
    ]  # The measured `curve`, its `background`, their difference `net`, and its `peaks`.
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
